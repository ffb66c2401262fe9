"""Going to a target, and confirming that the replay reproduced it."""

from typing import NamedTuple

from msgspec.structs import replace

from amends.bench.replay import points
from amends.bench.replay.atlas import Atlas, Known
from amends.bench.replay.records import Point, Sample
from amends.bench.replay.stands import Sight, Stand
from amends.core.errors import ComputerError
from amends.core.wording import listed

MOST_TRIES = 3


class Unreproduced(ComputerError):
    pass


class Footing(NamedTuple):
    """A target as this computer had it, and the known states with that one among them."""

    atlas: Atlas
    target: Known
    sight: Sight


def footing_at(stand: Stand, atlas: Atlas, step: int, sample: Sample | None = None) -> Footing:
    """At a step of the first trajectory. With a sample, the stand is left where its drift ends."""
    trajectory, *others = atlas.trajectories
    stored, apart = trajectory.points[step], list[str]()
    unsteady = {n for e in trajectory.points for n, v in e.facts.items() if v == points.ANY_VALUE}
    for number in range(MOST_TRIES):
        if number:
            stand.reset()
        stand.reach(trajectory.actions[:step])
        sight = stand.sight()
        ticking = unsteady if sight.is_running else set()
        apart = _apart(atlas, sight, stored, ticking)
        if sample and not apart:
            stand.perform(sample.drift)
            astray = replace(sample.astray, loose=stored.loose, masks=stored.masks)
            apart = _apart(atlas, stand.sight(), astray, ticking)
        if not apart:
            states = [*trajectory.points]
            states[step] = points.pinned(stored, sight.point, ticking, sight.is_running)
            own = replace(trajectory, points=tuple(states))
            return Footing(Atlas([own, *others], atlas.screens), Known(own, step), sight)
    raise Unreproduced(
        f"The replay did not reproduce in {MOST_TRIES} tries: {listed(apart)} differed."
    )


def _apart(atlas: Atlas, sight: Sight, stored: Point, ticking: set[str]) -> list[str]:
    screen = ["the screen"] * (atlas.likeness(sight, stored).screen is False)
    return [*points.out_of_shape(sight.point, stored, ticking), *screen]
