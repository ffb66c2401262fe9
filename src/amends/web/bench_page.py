"""The page of `bench report --html`: one file, with no script and nothing from outside."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from amends.bench.replay import telling
from amends.bench.replay.figures import Figures
from amends.bench.sections import Section
from amends.bench.summaries import Share
from amends.core.wording import printable
from amends.web import charts, files

_GENERATOR = "amends bench report"


def is_report(path: Path) -> bool:
    return files.is_made_by(_GENERATOR, path)


def page_of(
    title: str,
    headline: str,
    sections: Sequence[Section],
    figures: Figures | None = None,
    plots: Mapping[str, str] | None = None,
    pictures: Mapping[str, Sequence[object]] | None = None,
) -> str:
    """Plots and pictures go by the titles of their sections."""
    return files.rendered(
        "bench.html",
        title=title,
        headline=headline,
        sections=sections,
        plots=_plots(figures) if figures else plots or {},
        pictures=pictures or {},
        plain=printable,
    )


def _plots(figures: Figures) -> dict[str, str]:
    """By the titles of their sections."""
    choices = figures.success_at_k.choices if figures.success_at_k else {}
    restarts = {f"from {telling.CHOICES[name]}": shares for name, shares in choices.items()}
    rounds = {"task success": {str(each.round): each.success for each in figures.rounds}}
    plots = {
        telling.BY_STRATEGY: (figures.by_strategy_and_budget, "Budget, in steps"),
        telling.AT_K: (restarts, "K, the number of tries"),
        telling.BY_ROUND: (rounds, "Rounds of recovery"),
    }
    return {
        title: charts.rates(title, {name: _points(own) for name, own in series.items()}, label)
        for title, (series, label) in plots.items()
        if any(series.values())
    }


def _points(shares: Mapping[str, Share]) -> list[charts.Point]:
    return [
        charts.Point(int(x), each.rate, each.interval)
        for x, each in shares.items()
        if each.rate is not None and each.interval
    ]
