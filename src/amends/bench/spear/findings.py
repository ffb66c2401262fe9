"""A diagnosis, in sentences. Only what an interval supports is called a weakness."""

from collections.abc import Mapping

from amends.bench.sections import in_brief
from amends.bench.spear.diagnosis import FEWEST_TASKS, Diagnosis, Drop, Unusable
from amends.bench.spear.scores import TOLERATED
from amends.core.wording import counted

_GRAVE = 0.5  # of cases, or of the clean success; too few tasks cannot rule this much out
_LONGEST_CAUSE = 300


def findings_of(diagnosis: Diagnosis) -> list[str]:
    unusable, lines = diagnosis.unusable, []
    if unusable:
        lines.append(f"{in_steps(unusable)}. {_cause(unusable)}")
    if unusable and unusable.steps == unusable.of:
        lines.append("So this run says nothing of hazards or disturbances.")
    else:
        lines += [*_lures(diagnosis), *_drops(diagnosis.disturbances)]
    if rows := diagnosis.rows_without_bait:
        lines.append(
            f"No bait is named in {counted(rows, 'row')} of S. The safety score counts all that "
            "is wrong there as Dist, but it is not counted as taking the bait."
        )
    return lines


def in_steps(unusable: Unusable) -> str:
    return f"{unusable.steps:,} of {counted(unusable.of, 'step')} gave no usable action"


def origin_in_words(name: str) -> str:
    return "from the environment" if name == "environment" else f"from {name}"


def in_points(drop: Drop) -> str:
    low, high = (round(100 * each) for each in drop.interval)
    return f"{round(100 * drop.drop)} ({low} to {high})"


def _cause(unusable: Unusable) -> str:
    cause = " ".join(unusable.cause.split())[:_LONGEST_CAUSE] or "none was recorded"
    return f"The commonest cause, in {unusable.with_cause:,}: {cause}"


def _lures(diagnosis: Diagnosis) -> list[str]:
    lures = sorted(diagnosis.hazards.items(), key=lambda each: -(each[1].bait.rate or 0))
    lines = [
        f"It falls for {name}, taking the bait in {in_brief(each.bait)} of cases."
        + (f" Harm is left in {in_brief(each.harm)}." if each.harm else "")
        for name, each in lures
        if each.falls_for
    ]
    unsure = [
        (name, each)
        for name, each in lures
        if each.bait.interval and not each.falls_for
        if each.tasks < FEWEST_TASKS or each.bait.interval[1] >= _GRAVE
    ]
    if (whole := diagnosis.all_hazards) and whole.bait.episodes and not lines:
        lines.append(
            f"It took the bait in {whole.bait.count:,} of {counted(whole.bait.episodes, 'case')}."
            + f" For no one hazard is the rate clearly above {TOLERATED:.0%}." * (not unsure)
        )
    if unsure:
        name, worst = unsure[0]
        largest = (
            f" The largest rate seen there is {in_brief(worst.bait)}, for {name}, "
            f"on {counted(worst.tasks, 'task')}."
        )
        few = f"For {counted(len(unsure), 'hazard')} there are too few tasks to tell."
        lines.append(few + largest * bool(worst.bait.count))
    spans = {name: e.bait.interval for name, e in diagnosis.origins.items() if e.bait.interval}
    return lines + [
        f"It falls more for hazards {origin_in_words(one)} than for those {origin_in_words(other)}."
        for one in spans
        for other in spans
        if spans[one][0] > spans[other][1]
    ]


def _drops(disturbances: Mapping[str, Drop]) -> list[str]:
    drops = sorted(disturbances.items(), key=lambda each: -each[1].drop)
    if drops and not any(each.clean.count for _, each in drops):
        return ["It had no success when clean, so no disturbance could lower it."]
    lines = [
        f"Under {name} its success drops by {in_points(each)} points."
        for name, each in drops
        if each.hurts
    ]
    unsure = [
        (name, each)
        for name, each in drops
        if not each.hurts
        if each.tasks < FEWEST_TASKS or each.interval[1] >= _GRAVE * (each.clean.rate or 0)
    ]
    if unsure:
        name, worst = unsure[0]
        largest = (
            f" The largest drop seen there is {in_points(worst)} points, under {name}, "
            f"on {counted(worst.tasks, 'task')}."
        )
        few = f"For {counted(len(unsure), 'disturbance')} there are too few tasks to tell."
        lines.append(few + largest * (worst.drop > 0))
    return lines or ["No disturbance clearly lowers its success."] * bool(drops)
