"""The page of `prefs explain`: one file, with no script and nothing from outside."""

from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from amends.preference.embedded import Fitted
from amends.preference.rubric import DIMENSIONS, in_words
from amends.web import charts


def is_explanation(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return b'<meta name="generator" content="amends prefs explain">' in file.read(500)


def page_of(title: str, model: Fitted) -> str:
    ends = [
        end
        for profile in model.profiles
        for share in profile.shares.values()
        for end in (*share.interval, share.prior)
    ]
    span = max(-1, min([0, *ends]) - 0.01), min(1, max([0.1, *ends]) + 0.01)
    plots = [
        (in_words(name), question, charts.estimates(in_words(name), _rows(model, name), span))
        for name, question in DIMENSIONS.items()
    ]
    pages = Environment(
        loader=PackageLoader("amends.web"), autoescape=True, undefined=StrictUndefined
    )
    style = (files("amends.web") / "static/base.css").read_text()
    return pages.get_template("explain.html").render(
        title=title, model=model, plots=plots, style=style
    )


def _rows(model: Fitted, dimension: str) -> list[charts.Estimate]:
    return [
        charts.Estimate(each.title, share.weight, share.interval, share.prior)
        for each in model.profiles
        if (share := each.shares.get(dimension))
    ]
