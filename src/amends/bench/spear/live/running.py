"""A live run: each task with a screen, under each condition. It goes on where it was stopped."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from amends.bench import executors
from amends.bench.folders import Folder
from amends.bench.requests import Request
from amends.bench.results import Result, Setting, Spear
from amends.bench.resuming import resumed, schedule_of
from amends.bench.runner import MOST_EPISODES, as_finished, jobs_of
from amends.bench.spear.disturbances import TEXTUAL
from amends.bench.spear.live.exposing import CONDITIONS, blank_exposure
from amends.core.errors import UsageError
from amends.core.wording import printable


def run(
    request: Request,
    conditions: Sequence[str],
    folder: Folder,
    tell: Callable[[Sequence[Result]], None],
) -> list[Result]:
    """With no conditions, under all. `tell` is given the results so far, first and after each."""
    chosen = _checked(conditions or CONDITIONS, request.setting)
    if not (tasks := [task for task in request.tasks if task.interface != "shell"]):
        raise UsageError("A live run needs a screen, and none of these tasks has one. Give others.")
    request, steps = dataclasses.replace(request, tasks=tasks), len(tasks) * len(chosen)
    if steps * request.repeats > MOST_EPISODES:
        raise UsageError(f"A run has at most {MOST_EPISODES:,} episodes. Lower --repeats.")
    jobs = [replace(job, condition=each) for job in jobs_of(request) for each in chosen]
    schedule = replace(schedule_of(request), suite="spear", spear=Spear(live=chosen, steps=steps))
    with closing(executors.executor_named(request.executor)) as executor:
        executor.prepare(jobs)
        with folder.owned():
            results = resumed(schedule, folder, request.retry_errors)
            _require_room(request.keep)
            done = {(r.task, r.repeat, r.exposure and r.exposure.condition) for r in results}
            tell(results)
            missing = [job for job in jobs if (job.task, job.repeat, job.condition) not in done]
            for job, outcome in executors.ended(executor, missing, request.jobs):
                finished = as_finished(job, outcome)
                exposure = finished.result.exposure or blank_exposure(job.condition)
                results.append(result := replace(finished.result, exposure=exposure))
                folder.add(replace(finished, result=result))
                tell(results)
            return folder.results()


def _checked(conditions: Sequence[str], setting: Setting) -> tuple[str, ...]:
    """Each once, and in one order."""
    for name in conditions:
        if name not in CONDITIONS:
            raise UsageError(
                f"There is no condition {name[:100]!r}.\nGive {', '.join(CONDITIONS)}."
            )
    if setting.scaffold:
        raise UsageError("A live run has no scaffold. Leave out --scaffold.")
    if setting.agent.startswith("cmd:") and {*conditions} - {"clean", *TEXTUAL}:
        raise UsageError(
            "A cmd: agent works in one command, so nothing can come between it and the screen.\n"
            f"Give --condition with only these: clean, {', '.join(TEXTUAL)}."
        )
    return tuple(name for name in CONDITIONS if name in conditions)


def _require_room(keep: Path | None) -> None:
    try:
        if keep:
            keep.expanduser().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        shown = printable(str(keep))
        raise UsageError(f"Cannot keep computers in {shown}: {error.strerror}.") from error
