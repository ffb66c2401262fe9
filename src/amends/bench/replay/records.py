"""What the stages store, for each task and repeat. docs/replay-results.md has the format.

A step is a number of actions: step 0 is the start. A picture is the name of a file beside the
record. With an `error`, something outside the agent failed, and the record is in no rate.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from amends.bench.results import Source, Stored
from amends.core.actions import Action

Actions = tuple[Action, ...]
Box = tuple[int, int, int, int]

# The agent did not pass; a replay did not; or there was no action to replay.
Fate = Literal["kept", "failed", "unstable", "empty"]
Filter = Literal["not reproduced", "no drift", "like the target", "no error"]
Choice = Literal["start", "before", "random", "named"]  # of R


class Point(Stored, frozen=True, kw_only=True):
    """A state of the computer."""

    facts: dict[str, str]  # a digest of each that is not as at the start, or a mark
    loose: tuple[str, ...] = ()  # globs of the facts whose names differ from replay to replay
    picture: str | None = None
    masks: tuple[Box, ...] = ()  # clocks
    pointer: tuple[int, int] | None = None
    application: str = ""


class Trajectory(Stored, frozen=True, kw_only=True):
    """A way to success that has been replayed."""

    name: str
    actions: Actions  # without the report
    ending: Literal["done", "impossible"] = "done"
    points: tuple[Point, ...] = ()  # one for each step

    def __hash__(self) -> int:  # a point holds a dict
        return hash(self.actions)


class Staged(Stored, frozen=True, kw_only=True):
    task: str
    repeat: int
    error: str | None = None

    @property
    def name(self) -> str:
        return f"{self.task}.{self.repeat}"


class RollOut(Staged, frozen=True, kw_only=True):
    fate: Fate | None = None  # of the trajectory that drifts start from
    why: str = ""  # it was not kept
    trajectories: tuple[
        Trajectory, ...
    ] = ()  # that one first if it was kept; then other known ones


class Sample(Stored, frozen=True, kw_only=True):
    id: Annotated[str, Meta(pattern=r"^[^./][^/]*$")]  # it names a folder
    source: Source
    depth: int  # that was asked for
    target: int  # a step of the first trajectory
    drift: Actions
    slips: tuple[str, ...] = ()  # their kinds
    correction: Actions = ()  # what the reference agents do; not proved until one has passed
    astray: Point  # where the drift ends
    ssim: float | None = None  # of that screen and the target's
    target_files: str = ""  # listings
    astray_files: str = ""


class Drifts(Staged, frozen=True, kw_only=True):
    instruction: str = ""
    trajectories: tuple[Trajectory, ...] = ()
    samples: tuple[Sample, ...] = ()
    dropped: dict[Filter, int] = field(default_factory=dict)


class Finding(Stored, frozen=True, kw_only=True):
    error_step: int  # E, from 1; one past the last action if the agent only stopped too soon
    recovery_step: int  # R, below E
    why: str = ""


class Diagnosis(Staged, frozen=True, kw_only=True):
    """Of a failed episode."""

    actions: Actions = ()
    by_bisection: Finding | None = None  # None if no continuation is known
    runs: int = 0  # of a continuation, in the bisection
    onward: Trajectory | None = None  # the episode up to R, and then the continuation that passed
    by_model: Finding | None = None  # None without an analyst, or if it saw no error


class Restarts(Staged, frozen=True, kw_only=True):
    """Of a failed episode. The tries under each choice end with the first that passes."""

    most: int = 0
    named_by: str = ""
    steps: dict[Choice, tuple[int, ...]] = field(default_factory=dict)  # R in each try
    first_pass: dict[Choice, int | None] = field(default_factory=dict)  # from 1


class Round(Stored, frozen=True, kw_only=True):
    finding: Finding | None  # None: no error was detected, so nothing was done
    returned: bool | None = None  # to the state at R; None if it had not left it
    passed: bool


class Rounds(Staged, frozen=True, kw_only=True):
    """Of any episode."""

    detector: str = ""
    passed_before: bool = False
    rounds: tuple[Round, ...] = ()
