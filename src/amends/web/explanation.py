"""The page of `prefs explain`: one file, with no script and nothing from outside."""

from pathlib import Path

from amends.preference.embedded import Fitted
from amends.preference.rubric import DIMENSIONS, in_words
from amends.web import charts, files


def is_explanation(path: Path) -> bool:
    return files.is_made_by("amends prefs explain", path)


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
    return files.rendered("explain.html", title=title, model=model, plots=plots)


def _rows(model: Fitted, dimension: str) -> list[charts.Estimate]:
    return [
        charts.Estimate(each.title, share.weight, share.interval, share.prior)
        for each in model.profiles
        if (share := each.shares.get(dimension))
    ]
