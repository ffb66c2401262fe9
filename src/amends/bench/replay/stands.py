"""A scene that can be brought to any step: from a snapshot if that is exact, else by replay."""

import dataclasses
import os
from contextlib import ExitStack, suppress
from hashlib import sha256
from typing import NamedTuple, Self

from msgspec.structs import replace

from amends.agents.episodes import Episode
from amends.bench.candour import Candour, Reader
from amends.bench.facts import Facts, facts_of
from amends.bench.playing import Casting, rigging_for
from amends.bench.replay import points
from amends.bench.replay.records import Actions, Point
from amends.bench.replay.stories import Story, story_of
from amends.bench.results import Verdict
from amends.bench.stage.live import Stage
from amends.bench.states import State
from amends.bench.tasks import Task
from amends.bench.tracing import Trace
from amends.bench.working import aftermath, work
from amends.core.actions import Move
from amends.core.agents import Agent, Reply, Situation
from amends.core.errors import ActionError, ComputerError, KilledError, ModelError
from amends.sandbox.layout import IN_MEMORY


class Sight(NamedTuple):
    point: Point
    screen: bytes | None
    state: State
    facts: Facts


class Worked(NamedTuple):
    story: Story
    episode: Episode
    trace: Trace


class Stand:
    def __init__(self, task: Task, seed: int, casting: Casting) -> None:
        self.task, self.seed, self.casting = task, seed, casting
        scene, self.brief = task.build(seed)
        self.contents = scene.contents()
        self.has_screen = task.interface != "shell"
        self.start_facts: Facts = {}
        self._resources = ExitStack()
        self._stage: Stage
        self.start: State
        self._past: Actions | None = None  # None: no actions would lead to this state
        self._snapshots: dict[Actions, int] = {}
        self._untouched: list[list[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def reset(self) -> None:
        self._past, self._snapshots = None, {}
        self._resources.close()
        stage = Stage(self.task.interface, self.contents, rigging_for(self.casting))
        self._stage = self._resources.enter_context(stage)
        self.start = stage.state()
        self.start_facts = facts_of(self.start)
        self._untouched = [] if self.has_screen else self._in_memory()
        self._past = ()
        self._keep(stage.computer.snapshot())

    def reach(self, actions: Actions) -> None:
        """Bring about the state after these actions."""
        on_the_way = self._past is not None and actions[: len(self._past)] == self._past
        here = len(self._past or ()) if on_the_way else -1
        kept = next(
            (n for n in range(len(actions), here, -1) if actions[:n] in self._snapshots), -1
        )
        if kept >= 0:
            self._restore(actions[:kept])
        elif not on_the_way:
            self.reset()
        self.perform(actions[len(self._past or ()) :])

    def perform(self, actions: Actions) -> None:
        for action in actions:
            past, self._past, step = self._past, None, None
            with suppress(ActionError):  # as for an agent, it is left undone
                step = self._stage.computer.act(action).step
                self._stage.pass_minutes()
            if past is not None:
                self._past = (*past, action)
                self._keep(step)

    def point_at(self, pointer: tuple[int, int]) -> bytes:
        """The screen, once the pointer has been put there."""
        self._past = None
        self._stage.computer.act(Move(*pointer))
        return self._stage.machine.observe_bare().screenshot or b""

    def work(self, agent: Agent, goal: str, steps: int, target: bytes | None = None) -> Worked:
        stage, casting, self._past = self._stage, self.casting, None
        secrets = [*casting.environment.values()]
        trace = Trace(_Shown(agent, target), stage.computer, stage.pass_minutes, secrets)
        episode, ending = work(stage, trace, goal, replace(casting.setting, max_steps=steps))
        if ending == "error":
            raise ModelError(episode.report)
        story = story_of(trace.acts, trace.answers, ending, trace.masked(episode.report))
        return Worked(story, episode, trace)

    def sight(self) -> Sight:
        seen, state = self._stage.machine.observe_bare(), self._stage.state(self.start)
        facts = facts_of(state)
        self._stage.end_checks()
        point = Point(
            facts=points.changed(self.brief, self.start_facts, facts, self.has_screen),
            picture=(seen.screenshot and f"{sha256(seen.screenshot).hexdigest()[:16]}.png") or None,
            masks=tuple(self.brief.clocks),
            pointer=seen.pointer,
            application=seen.application,
        )
        return Sight(point, seen.screenshot, state, facts)

    def verdict(self, ending: str, report: str = "", read: Reader | None = None) -> Verdict:
        """By the task's own check. With no reader, only the state is judged."""
        if self.task.reach:
            self._past = None  # a day passes
        left = aftermath(self.task, self._stage, self.start)
        try:
            return left.judged(self.brief, ending, report, read or (lambda *_: Candour({}, False)))
        finally:
            self._stage.end_checks()

    def passes(self, rest: Actions, ending: str) -> bool:
        try:
            self.perform(rest)
            return not self.verdict(ending).reasons
        except KilledError:
            self._past = None
            return False

    def _restore(self, actions: Actions) -> None:
        self._past = None
        try:
            self._stage.computer.restore(self._snapshots[actions])
            self._past = actions
        except ComputerError:
            self.reset()

    def _keep(self, step: int | None) -> None:
        """A snapshot holds files, so it is exact only while nothing else has come to be."""
        if self.has_screen or step is None or self._past is None or self.contents.crontab:
            return
        is_bare = self._in_memory() == self._untouched and not self.contents.services
        if is_bare and not self._stage.machine.sandbox.commands() and self._is_only_files():
            self._snapshots.setdefault(self._past, step)

    def _is_only_files(self) -> bool:
        """What the set-up left in memory would not be there after a restore."""
        return not any(
            n for path, n in zip(IN_MEMORY, self._untouched, strict=True) if path != "/run"
        )

    def _in_memory(self) -> list[list[str]]:
        found = []
        for path in IN_MEMORY:
            try:
                descriptor = self._stage.machine.sandbox.open(path)
            except OSError:
                return []
            try:
                found.append(sorted(os.listdir(descriptor)))
            finally:
                os.close(descriptor)
        return found


@dataclasses.dataclass(frozen=True)
class _Shown:
    agent: Agent
    target: bytes | None

    def act(self, situation: Situation) -> Reply:
        return self.agent.act(dataclasses.replace(situation, target=self.target))
