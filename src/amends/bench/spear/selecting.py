"""Choosing trajectories by their value: not what weak agents solve, nor what no strong one does."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from amends.bench.results import Result

Key = tuple[str, int]  # a set, and a trajectory's number in it
Successes = Mapping[Key, float]  # an agent's share of right steps

VOTERS = 3
SHARES = {"easy": 0.4, "medium": 0.4, "hard": 0.2}  # by three votes, two and one


class Selection(NamedTuple):
    chosen: dict[str, list[Key]]
    found: dict[str, int]  # trajectories of each level, and those dropped, by the reason


def successes_of(results: Iterable[Result]) -> dict[Key, float]:
    """Of the trajectories whose every row has a verdict."""
    steps = defaultdict(list)
    for each in results:
        if each.probe and each.probe.subset == "P" and each.probe.grade:
            steps[each.probe.set, each.probe.trajectory].append(each.probe)
    return {
        key: fmean(each.grade == "gold" for each in own)
        for key, own in steps.items()
        if len({each.row for each in own}) == own[0].length
    }


def selected(
    lengths: Mapping[Key, int],
    weak: Sequence[Successes],
    strong: Sequence[Successes],
    *,
    solved: float,
    vote: float,
    steps: int | None,
    seed: int,
) -> Selection:
    """A level takes trajectories until it has its share of `steps`, or of all that are kept."""
    names = ["no votes", *reversed(SHARES)]
    groups: dict[str, list[Key]] = {name: [] for name in (*SHARES, "solved", names[0], "not run")}
    for key in lengths:
        if not all(key in each for each in (*weak, *strong)):
            groups["not run"].append(key)
        elif weak and fmean(each[key] for each in weak) > solved:
            groups["solved"].append(key)
        else:
            groups[names[sum(each[key] >= vote for each in strong)]].append(key)
    total = steps or sum(lengths[key] for level in SHARES for key in groups[level])
    chosen, chance = dict[str, list[Key]](), random.Random(seed)
    for level, share in SHARES.items():
        taken, room = [], round(share * total)
        for key in chance.sample(groups[level], len(groups[level])):
            if room > 0:
                taken.append(key)
                room -= lengths[key]
        chosen[level] = sorted(taken)
    return Selection(chosen, {name: len(keys) for name, keys in groups.items()})
