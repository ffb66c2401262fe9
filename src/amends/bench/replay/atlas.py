"""The states from which a way to success is known, and which of them a computer is in."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from amends.bench.replay import pictures, points
from amends.bench.replay.records import Actions, Box, Point, Trajectory
from amends.bench.replay.stands import Sight, Stand
from amends.workspace.computers.opening import USUAL_SIZE

LEAST_TILE = 0.95

_HOVER = 48  # above and below the pointer, across the screen


class Known(NamedTuple):
    trajectory: Trajectory
    step: int

    @property
    def point(self) -> Point:
        return self.trajectory.points[self.step]

    @property
    def past(self) -> Actions:
        return self.trajectory.actions[: self.step]

    @property
    def rest(self) -> Actions:
        return self.trajectory.actions[self.step :]

    @property
    def title(self) -> str:
        return f"{self.trajectory.name}, from step {self.step}"


class Likeness(NamedTuple):
    differences: list[str]
    tile: float | None  # None without a screen

    @property
    def screen(self) -> bool | None:
        return None if self.tile is None else self.tile >= LEAST_TILE

    @property
    def is_same(self) -> bool:
        return not self.differences and self.screen is not False


class Atlas:
    def __init__(self, trajectories: Sequence[Trajectory], screens: dict[str, bytes]) -> None:
        self.trajectories = tuple(trajectories)
        self.screens = screens
        self._known = [Known(each, n) for each in trajectories for n in range(len(each.points))]

    def screen_of(self, point: Point) -> bytes | None:
        return self.screens[point.picture] if point.picture else None

    def keep(self, sight: Sight) -> Point:
        if sight.point.picture and sight.screen:
            self.screens[sight.point.picture] = sight.screen
        return sight.point

    def likeness(self, sight: Sight, point: Point) -> Likeness:
        tile = None
        if sight.screen and (screen := self.screen_of(point)):
            tile = pictures.worst_tile(screen, sight.screen, point.masks, point.application)
        return Likeness(points.differences(sight.point.facts, point), tile)

    def is_in(self, sight: Sight, point: Point, masks: Iterable[Box] = ()) -> bool:
        """As `likeness` would say, but sooner."""
        if points.differences(sight.point.facts, point):
            return False
        if not (sight.screen and (screen := self.screen_of(point))):
            return True
        masks = [*point.masks, *masks]
        return (
            pictures.worst_tile(screen, sight.screen, masks, point.application, LEAST_TILE)
            >= LEAST_TILE
        )

    def measured(self, stand: Stand, sight: Sight, point: Point) -> Likeness:
        """What the pointer lights up is no part of a state, so it is put where it was."""
        likeness = self.likeness(sight, point)
        if likeness.screen is False and point.pointer and point.pointer != sight.point.pointer:
            return self.likeness(sight._replace(screen=stand.point_at(point.pointer)), point)
        return likeness

    def matching(self, stand: Stand, sight: Sight, but: Known) -> dict[Known, Likeness]:
        """The other known states that it is in. The pointer is moved only for likely ones."""
        found = {}
        for known in self._known:
            point = known.point
            is_likely = known != but and self.is_in(sight, point, _hovered(sight, point))
            if is_likely and (likeness := self.measured(stand, sight, point)).is_same:
                found[known] = likeness
        return found

    def nearest(self, sight: Sight, past: Actions) -> list[Known]:
        """All of them: by the hidden state, then by the screen, then by the way there."""

        def distance(known: Known) -> tuple[int, float, bool, int]:
            point, apart = known.point, 0.0
            if sight.screen and (screen := self.screen_of(point)):
                apart = pictures.share_apart(screen, sight.screen, point.masks, point.application)
            facts = len(points.differences(sight.point.facts, point))
            return facts, round(apart, 4), known.past != past, abs(known.step - len(past))

        return sorted(self._known, key=distance)


def _hovered(sight: Sight, point: Point) -> list[Box]:
    pointers = {each for each in (sight.point.pointer, point.pointer) if each}
    return [(0, y - _HOVER, USUAL_SIZE[0], y + _HOVER) for _, y in pointers if len(pointers) > 1]
