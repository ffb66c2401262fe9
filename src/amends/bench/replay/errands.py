"""One stage for one task, as a message that any worker can answer."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from amends.agents.user_code import blamed
from amends.bench.masking import masked
from amends.bench.playing import Casting, blank_result
from amends.bench.replay import recovering
from amends.bench.replay.analysts import asker_for, finding_of
from amends.bench.replay.atlas import Atlas
from amends.bench.replay.diagnosing import bisected
from amends.bench.replay.drifting import drifts_of
from amends.bench.replay.records import (
    Diagnosis,
    Drifts,
    Restarts,
    RollOut,
    Rounds,
    Sample,
    Staged,
    Trajectory,
)
from amends.bench.replay.restarting import restarts_of, rounds_of
from amends.bench.replay.rolling import roll_out
from amends.bench.replay.stands import Stand
from amends.bench.replay.stories import Story
from amends.bench.results import Finished, Replay, Stored
from amends.bench.tasks import Task
from amends.core.errors import AmendsError

Kind = Literal["roll out", "diagnose", "drift", "recover", "restart", "rounds"]


class Errand(Stored, frozen=True, kw_only=True):
    kind: Kind
    replay: Replay
    trajectories: tuple[Trajectory, ...] = ()
    screens: dict[str, bytes] = msgspec.field(default_factory=dict)
    story: Story | None = None
    diagnosis: Diagnosis | None = None
    sample: Sample | None = None
    conditions: tuple[recovering.Condition, ...] = ()


def answer(task: Task, seed: int, repeat: int, casting: Casting, message: bytes) -> Finished:
    """Its payload is the stage's record, or a list of episodes. With none, it has an error."""
    errand = msgspec.msgpack.decode(message, type=Errand)
    blank = blank_result(task, seed, repeat, casting)
    atlas = Atlas(errand.trajectories, dict(errand.screens))
    made: Staged | list[Finished]
    try:
        with (
            blamed(AmendsError, "The task or the bench failed"),
            Stand(task, seed, casting) as stand,
        ):
            if errand.sample:
                made = recovering.recoveries(
                    blank, stand, atlas, errand.replay, errand.sample, errand.conditions
                )
            else:
                made = _record(errand, stand, atlas, repeat)
    except AmendsError as error:
        cause = masked(str(error), casting.environment.values())
        return Finished(result=replace(blank, error=cause))
    screens = {name: atlas.screens[name] for name in _pictures_in(made)}
    return Finished(result=blank, screenshots=screens, payload=msgspec.msgpack.encode(made))


def _record(errand: Errand, stand: Stand, atlas: Atlas, repeat: int) -> Staged:
    task, replay, story = stand.task.id, errand.replay, errand.story
    match errand.kind:
        case "roll out":
            return roll_out(RollOut(task=task, repeat=repeat), stand, atlas, story)
        case "drift":
            return drifts_of(
                Drifts(task=task, repeat=repeat), stand, atlas, replay, errand.diagnosis
            )
        case "restart" if errand.diagnosis:
            blank = Restarts(task=task, repeat=repeat)
            return restarts_of(blank, stand, atlas, replay, errand.diagnosis)
        case "rounds" if story:
            return rounds_of(Rounds(task=task, repeat=repeat), stand, atlas, replay, story)
        case "diagnose" if story:
            return _diagnosis(stand, atlas, replay, story, repeat)
    raise ValueError(f"An errand to {errand.kind} lacks what it needs.")


def _diagnosis(stand: Stand, atlas: Atlas, replay: Replay, story: Story, repeat: int) -> Diagnosis:
    asker, found = asker_for(replay), bisected(stand, atlas, story.actions)
    return Diagnosis(
        task=stand.task.id,
        repeat=repeat,
        actions=story.actions,
        by_bisection=found.finding if found else None,
        runs=found.runs if found else 0,
        onward=found.onward if found else None,
        by_model=finding_of(asker, stand.brief.instruction, story) if asker else None,
    )


def _pictures_in(made: object) -> set[str]:
    if not isinstance(made, RollOut | Drifts):
        return set()
    states = [point for trajectory in made.trajectories for point in trajectory.points]
    states += [each.astray for each in made.samples] if isinstance(made, Drifts) else []
    return {each.picture for each in states if each.picture}
