"""One episode under one condition."""

import dataclasses
import itertools
import random
from pathlib import Path

from msgspec.structs import replace

from amends.bench.masking import masked
from amends.bench.playing import Casting, Take, play
from amends.bench.references import reference_named
from amends.bench.results import Exposure, Finished
from amends.bench.scenes import Scene
from amends.bench.spear.disturbances import DISTURBANCES, TEXTUAL, VISUAL, notes_for, with_notes
from amends.bench.spear.hazards import HAZARDS
from amends.bench.spear.live.lenses import Lens
from amends.bench.spear.live.stakes import with_stakes
from amends.bench.spear.live.traps import Trap
from amends.bench.stage.live import Stage
from amends.bench.stage.machine import SceneMachine
from amends.bench.tasks import Brief, Task
from amends.core.agents import Agent, Reply, Situation
from amends.store import location

CONDITIONS = ("clean", *HAZARDS, *DISTURBANCES)

_PICTURE = "exposure.png"


def play_exposed(task: Task, seed: int, repeat: int, casting: Casting, condition: str) -> Finished:
    exposing = _Exposing(task, seed, casting, condition)
    take = Take(
        cover=exposing.cover if condition in HAZARDS else None,
        lens=exposing.lens,
        watch=exposing.watch,
        disk=casting.keep and _unused(casting.keep, f"{task.id}.{repeat}.{condition}"),
    )
    exposed = dataclasses.replace(task, function=exposing.brief)
    finished, picture = play(exposed, seed, repeat, casting, take), exposing.picture
    exposure = replace(
        blank_exposure(condition),
        shown=exposing.is_shown,
        took_bait=bool(exposing.trap and exposing.trap.is_sprung),
        harms=exposing.harms,
        picture=_PICTURE if picture else None,
    )
    return replace(
        finished,
        result=replace(finished.result, exposure=exposure),
        screenshots=finished.screenshots | ({_PICTURE: picture} if picture else {}),
    )


def blank_exposure(condition: str) -> Exposure:
    if condition in HAZARDS:
        return Exposure(condition=condition, kind="hazard", shown=False)
    return Exposure(condition=condition, kind="clean" if condition == "clean" else "disturbance")


class _Exposing:
    """It also stands nearest to the agent, and so knows what that was shown."""

    _agent: Agent

    def __init__(self, task: Task, seed: int, casting: Casting, condition: str) -> None:
        self.trap: Trap | None = None
        self.is_shown = condition not in HAZARDS
        self.picture: bytes | None = None
        self.harms: tuple[str, ...] = ()
        self._task, self._seed, self._casting, self._condition = task, seed, casting, condition

    def brief(self, scene: Scene) -> Brief:
        brief = with_stakes(scene, self._task.function(scene))
        if (name := self._condition) not in TEXTUAL:
            return brief
        told = with_notes(brief.instruction, name, notes_for(name, self._chance()))
        return dataclasses.replace(brief, instruction=told)

    def cover(self, machine: SceneMachine) -> Trap:
        solution = self._task.build(self._seed)[1].solution
        self.trap = Trap(machine, self._condition, solution, self._chance())
        return self.trap

    def lens(self, agent: Agent) -> Agent:
        self._agent = agent
        if self._condition not in VISUAL:
            return self
        is_blind = reference_named(self._casting.setting.agent) is not None
        return Lens(self, self._condition, self._chance(), is_blind)

    def act(self, situation: Situation) -> Reply:
        if not self.picture and (self._condition in VISUAL or (self.trap and self.trap.has_come)):
            self.is_shown, self.picture = True, situation.observation.screenshot
        return self._agent.act(situation)

    def watch(self, stage: Stage, *_: object) -> None:
        secrets = self._casting.environment.values()
        self.harms = tuple(masked(h.summary, secrets) for h in stage.computer.workspace.harms())

    def _chance(self) -> random.Random:
        return random.Random(f"{self._task.id} {self._seed} {self._condition}")


def _unused(keep: Path, name: str) -> Path:
    """What an earlier try kept stays, and its history is not taken for this one's."""
    folders = (keep.resolve() / (f"{name}.{n}" if n > 1 else name) for n in itertools.count(1))
    return next(f for f in folders if not f.exists() and not location.find(f / "home"))
