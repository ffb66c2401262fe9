"""Where episodes run. An executor only carries jobs out: it retries none, and stores nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import NamedTuple, Protocol

from amends.bench.jobs import Job
from amends.bench.results import Finished
from amends.core.extras import from_extra

EXECUTORS = {
    "local": "amends.bench.executors.local:Processes",
    "ray": "amends.bench.executors.cluster:Cluster",
}
MOST_TRIES = 3


class Lost(NamedTuple):
    cause: str

    @property
    def explained(self) -> str:
        return f"It was tried {MOST_TRIES} times, and the last time {self.cause}."


class Executor(Protocol):
    @property
    def usual_jobs(self) -> int:
        """How many episodes to run at once, unless the user says."""

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Raise if they could not run there."""

    def submit(self, job: Job) -> None: ...

    def next_ended(self) -> tuple[Job, Finished | Lost]:
        """Wait for any of the jobs that were submitted."""

    def close(self) -> None:
        """End whatever still runs."""


def executor_named(name: str) -> Executor:
    module, _, factory = EXECUTORS[name].partition(":")
    with from_extra(name, f"The executor {name}"):
        made: Executor = getattr(import_module(module), factory)()
    return made


def ended(
    executor: Executor, jobs: Iterable[Job], at_once: int | None
) -> Iterator[tuple[Job, Finished | Lost]]:
    """Each job once. One whose worker is lost goes to another, up to `MOST_TRIES` times."""
    waiting, running, tries = iter(jobs), 0, Counter[Job]()
    while True:
        while running < (at_once or executor.usual_jobs) and (fresh := next(waiting, None)):
            executor.submit(fresh)
            running += 1
        if not running:
            return
        job, outcome = executor.next_ended()
        tries[job] += 1
        if isinstance(outcome, Lost) and tries[job] < MOST_TRIES:
            executor.submit(job)
        else:
            running -= 1
            del tries[job]
            yield job, outcome
