"""A run's samples, on which any actions can be judged."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import msgspec

from amends.bench import catalogue
from amends.bench.folders import Folder
from amends.bench.playing import Casting
from amends.bench.replay.atlas import Atlas
from amends.bench.replay.footings import footing_at
from amends.bench.replay.records import Drifts
from amends.bench.replay.recovering import verdict_after
from amends.bench.replay.shelves import Shelves
from amends.bench.replay.stands import Stand
from amends.bench.results import Setting
from amends.bench.resuming import task_digests
from amends.core.action_rules import from_fields
from amends.core.actions import Action, Done
from amends.core.agents import Reply, Situation
from amends.core.errors import ActionError, UsageError
from amends.core.wording import printable

Attempt = str | Sequence[Action | Mapping[str, object]]


class RecoveryReward:
    """`tasks`, `env`, `share` and `routes` are as for the run: a folder is granted nothing."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        tasks: str | os.PathLike[str] | None = None,
        budget: int = 10,
        env: Mapping[str, str] | None = None,
        share: Sequence[str] = (),
        routes: Sequence[str] = (),
    ) -> None:
        shown, results = printable(str(folder)), Folder(Path(folder).expanduser())
        if not (replay := (schedule := results.schedule()).replay):
            raise UsageError(f"{shown} has no samples. Give a run of the suite replay.")
        if tasks is None and replay.over not in catalogue.SUITES:
            raise UsageError(f"{shown} is a run over your own tasks. Give their path as tasks=.")
        if not (isinstance(budget, int) and budget > 0):
            raise UsageError("The budget must be a positive number of actions.")
        suite = catalogue.load(replay.over if tasks is None else os.fspath(tasks))
        self._tasks = {task.id: task for task in suite.tasks if task.id in schedule.tasks}
        if task_digests(suite, self._tasks.values(), schedule.seed) != schedule.tasks:
            raise UsageError(f"The tasks are not those that {shown} was made with. Run it anew.")
        setting = Setting(
            agent="solution", shared=tuple(map(os.path.abspath, share)), routes=tuple(routes)
        )
        hidden = [results.path.resolve(), *suite.private_paths]
        self._casting = Casting(setting=setting, environment=dict(env or {}), hidden=hidden)
        self._shelf, self._seed, self._budget = Shelves(results).drifts, schedule.seed, budget
        records = self._shelf.all().values()
        self._samples = {each.id: (drifts, each) for drifts in records for each in drifts.samples}
        self._resources = ExitStack()
        self._open: tuple[Drifts, Stand, Atlas] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def samples(self) -> list[str]:
        return [*self._samples]

    def __call__(self, sample: str, attempt: Attempt) -> float:
        """1 if the state is back and the task can go on, and otherwise 0."""
        verdict = self.verdict(sample, attempt)
        return float(verdict["state"] and verdict["continues"])

    def verdict(self, sample: str, attempt: Attempt) -> dict[str, Any]:
        """It raises ComputerError if the sample does not reproduce, as that earns no 0."""
        if sample not in self._samples:
            raise UsageError(f"There is no sample {sample!r:.100}. Give one of `.samples`.")
        drifts, chosen = self._samples[sample]
        stand, atlas = self._stand_for(drifts)
        footing = footing_at(stand, atlas, chosen.target, chosen)
        worked = stand.work(_Once(attempt), drifts.instruction, self._budget)
        verdict = verdict_after(stand, footing, chosen, worked.story, onward=False)
        mistakes = [each.error for each in worked.trace.answers if each.error]
        return {**msgspec.structs.asdict(verdict), "mistakes": mistakes}

    def close(self) -> None:
        self._open = None
        self._resources.close()

    def _stand_for(self, drifts: Drifts) -> tuple[Stand, Atlas]:
        """The latest stays open, so that tries at one task share its snapshots."""
        if not self._open or self._open[0] is not drifts:
            self.close()
            if drifts.task not in self._tasks:
                raise UsageError(
                    f"There is no task {drifts.task!r:.100}. Give the run's own tasks."
                )
            stand = Stand(self._tasks[drifts.task], self._seed + drifts.repeat, self._casting)
            atlas = Atlas(drifts.trajectories, self._shelf.pictures(drifts))
            self._open = drifts, self._resources.enter_context(stand), atlas
        return self._open[1:]


class _Once:
    def __init__(self, attempt: Attempt) -> None:
        self._replies = iter(
            [[*map(_read, attempt)] if isinstance(attempt, list | tuple) else _read(attempt)]
        )

    def act(self, situation: Situation) -> Reply:
        return next(self._replies, Done())


def _read(given: object) -> Any:
    """What is no action is left for the loop to refuse, as it would from any agent."""
    try:
        return from_fields(dict(given)) if isinstance(given, Mapping) else given
    except ActionError:
        return given
