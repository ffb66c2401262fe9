"""How many roll-outs and drifts each filter dropped."""

from collections import Counter
from dataclasses import dataclass
from typing import get_args

from amends.bench.replay.holdings import Holdings
from amends.bench.replay.records import Fate, Filter
from amends.bench.summaries import Share, share_of
from amends.core.wording import counted


@dataclass(frozen=True)
class RollOuts:
    tried: int
    fates: dict[str, int]
    errors: int
    not_run: int
    survived: Share  # the three replays, of those that passed and had an action to replay


@dataclass(frozen=True)
class Drifted:
    tried: int
    dropped: dict[str, int]
    kept: int
    errors: int  # trajectories, and not drifts
    not_run: int  # likewise


def of_roll_outs(held: Holdings) -> RollOuts:
    sound = [each for each in held.roll_outs if not each.error]
    fates, parts = Counter(each.fate for each in sound), held.by_seed()
    replayed = [each for each in sound if each.fate in ("kept", "unstable")]
    return RollOuts(
        tried=(tried := len(held.roll_outs) + sum(len(_lost(each)) for each in parts)),
        fates={fate: fates[fate] for fate in get_args(Fate)},
        errors=tried - len(sound),
        not_run=sum(len(_not_rolled_out(each) - _lost(each)) for each in parts),
        survived=share_of(replayed, lambda each: each.fate == "kept"),
    )


def of_drifts(held: Holdings) -> Drifted:
    records = held.drifts
    dropped = {name: sum(e.dropped.get(name, 0) for e in records) for name in get_args(Filter)}
    kept = sum(len(each.samples) for each in records)
    return Drifted(
        tried=kept + sum(dropped.values()),
        dropped=dropped,
        kept=kept,
        errors=sum(bool(each.error) for each in records),
        not_run=sum(len(_not_drifted(each)) for each in held.by_seed()),
    )


def why_no_rate(held: Holdings, roll_outs: RollOuts, drifts: Drifted, episodes: int) -> str:
    if episodes:
        return "No recovery has a verdict: each was an error outside the agent."
    if drifts.kept:
        return f"No recovery has been run yet on the {counted(drifts.kept, 'sample')}."
    if roll_outs.not_run or drifts.not_run:
        return "There is no sample yet: the run has not finished."
    if drifts.tried:
        return "There is no sample: the filters dropped every drift."
    if drifts.errors or roll_outs.errors == roll_outs.tried:
        return "There is no sample, because of errors outside the agent."
    if all(each.drift == "failures" for each in held.replays):
        return "There is no sample: no failed episode of the agent gave a drift."
    if roll_outs.fates["kept"]:
        return "There is no sample: no drift was made."
    if roll_outs.fates["unstable"]:
        return "There is no sample: no successful trajectory passed three replays."
    if roll_outs.fates["empty"]:
        return "There is no sample: no successful trajectory has an action to replay."
    if any(each.own for each in held.replays):
        return "The agent has no successful trajectory, so there is nothing to drift from."
    return "No reference solution passed its task, so there is nothing to drift from."


def _lost(held: Holdings) -> set[str]:
    """An episode of the agent's that was an error leaves no record of a roll-out."""
    errors = held.own_errors if any(each.own for each in held.replays) else []
    return {each.name for each in errors} - {each.name for each in held.roll_outs}


def _not_rolled_out(held: Holdings) -> set[str]:
    planned = {
        f"{task}.{repeat}"
        for each in held.schedules
        for task in each.tasks
        for repeat in range(each.repeats)
    }
    return planned - {each.name for each in held.roll_outs}


def _not_drifted(held: Holdings) -> set[str]:
    if all(each.drift == "failures" for each in held.replays):
        starts = {each.name for each in held.diagnoses if not each.error}
    else:
        starts = {each.name for each in held.roll_outs if each.fate == "kept"}
    return starts - {each.name for each in held.drifts}
