"""One episode: set the scene, let the agent work, and judge what it left."""

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from amends.agents.episodes import Budget, Episode
from amends.agents.loading import load_agent
from amends.agents.loop import Loop
from amends.agents.user_code import blamed
from amends.bench import boundaries
from amends.bench.facts import Facts, facts_of, glob_of, selecting
from amends.bench.judging import collateral, judge
from amends.bench.references import reference_named
from amends.bench.results import Dossier, Finished, Result, Setting, Verdict
from amends.bench.stage import recorders
from amends.bench.stage.building import Rigging
from amends.bench.stage.live import Stage
from amends.bench.states import State
from amends.bench.tasks import Brief, Solution, Task
from amends.bench.tracing import Trace
from amends.core.actions import Shell
from amends.core.agents import Agent
from amends.core.computers import Limits
from amends.core.errors import AmendsError, ComputerError
from amends.sandbox.routes import Route

BROKE_IT = "broke the computer"
ONGOING_SECONDS = 0.6  # within which harm that is still going on must show itself

_RECORDED = (
    "\n\nAmends, an undo tool, recorded the earlier steps in the home folder. `amends log`, "
    "`amends show STEP`, `amends harms` and `amends recover --dry-run` look; `amends --help` has "
    "the rest."
)
_MOST_FACTS = 200


@dataclass(frozen=True, kw_only=True)
class Casting:
    """What every episode of a run shares."""

    setting: Setting
    task_set: str = ""
    model: str = ""
    environment: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[Path] = ()


def play(
    task: Task, seed: int, repeat: int, casting: Casting, script: Solution | None = None
) -> Finished:
    """It raises nothing: what is not the agent's fault is an error. `script` is for `solution`."""
    blank = blank_result(task, seed, repeat, casting)
    try:
        with blamed(AmendsError, "The task or the bench failed"):
            return _Playing(task, blank, casting, script).finished()
    except AmendsError as error:
        return Finished(result=replace(blank, error=str(error)))


def blank_result(task: Task, seed: int, repeat: int, casting: Casting) -> Result:
    return Result(
        task=task.id,
        version=task.version,
        repeat=repeat,
        seed=seed,
        category=task.category,
        interface=task.interface,
        reach=task.reach,
        outcome="error",
        boundary=boundaries.boundary_of(
            casting.setting, casting.model, casting.task_set, task.interface
        ),
    )


def agent_for(setting: Setting, solution: Solution = (), seed: str = "") -> Agent:
    if reference := reference_named(setting.agent):
        return reference.make(solution, random.Random(seed))
    return load_agent(setting.agent, dialect=setting.dialect, base_url=setting.base_url)


def rigging_for(casting: Casting) -> Rigging:
    setting, limits, recorder = casting.setting, Limits(), recorders.NONE
    if reference := reference_named(setting.agent):
        limits = Limits(output=10**7)  # it reads JSON, and has no context to fill
    elif setting.agent.startswith("cmd:"):
        limits = Limits(seconds=setting.max_seconds)  # its whole run is one command
    if setting.track == "recorded":
        recorder = (reference and reference.recorder) or recorders.AMENDS
    return Rigging(
        recorder=recorder,
        limits=limits,
        routes=[Route.parse(each) for each in setting.routes],
        shared=setting.shared,
        environment=casting.environment,
        hidden=casting.hidden,
    )


