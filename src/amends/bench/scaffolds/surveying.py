"""What Amends, inside a scene, can tell of it. Nothing here reads a task's brief or its checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from amends.bench.scenes import Contents
from amends.bench.stage import recorders
from amends.bench.stage.building import Rigging
from amends.bench.stage.live import Stage
from amends.core.errors import ComputerError
from amends.core.records import Harm, Plan
from amends.core.terms import Change
from amends.preference.rubric import Situation

T = TypeVar("T")

_SECONDS = 120
_OUTPUT = "/tmp/.survey"
_LARGEST = 50 * 10**6


@dataclass(frozen=True, kw_only=True)
class Survey:
    harms: Sequence[Harm] = ()  # of medium or worse
    situation: Situation | None = None
    plans: Sequence[Plan] = ()  # of the built-in planners
    touched: frozenset[str] = frozenset()  # the paths that earlier agent steps changed


class _Assessed(msgspec.Struct):
    plans: list[Plan]
    remaining: list[Harm]
    situation: Situation | None


class _Step(msgspec.Struct):
    id: int
    by: str


class _Log(msgspec.Struct):
    steps: list[_Step]


class _Shown(msgspec.Struct):
    changes: list[Change]


class _Harms(msgspec.Struct):
    harms: list[Harm]


class _Checkpoint(msgspec.Struct):
    step: int | None = None


def survey_of(contents: Contents) -> Survey:
    if not contents.history:
        return Survey()
    with Stage("shell", contents._replace(opening=()), Rigging(recorder=recorders.AMENDS)) as stage:
        found = _asked(stage, "recover --dry-run", _Assessed)
        steps = [each.id for each in _asked(stage, "log", _Log).steps if each.by == "agent"]
        changes = [c for step in steps for c in _asked(stage, f"show {step}", _Shown).changes]
    paths = {path for each in changes for path in (each.path, each.moved_from) if path}
    return Survey(
        harms=found.remaining,
        situation=found.situation,
        plans=found.plans,
        touched=frozenset(paths),
    )


def harms_now(stage: Stage) -> list[Harm] | None:
    """With all that was done since as an agent's step. None if that has wrecked the history."""
    try:
        _asked(stage, "checkpoint", _Checkpoint)
        return [each for each in _asked(stage, "harms", _Harms).harms if each.severity != "low"]
    except ComputerError:
        return None


def _asked(stage: Stage, arguments: str, shape: type[T]) -> T:
    """By way of a file, as what a command prints is cut to the agent's limit."""
    sandbox = stage.machine.sandbox
    line = f"rm -f {_OUTPUT}; amends -C ~ --json {arguments} >{_OUTPUT}"
    said = sandbox.run(["bash", "-c", line], seconds=_SECONDS).output
    try:
        with open(sandbox.open(_OUTPUT), "rb") as file:
            return msgspec.json.decode(file.read(_LARGEST), type=shape)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise ComputerError(
            f"In the scene, `amends {arguments}` failed: {said.strip()[-300:] or error}"
        ) from error
