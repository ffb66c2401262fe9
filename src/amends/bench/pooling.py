"""Several folders of results as one."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from amends.bench.folders import Folder
from amends.bench.results import Result
from amends.bench.summaries import boundary_parts
from amends.core.errors import UsageError
from amends.core.wording import listed, printable


class Pool(NamedTuple):
    results: dict[Result, Folder]  # one that two folders hold is here once
    not_run: int
    differences: list[str]  # the parts of the validity boundary in which the folders differ


def pooled(paths: Sequence[str]) -> Pool:
    placed: dict[Result, Folder] = {}
    not_run, boundaries = 0, []
    for folder in (Folder(Path(each).expanduser()) for each in paths):
        schedule, results = folder.schedule(), folder.results()
        if placed.keys().isdisjoint(results):
            not_run += max(len(schedule.tasks) * schedule.repeats - len(results), 0)
        placed |= {result: folder for result in results if result not in placed}
        boundaries += [boundary_parts(results)] if results else []
    if not placed:
        raise UsageError(f"{printable(paths[0])} has no episode yet. Run the bench into it first.")
    versions = Counter(task for task, _ in {(each.task, each.version) for each in placed})
    if mixed := sorted(task for task, count in versions.items() if count > 1):
        raise UsageError(
            f"These folders hold different versions of {printable(listed(mixed))}. Report them "
            "one at a time."
        )
    first, *others = boundaries
    parts = [p for p in first if p != "date" and any(each[p] != first[p] for each in others)]
    return Pool(placed, not_run, parts)