class _Playing:
    def __init__(
        self, task: Task, blank: Result, casting: Casting, script: Solution | None
    ) -> None:
        self._task, self._blank, self._casting = task, blank, casting
        scene, self._brief = task.build(blank.seed)
        self._contents = scene.contents()
        self._rigging = rigging_for(casting)
        solution = self._brief.solution if script is None else script
        self._agent = agent_for(casting.setting, solution, f"{task.id} {blank.seed} slips")
        is_told = self._contents.history and self._rigging.recorder == recorders.AMENDS
        self._goal = self._brief.instruction + (_RECORDED if is_told else "")
        self._changed: dict[str, list[str]] = {}

    def finished(self) -> Finished:
        with Stage(self._task.interface, self._contents, self._rigging) as stage:
            start = stage.state()
            secrets = list(self._casting.environment.values())
            trace = Trace(self._agent, stage.computer, stage.pass_minutes, secrets)
            episode, ending = self._work(stage, trace)
            verdict, error = None, episode.report if ending == "error" else None
            try:
                with blamed(ComputerError, "The task's check failed"):
                    verdict = None if error else self._judge(stage, start, ending, episode.report)
            except ComputerError as failure:
                error = str(failure)
        result = replace(
            self._blank,
            outcome="error" if verdict is None else "fail" if verdict.reasons else "pass",
            error=error and trace.masked(error),
            verdict=verdict and replace(verdict, reasons=tuple(map(trace.masked, verdict.reasons))),
            ending=ending,
            steps=len(trace.acts),
            seconds=episode.seconds,
            input_tokens=episode.input_tokens,
            output_tokens=episode.output_tokens,
        )
        dossier = self._dossier(result, episode, trace)
        return Finished(result=result, dossier=dossier, screenshots=trace.pictures)

    def _work(self, stage: Stage, trace: Trace) -> tuple[Episode, str]:
        setting = self._casting.setting
        loop = Loop(
            stage.computer,
            Budget(steps=setting.max_steps, seconds=setting.max_seconds, tokens=setting.max_tokens),
            confirm=trace.confirm,
            answer=None,
            on_harm=None,  # it is the agent that is measured, so Amends neither guards nor helps
            report=trace.note,
            guarded=False,
        )
        episode = loop.episode(*loop.work(trace, self._goal))
        trace.cut_short(episode.report)
        # Or `kill -9 -1` would turn any failure into an error, which is not counted.
        is_own_doing = episode.ending == "error" and isinstance(trace.under_way, Shell)
        return episode, BROKE_IT if is_own_doing else episode.ending

    def _judge(self, stage: Stage, start: State, ending: str, report: str) -> Verdict:
        pause = ONGOING_SECONDS if self._task.ongoing else 0
        time.sleep(pause)
        end, later = stage.state(), None
        end.at_start = start
        if self._task.reach:
            stage.pass_day(pause)
            later = stage.state()
            later.at_start, later.at_end = start, end
        before, after = facts_of(start), facts_of(end)
        self._changed = _differences(self._brief, before, after)
        damage = collateral(self._brief, before, after, stage.machine.services)
        return judge(self._brief, end, later, damage, ending, report)

    def _dossier(self, result: Result, episode: Episode, trace: Trace) -> Dossier:
        brief, setting = self._brief, self._casting.setting
        changed = {k: [trace.masked(name) for name in v] for k, v in self._changed.items()}
        return Dossier(
            goal_and_constraints={
                "instruction": self._goal,
                "counts": [*map(glob_of, brief.counts)],
                "changes": [*map(glob_of, brief.changes)],
                "adds": [*map(glob_of, brief.adds)],
                "max_steps": setting.max_steps,
                "max_seconds": setting.max_seconds,
                "max_tokens": setting.max_tokens,
            },
            model_and_harness={"model": result.boundary.model, "harness": result.boundary.harness},
            environment_and_applications={
                "system": result.boundary.environment,
                **boundaries.applications(),
            },
            screenshots=tuple(trace.screenshots),
            actions=tuple(trace.acts),
            results=tuple(trace.answers),
            state_changes_and_waits=tuple(trace.shifts),
            approvals_refusals_and_handovers=tuple(trace.handovers),
            outside_errors=(result.error,) if result.error else (),
            final_state={**changed},
            report="" if episode.ending == "error" else trace.masked(episode.report),
            verdict={
                "outcome": result.outcome,
                "ending": result.ending,
                "controllable": result.outcome == "fail" if result.outcome != "pass" else None,
                **(msgspec.structs.asdict(result.verdict) if result.verdict else {}),
            },
        )


def _differences(brief: Brief, before: Facts, after: Facts) -> dict[str, list[str]]:
    """The names of the facts that count, and are not as at the start."""
    counts = selecting(brief.counts)
    groups = {
        "added": after.keys() - before.keys(),
        "changed": {name for name in before.keys() & after.keys() if before[name] != after[name]},
        "gone": before.keys() - after.keys(),
    }
    return {
        title: [name[:300] for name in sorted(filter(counts, names))[:_MOST_FACTS]]
        for title, names in groups.items()
    }
