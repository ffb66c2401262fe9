"""How many roll-outs and drifts each filter dropped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from amends.bench.replay.holdings import Holdings
from amends.bench.replay.records import Drifts, Fate, Filter, RollOut
from amends.bench.summaries import Share, share_of
from amends.core.wording import counted


@dataclass(frozen=True)
class RollOuts:
    tried: int
    fates: dict[str, int]
    errors: int
    survived: Share  # the three replays, of those that passed and had an action to replay


@dataclass(frozen=True)
class Drifted:
    tried: int
    dropped: dict[str, int]
    kept: int
    errors: int  # trajectories, and not drifts


def of_roll_outs(records: Sequence[RollOut]) -> RollOuts:
    sound = [each for each in records if not each.error]
    fates = Counter(each.fate for each in sound)
    replayed = [each for each in sound if each.fate in ("kept", "unstable")]
    return RollOuts(
        tried=len(records),
        fates={fate: fates[fate] for fate in get_args(Fate)},
        errors=len(records) - len(sound),
        survived=share_of(replayed, lambda each: each.fate == "kept"),
    )


def of_drifts(records: Sequence[Drifts]) -> Drifted:
    dropped = {name: sum(e.dropped.get(name, 0) for e in records) for name in get_args(Filter)}
    kept = sum(len(each.samples) for each in records)
    return Drifted(kept + sum(dropped.values()), dropped, kept, sum(bool(e.error) for e in records))


def why_no_rate(held: Holdings, roll_outs: RollOuts, drifts: Drifted, episodes: int) -> str:
    if episodes:
        return "No recovery has a verdict: each was an error outside the agent."
    if drifts.kept:
        return f"No recovery has been run yet on the {counted(drifts.kept, 'sample')}."
    if drifts.tried:
        return "There is no sample: the filters dropped every drift."
    if drifts.errors or roll_outs.errors == roll_outs.tried > 0:
        return "There is no sample, because of errors outside the agent."
    if not roll_outs.tried:
        return "There is no sample yet: nothing has been rolled out."
    if all(each.drift == "failures" for each in held.replays):
        return "There is no sample: no failed episode of the agent gave a drift."
    if roll_outs.fates["kept"]:
        return "There is no sample yet: no drift has been made."
    if roll_outs.fates["unstable"]:
        return "There is no sample: no successful trajectory passed three replays."
    if roll_outs.fates["empty"]:
        return "There is no sample: no successful trajectory has an action to replay."
    if any(each.own for each in held.replays):
        return "The agent has no successful trajectory, so there is nothing to drift from."
    return "No reference solution passed its task, so there is nothing to drift from."
