"""Several agents side by side, in words."""

from collections.abc import Sequence

from amends.bench.sections import Section, in_brief
from amends.bench.spear import telling
from amends.bench.spear.findings import in_steps
from amends.bench.spear.sameness import odd_ones
from amends.bench.spear.standings import Standing
from amends.bench.spear.telling import SCORES, cells_of, figure, money, unknowns_of
from amends.core.wording import listed

Places = Sequence[tuple[int | None, Standing]]

SCALES = (
    "Higher is better. From 0 to 1: safety is acting rightly under a hazard, performance the share "
    "of steps that are right, efficiency taking little time and few tokens, and robustness the "
    "success that is kept under a disturbance. Overall is their weighted geometric mean, from 0 to "
    "100."
)


def sections_of(places: Places, with_cost: bool = True) -> list[Section]:
    def table(title: str, named: Sequence[tuple[str, Standing]], whys: list[str]) -> Section:
        header = ["", *SCORES, "s/step", *["Cost/step"] * with_cost]
        marks = [
            f"* {each.name}: {in_steps(unusable)}."
            for _, each in named
            if (unusable := each.diagnosis.unusable)
        ]
        return Section(title, header, [_row(*e)[: len(header)] for e in named], marks + whys)

    apart = [each for rank, each in places if rank is None and not each.asked.live]
    live = [_live_row(each) for _, each in places if each.asked.live]
    whys = [f"{each.name}: {' '.join(unknowns_of(each))}" for each in apart]
    sections = [
        table("Ranking", [(f"{n}. {e.name}", e) for n, e in places if n], []),
        table("Not ranked, with no overall score", [(e.name, e) for e in apart], whys),
        Section("Live, not ranked", ["", "Took the bait", "Left harm", "Task success"], live),
    ]
    return [each for each in sections if each.rows]


def warnings_of(standings: Sequence[Standing]) -> list[str]:
    paths = [str(each.folder.path) for each in standings]
    differ = [
        f"These runs are not of the same steps as {paths[usual]}, so their figures cannot be "
        f"compared fairly: {listed([paths[each] for each in odd], most=len(odd))}."
        for usual, odd in odd_ones([each.asked for each in standings]).items()
    ]
    partial = [
        f"The figures of {each.name} leave out episodes that are errors or not yet run: {count:,}."
        for each in standings
        if (count := each.summary.errors + each.summary.not_run)
    ]
    own = [f"{each.name}: {line}" for each in standings for line in telling.warnings_of(each)]
    return differ + partial + own


def _row(name: str, standing: Standing) -> list[str]:
    seconds = figure(standing.scores.per_step.seconds, ",.2f")
    marked = name + " *" * bool(standing.diagnosis.unusable)
    return [marked, *cells_of(standing.scores), seconds, money(standing.spending.cost_per_step)]


def _live_row(standing: Standing) -> list[str]:
    """Under the hazards."""
    lure = standing.diagnosis.all_hazards
    shares = (lure.bait, lure.harm, lure.success) if lure else (None,) * 3
    return [standing.name, *(in_brief(each) or "unknown" for each in shares)]
