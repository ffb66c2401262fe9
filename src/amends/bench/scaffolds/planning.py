"""Plans for a scenario: the built-in planners', an agent's in rehearsal, and a model's in words."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout

from msgspec.structs import replace

from amends.bench import readiness
from amends.bench.catalogue import Suite
from amends.bench.requests import Request
from amends.bench.results import Setting
from amends.bench.scaffolds.rehearsing import rehearsed
from amends.bench.scaffolds.scenarios import origin_of, surveyed
from amends.bench.scaffolds.surveying import Survey, survey_of
from amends.bench.tasks import Task
from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.preference.duplicates import Distinct
from amends.preference.plans import named_apart, options_of
from amends.preference.records import Option, Scenario
from amends.preference.scenario_files import MOST_OPTIONS


class Planner:
    def __init__(
        self, suite: Suite, count: int, *, agent: str | None, model: str | None, url: str | None
    ) -> None:
        """`count` is of the agent's plans, and of the model's. `url` is for either."""
        from amends.preference.writing import Writer

        is_model = bool(agent and "/" in agent and agent.partition(":")[0] not in ("cmd", "py"))
        if url and not (model or is_model):
            raise UsageError("--base-url is a model's. Add --model PROVIDER/MODEL.")
        setting = Setting(
            agent=agent or "noop", track="recorded", base_url=url if is_model else None
        )
        readiness.require_known(setting)
        self._request = Request(suite=suite, tasks=suite.tasks, setting=setting)
        self._tasks = {task.id: task for task in suite.tasks}
        self._count, self._has_agent = count, bool(agent)
        self._writer = Writer(model, url) if model else None

    def require(self, scenarios: Sequence[Scenario]) -> None:
        names = {origin[0] for each in scenarios if (origin := origin_of(each))}
        if unknown := sorted(names - self._tasks.keys()):
            raise UsageError(
                f"{printable(self._request.suite.name)} has no task {printable(unknown[0])}. "
                "Give --suite the tasks that the scenarios came of."
            )
        if names:
            tasks = [self._tasks[name] for name in names]
            # With no agent, nothing looks at a screen.
            tasks = tasks if self._has_agent else [min(tasks, key=lambda t: t.interface != "shell")]
            readiness.require_machine([self._request.job(task, 0) for task in tasks])

    def planned(self, scenario: Scenario) -> Scenario:
        options = list(scenario.options)
        if (origin := origin_of(scenario)) and not options:
            task, seed = self._tasks[origin[0]], origin[1]
            with redirect_stdout(sys.stderr):  # a user's task or agent may print
                survey = survey_of(task.build(seed)[0].contents())
                options += [*options_of(survey.plans), *self._rehearsed(task, seed, survey)]
            scenario = surveyed(scenario, survey)
        if self._writer:
            options += self._writer.plans(scenario, self._count)
        return replace(scenario, options=named_apart(_different(options))[:MOST_OPTIONS])

    def _rehearsed(self, task: Task, seed: int, survey: Survey) -> Iterator[Option]:
        casting = self._request.job(task, 0).casting
        for number in range(self._count if self._has_agent else 0):
            each = rehearsed(task, seed, 0, casting, survey, number)
            if each.option is None:
                raise AmendsError(f"{task.id}: {each.finished.result.error}")
            yield each.option


def _different(options: Sequence[Option]) -> list[Option]:
    """Plans that read alike are still two if they were measured to differ."""
    groups: dict[tuple[int, ...], Distinct] = {}
    return [
        each
        for each in options
        if groups.setdefault(tuple(each.scores.values()), Distinct()).admits(each.text)
    ]
