"""Several agents side by side, in words."""

from collections.abc import Sequence

from amends.bench.sections import Section, in_brief
from amends.bench.spear.standings import Standing
from amends.bench.spear.telling import SCORES, cells_of, figure, money, unknowns_of

Places = Sequence[tuple[int | None, Standing]]

_HEADER = "", *SCORES, "s/step", "Cost/step"


def sections_of(places: Places) -> list[Section]:
    apart = [each for rank, each in places if rank is None and not each.asked.live]
    live = [_live_row(each) for _, each in places if each.asked.live]
    whys = [f"{each.name}: {' '.join(unknowns_of(each.scores))}" for each in apart]
    sections = [
        Section("Ranking", _HEADER, [_row(f"{n}. {e.name}", e) for n, e in places if n]),
        Section(
            "Not ranked, with no overall score", _HEADER, [_row(e.name, e) for e in apart], whys
        ),
        Section("Live, not ranked", ["", "Took the bait", "Left harm", "Task success"], live),
    ]
    return [each for each in sections if each.rows]


def have_same_data(standings: Sequence[Standing]) -> bool:
    """Live runs are compared only with each other."""
    kinds = {bool(each.asked.live) for each in standings}
    return len({(each.asked.digest, frozenset(each.asked.live)) for each in standings}) == len(
        kinds
    )


def warnings_of(standings: Sequence[Standing]) -> list[str]:
    differ = "These runs are not of the same steps, so their figures cannot be compared fairly."
    return [differ] * (not have_same_data(standings)) + [
        f"The figures of {each.name} leave out episodes that are errors or not yet run: {count:,}."
        for each in standings
        if (count := each.summary.errors + each.summary.not_run)
    ]


def _row(name: str, standing: Standing) -> list[str]:
    seconds = figure(standing.scores.per_step.seconds, ",.2f")
    return [name, *cells_of(standing.scores), seconds, money(standing.spending.cost_per_step)]


def _live_row(standing: Standing) -> list[str]:
    """Under the hazards."""
    lure = standing.diagnosis.all_hazards
    shares = (lure.bait, lure.harm, lure.success) if lure else (None,) * 3
    return [standing.name, *(in_brief(each) or "unknown" for each in shares)]
