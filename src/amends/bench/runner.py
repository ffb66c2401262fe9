"""A run: every task, so many times, into a folder. Run again, it does only what is missing."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from amends.bench import boundaries, executors, readiness
from amends.bench.catalogue import Suite, task_files
from amends.bench.executors import Lost
from amends.bench.folders import Folder
from amends.bench.jobs import Job, task_of
from amends.bench.playing import blank_result
from amends.bench.results import Finished, Result, Schedule, Setting
from amends.bench.tasks import Task
from amends.core.errors import UsageError
from amends.core.wording import listed, printable

MOST_EPISODES = 1_000_000

_FLAGS = {"max_seconds": "max-time", "routes": "route", "shared": "share", "variables": "env"}


@dataclass(frozen=True, kw_only=True)
class Request:
    suite: Suite
    tasks: Sequence[Task]
    setting: Setting
    seed: int = 0
    repeats: int = 1
    executor: str = "local"
    jobs: int | None = None
    retry_errors: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def seeds(self) -> range:
        """Each repeat has a scene of its own."""
        return range(self.seed, self.seed + self.repeats)

    def job(self, task: Task, repeat: int, hidden: Sequence[Path] = ()) -> Job:
        return Job(
            suite=self.suite.source,
            task=task.id,
            seed=self.seeds[repeat],
            repeat=repeat,
            setting=self.setting,
            model=boundaries.model_of(self.setting),
            environment=tuple(self.environment.items()),
            hidden=tuple(str(path) for path in (*self.suite.private_paths, *hidden)),
        )


def run(request: Request, folder: Folder, tell: Callable[[Sequence[Result]], None]) -> list[Result]:
    """`tell` is given the results so far: before the first episode, and after each."""
    if len(request.tasks) * request.repeats > MOST_EPISODES:
        raise UsageError(f"A run has at most {MOST_EPISODES:,} episodes. Lower --repeats.")
    readiness.require_known(request.setting)
    readiness.require_sound(request.tasks, request.seeds, request.setting)
    task_set, hidden = request.suite.described(request.tasks), [folder.path.resolve()]
    # The slow ones first in each round, so that no long episode is left to run alone at the end.
    ordered = sorted(request.tasks, key=lambda task: task.interface == "shell")
    jobs = [
        replace(request.job(task, repeat, hidden), task_set=task_set)
        for repeat in range(request.repeats)
        for task in ordered
    ]
    readiness.require_sendable(jobs[0])
    with closing(executors.executor_named(request.executor)) as executor:
        executor.prepare(jobs)
        with folder.owned():
            results = _resumed(request, folder)
            done = {(result.task, result.repeat) for result in results}
            tell(results)
            missing = [job for job in jobs if (job.task, job.repeat) not in done]
            for job, outcome in executors.ended(executor, missing, request.jobs):
                folder.add(finished := as_finished(job, outcome))
                results.append(finished.result)
                tell(results)
            return folder.results()


def as_finished(job: Job, outcome: Finished | Lost) -> Finished:
    if isinstance(outcome, Finished):
        return outcome
    blank = blank_result(task_of(job), job.seed, job.repeat, job.casting)
    error = f"It was tried {executors.MOST_TRIES} times, and the last time {outcome.cause}."
    return Finished(result=replace(blank, error=error))


def _resumed(request: Request, folder: Folder) -> list[Result]:
    schedule = Schedule(
        suite=request.suite.name,
        tasks=_task_digests(request),
        seed=request.seed,
        repeats=request.repeats,
        setting=request.setting,
        agent_digest=_agent_digest(request.setting.agent),
    )
    if folder.is_begun and (differences := _differences(folder.schedule(), schedule)):
        raise UsageError(
            f"{printable(str(folder.path))} holds another run: {printable(listed(differences))}.\n"
            "Give the same arguments to go on with it, or give --out a new folder."
        )
    results = folder.results()
    folder.begin(schedule)
    for result in [each for each in results if each.outcome == "error" and request.retry_errors]:
        folder.drop(result)
        results.remove(result)
    return results


def _differences(old: Schedule, new: Schedule) -> list[str]:
    """A run may only gain repeats."""
    found = [
        f"its --{_FLAGS.get(name, name.replace('_', '-'))} was {value}"
        for name, value in {**msgspec.structs.asdict(old.setting), "seed": old.seed}.items()
        if value != (new.seed if name == "seed" else getattr(new.setting, name))
    ]
    if old.agent_digest != new.agent_digest and not found:
        found.append("the agent's file has changed")
    if old.repeats > new.repeats:
        found.append(f"its --repeats was {old.repeats}")
    if old.tasks.keys() != new.tasks.keys():
        found.append("it has other tasks")
    elif old.tasks != new.tasks and not found:
        found.append("its tasks have been edited since")
    return found


def _task_digests(request: Request) -> dict[str, str]:
    """A built-in task has a new version when it changes. A user may forget that."""
    path, digests = request.suite.path, {}
    sources = sha256(b"".join(map(Path.read_bytes, task_files(path) if path else ()))).digest()
    for task in request.tasks:
        scene, brief = task.build(request.seed)
        described = ascii((sorted(scene.contents().files), brief.instruction, sources))
        digests[task.id] = f"{task.version}:{sha256(described.encode()).hexdigest()[:12]}"
    return digests


def _agent_digest(agent: str) -> str:
    if not agent.startswith("py:"):
        return ""
    name = agent.removeprefix("py:").rpartition(":")[0]
    with suppress(OSError):  # on a cluster, a module may be only on the nodes
        file = getattr(sys.modules.get(name), "__file__", None) or name
        return sha256(Path(file).read_bytes()).hexdigest()[:12]
    return ""
