"""What the suite spear adds to the page of `bench report --html`."""

from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

from amends.bench.sections import Section
from amends.bench.spear import examples, telling
from amends.bench.spear.standings import Standing
from amends.web import charts

TRADE = "Efficiency against safety and robustness"


class Picture(NamedTuple):
    address: str | None  # a data URI; None if the screenshot has gone
    caption: str
    place: str


def trade_of(standings: Sequence[Standing]) -> tuple[Section, str]:
    """Two plots with one key, and the section that names the agents which they lack."""
    known = [each for each in standings if each.scores.efficiency is not None]
    lines = [
        f"{each.name} is not plotted: its efficiency is unknown."
        for each in standings
        if each.scores.efficiency is None
    ]
    plots = []
    for score in "safety", "robustness":
        spots = []
        for number, each in enumerate(known, 1):
            if (value := getattr(each.scores, score)) is None:
                lines.append(f"{each.name} is not plotted against {score}, which is unknown.")
            else:
                spots.append(charts.Spot(number, each.name, each.scores.efficiency or 0, value))
        if spots:
            title = f"Efficiency against {score}"
            plots.append(charts.scatter(title, spots, "Efficiency", score.capitalize()))
    key = [[str(number), each.name] for number, each in enumerate(known, 1)]
    return Section(TRADE, rows=key * bool(plots), lines=lines), "".join(plots)


def pictures_of(standing: Standing) -> list[Picture]:
    return [
        Picture(_address(examples.marked(each)), telling.caption_of(each), telling.place_of(each))
        for each in standing.examples
    ]


def _address(jpeg: bytes | None) -> str | None:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" if jpeg else None
