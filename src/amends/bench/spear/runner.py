"""An offline run of `spear`. Run again, it asks only what is missing."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import get_args

import msgspec
from msgspec.structs import replace

from amends.bench import boundaries, catalogue, executors, readiness
from amends.bench.executors import Executor
from amends.bench.folders import Folder
from amends.bench.jobs import Job
from amends.bench.requests import Request
from amends.bench.results import Finished, Result, Schedule, Spear, Subset
from amends.bench.resuming import require_same, resumed, schedule_of
from amends.bench.runner import MOST_EPISODES
from amends.bench.spear import building, sampling
from amends.bench.spear.asking import Asked, blank_of, unreadable
from amends.bench.spear.questions import Question
from amends.bench.spear.sets import sets_in, top_of
from amends.bench.spear.showing import BadImage, image_digest, stored_image
from amends.core.errors import UsageError
from amends.core.wording import counted

Tell = Callable[[str, int, int], None]  # a stage, and how much is done of how much


@dataclasses.dataclass(frozen=True, kw_only=True)
class Choice:
    data: Path | None = None
    subsets: Sequence[Subset] = get_args(Subset)
    globs: Sequence[str] = ()  # for `data`; the own set is built of the request's tasks
    sample: int | None = None


def run(request: Request, choice: Choice, folder: Folder, tell: Tell) -> list[Result]:
    readiness.require_known(request.setting)
    job = Job(
        suite=catalogue.SPEAR,
        task="",
        seed=request.seed,
        repeat=0,
        setting=request.setting,
        model=boundaries.model_of(request.setting),
        environment=tuple(request.environment.items()),
        hidden=tuple(map(str, [*request.hidden, *_private(choice.data)])),
        question=b"?",  # each step has its own; a machine needs only to know that there is one
    )
    readiness.require_sendable(job)
    schedule = replace(
        schedule_of(dataclasses.replace(request, tasks=() if choice.data else request.tasks)),
        suite=catalogue.SPEAR,
    )
    questions = _chosen(choice.data, choice, request) if choice.data else []
    with closing(executors.executor_named(request.executor)) as executor:
        executor.prepare([job])
        with folder.owned():
            if not (data := choice.data):
                _build(data := Spear().place(folder.path), request, schedule, folder, tell)
                questions = _chosen(data, dataclasses.replace(choice, globs=()), request)
            spear = Spear(
                data=(choice.data and str(top_of(data))) or None,
                given=str(choice.data.resolve()) if choice.data else None,
                digest=_digest(questions, request.seed),
                steps=len(questions),
            )
            schedule = replace(schedule, spear=spear)
            if folder.is_begun and folder.schedule().spear == Spear() and not choice.data:
                folder.begin(schedule)
            if folder.is_begun:
                require_same(folder, _changed_images(folder.results(), top_of(data)))
            done = {each.name for each in resumed(schedule, folder, request.retry_errors)}
            job = replace(job, task_set=f"spear: {counted(spear.steps, 'step')}, {spear.digest}")
            missing = [
                Asked(question=each, seed=seed, repeat=repeat)
                for repeat, seed in enumerate(request.seeds)
                for each in questions
                if f"{each.probe.id}.{repeat}" not in done
            ]
            answers = _answers(executor, request.jobs, job, missing, top_of(data))
            for count, finished in enumerate(answers, len(done) + 1):
                folder.add(finished)
                tell("Steps", count, len(done) + len(missing))
            return folder.results()


def _private(data: Path | None) -> list[Path]:
    """Where the labels can be read: the data, and the run that made it."""
    if not data:
        return []
    top = top_of(data) if data.is_dir() else data.resolve()
    return [top.parent if Folder(top.parent).is_begun else top]


def _build(data: Path, request: Request, schedule: Schedule, folder: Folder, tell: Tell) -> None:
    """The folder is begun first, so that another run in it is refused before any recording."""
    known = folder.schedule().spear if folder.is_begun else None
    if not (known and known.digest):
        resumed(replace(schedule, spear=Spear()), folder, retry_errors=False)
        total = len(request.tasks) * building.SCENES
        building.build(data, request, lambda results: tell("Recordings", len(results), total))
    elif known.data:
        require_same(folder, [f"its --data was {known.data}"])


def _chosen(data: Path, choice: Choice, request: Request) -> list[Question]:
    found = sampling.chosen(
        sets_in(data), choice.subsets, choice.globs, choice.sample, request.seed
    )
    if not found:
        raise UsageError("No step of the data is of that --subset and --task. Give others.")
    if len(found) * request.repeats > MOST_EPISODES:
        raise UsageError(f"A run has at most {MOST_EPISODES:,} episodes. Add --sample N.")
    return found


def _digest(questions: Sequence[Question], seed: int) -> str:
    parts = [(each.probe.id, each.source, seed * (each.probe.subset == "R")) for each in questions]
    return sha256(msgspec.json.encode(parts)).hexdigest()[:12]


def _changed_images(results: Sequence[Result], data: Path) -> list[str]:
    probes = {e.probe.image: e.probe for e in results if e.probe and e.probe.image_digest}
    changed = []
    for name, probe in probes.items():
        with suppress(BadImage):
            if image_digest(stored_image(data, probe)) != probe.image_digest:
                changed.append(f"its image {name} has changed")
    return changed


def _answers(
    executor: Executor, at_once: int | None, job: Job, missing: Sequence[Asked], data: Path
) -> Iterator[Finished]:
    faults = []

    def jobs() -> Iterator[Job]:
        for asked in missing:
            try:
                if asked.question.fault:
                    faults.append(asked)
                    continue
                whole = replace(asked, image=stored_image(data, asked.question.probe))
            except BadImage as fault:
                faults.append(unreadable(asked, fault))
                continue
            yield replace(job, question=msgspec.msgpack.encode(whole))

    for sent, outcome in executors.ended(executor, jobs(), at_once):
        if isinstance(outcome, Finished):
            yield outcome
        else:
            blank = blank_of(msgspec.msgpack.decode(sent.question, type=Asked), job.casting)
            yield Finished(result=replace(blank, error=outcome.explained))
    yield from (Finished(result=blank_of(each, job.casting)) for each in faults)
