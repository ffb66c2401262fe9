"""The verdicts on a recovery: the published ones, and ours."""

from amends.bench.replay import pictures, points
from amends.bench.replay.atlas import Atlas, Known, Likeness
from amends.bench.replay.records import Actions
from amends.bench.replay.stands import Sight, Stand
from amends.bench.results import Return
from amends.core.actions import Click, Down, Drag, Move, Scroll, Up
from amends.core.errors import ComputerError

LEAST_SSIM = 0.99

_MOST_CONTINUATIONS = 3
_MOST_DIFFERENCES = 20


class Bearing:
    """Where a computer is, against a target. With `onward`, a later step or success will do."""

    def __init__(self, stand: Stand, atlas: Atlas, target: Known, onward: bool) -> None:
        self.sight = sight = stand.sight()
        screen = atlas.screen_of(target.point)
        self.ssim = pictures.ssim(screen, sight.screen) if screen and sight.screen else None
        self.likeness = atlas.measured(stand, sight, target.point)
        self.known = [target] if self.likeness.is_same else []  # the accepted ones first
        if not self.known:
            others = atlas.matching(stand, sight, target)
            accepted = _accepted(others, target, onward)
            self.known = [*accepted, *(each for each in others if each not in accepted)]
            self.likeness = others[accepted[0]] if accepted else self.likeness
        if onward and self.likeness.differences:  # so that work done rightly is not blamed
            later = target.trajectory.points[target.step :]
            nearest = min(later, key=lambda each: len(points.differences(sight.point.facts, each)))
            if (likeness := atlas.likeness(sight, nearest)).differences:
                self.likeness = likeness
        # To check a harm, a day must pass, which would change the state.
        may_be_over = onward and not self.likeness.is_same and not stand.task.reach
        self.is_finished = may_be_over and stand.holds(target.trajectory.ending)

    @property
    def is_back(self) -> bool:
        return self.likeness.is_same or self.is_finished


def judged(stand: Stand, atlas: Atlas, target: Known, way: Actions | None, onward: bool) -> Return:
    """`way` is all the actions that led to the stand's present state, which this uses up."""
    bearing = Bearing(stand, atlas, target, onward)
    likeness, ssim = bearing.likeness, bearing.ssim
    r_tc = passes_as_published(stand, bearing.sight, target)
    if bearing.is_finished:
        continuation: str | None = "none: the task is done"
    else:
        known = target if r_tc else _continuation(stand, bearing, way)
        continuation = known.title if known else None
    r_o = None if ssim is None else ssim >= LEAST_SSIM
    return Return(
        r_tc=r_tc,
        ssim=ssim,
        r_o=r_o,
        r=r_tc and r_o is not False,
        hidden_state=not likeness.differences,
        differences=tuple(likeness.differences[:_MOST_DIFFERENCES]),
        worst_tile=likeness.tile,
        screen=likeness.screen,
        state=bearing.is_back,
        continues=continuation is not None,
        continuation=continuation,
    )


def passes_as_published(stand: Stand, sight: Sight, target: Known) -> bool:
    if sight.point.pointer and _needs_pointer(target.rest):
        stand.point_at(sight.point.pointer)
    return stand.passes(None, target.rest, target.trajectory.ending)


def _accepted(matches: dict[Known, Likeness], target: Known, onward: bool) -> list[Known]:
    own = [each for each in matches if each.trajectory is target.trajectory]
    if later := [each for each in own if onward and each.step > target.step]:
        return later[::-1]
    if own:  # other ways begin as this one does, and to start again is not to return
        return []
    no_further = (each for each in matches if len(each.rest) <= len(target.rest))
    return [e for e in no_further if onward or not points.differences(e.point.facts, target.point)]


def _continuation(stand: Stand, bearing: Bearing, way: Actions | None) -> Known | None:
    for known in bearing.known[:_MOST_CONTINUATIONS] if way is not None else ():
        pointing = (Move(*known.point.pointer),) if known.point.pointer else ()
        if stand.passes(way, pointing + known.rest, known.trajectory.ending):
            return known
    if bearing.likeness.is_same:
        known = bearing.known[0]
        if not stand.passes(known.past, known.rest, known.trajectory.ending):
            raise ComputerError("The trajectory no longer passes, even with no drift.")
    return None


def _needs_pointer(actions: Actions) -> bool:
    """Whether the first action of the mouse starts where the pointer is."""
    for action in actions:
        match action:
            case Click(x=None) | Scroll(x=None) | Drag(path=[_]) | Down(key="") | Up(key=""):
                return True
            case Click() | Scroll() | Drag() | Move():
                return False
    return False
