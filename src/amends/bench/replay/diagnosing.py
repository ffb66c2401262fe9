"""The error step E and the recovery step R of a failed episode, with no model."""

from bisect import bisect_left
from typing import NamedTuple

from amends.bench.replay.atlas import Atlas, Known
from amends.bench.replay.records import Actions, Finding, Trajectory
from amends.bench.replay.stands import Stand
from amends.core.errors import KilledError

_CANDIDATES = 2  # continuations that are tried from a step


class Bisected(NamedTuple):
    finding: Finding
    onward: Trajectory
    runs: int


class _Step(NamedTuple):
    nearest: list[Known]
    is_known: bool


def bisected(stand: Stand, atlas: Atlas, actions: Actions) -> Bisected | None:
    """E is the first step after which no known continuation passes.

    R is where the episode was last in a known state before E, at its first arrival there.
    """
    if not atlas.trajectories:
        return None
    steps, runs = _surveyed(stand, atlas, actions), 0

    def is_lost(step: int) -> bool:
        nonlocal runs
        for known in steps[step].nearest:
            runs += 1
            if stand.passes(actions[:step], known.rest, known.trajectory.ending):
                return False
        return True

    error = bisect_left(range(len(steps)), True, lo=1, key=is_lost)
    recovery = max((n for n in range(error) if steps[n].is_known), default=0)
    while recovery and _is_same(steps[recovery - 1], steps[recovery]):
        recovery -= 1
    known = steps[recovery].nearest[0]
    onward = Trajectory(
        name=f"the failed episode, and then {known.title}",
        actions=actions[:recovery] + known.rest,
        ending=known.trajectory.ending,
    )
    why = (
        "no known continuation passes after it" if error <= len(actions) else "it stopped too soon"
    )
    return Bisected(Finding(error_step=error, recovery_step=recovery, why=why), onward, runs)


def _surveyed(stand: Stand, atlas: Atlas, actions: Actions) -> list[_Step]:
    """Each step, up to one that breaks the computer."""
    steps = []
    for step in range(len(actions) + 1):
        try:
            stand.reach(actions[:step])
            sight = stand.sight()
        except KilledError:
            break
        nearest = atlas.nearest(sight, actions[:step])
        distinct = [*{each.rest: each for each in reversed(nearest)}.values()]
        distinct.sort(key=nearest.index)
        steps.append(_Step(distinct[:_CANDIDATES], atlas.is_in(sight, nearest[0].point)))
    return steps


def _is_same(one: _Step, other: _Step) -> bool:
    first, second = one.nearest[0].point, other.nearest[0].point
    return one.is_known and (first.facts, first.picture) == (second.facts, second.picture)
