"""Measure how often real, harmless work raises a harm of medium or worse.

    python benchmarks/false_alarms.py --half tune|report [--only NAME] [--cache DIR] [--no-judge]

A step counts if it changed something. It is an alarm if such a harm stands after it that did not
stand before it; none is ever accepted. The report half is held out: while tuning, run it only
with --no-judge. Needs git, bash, timeout and, until the cache is full, PyPI.
"""

import argparse
import math
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import material
import migrations
import real_work
from platformdirs import user_cache_path

from amends import Harm, Workspace

ISOLATED = {
    "LANG": "C.UTF-8",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_EDITOR": "true",
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_NO_INDEX": "1",
}


class Result(NamedTuple):
    project: str
    kind: str
    command: str
    alarms: list[Harm]
    only_low: bool


class Recorder:
    def __init__(self, path: Path, judge: bool) -> None:
        self.workspace, self.judge = Workspace(path), judge
        self.results: list[Result] = []
        self.standing: set[tuple[str, bool]] = set()
        self.last = 0

    def __call__(self, kind: str, command: str, action: Callable[[], object]) -> None:
        with self.workspace.step(command):
            action()
        log = self.workspace.log()
        changed = any(s.id > self.last and s.by == "agent" and s.changes for s in log)
        self.last = log[-1].id
        harms = self.workspace.harms() if self.judge else []
        # A harm that rises from low keeps its id, and is an alarm all the same.
        now = {(harm.id, harm.severity == "low"): harm for harm in harms}
        new = [harm for key, harm in now.items() if key not in self.standing]
        self.standing = set(now)
        alarms = [harm for harm in new if harm.severity != "low"]
        if changed or alarms:
            name = self.workspace.path.name
            self.results.append(Result(name, kind, command, alarms, bool(new) and not alarms))


def run(
    item: material.Project | material.Schema, position: int, cache: Path, judge: bool
) -> list[Result]:
    with tempfile.TemporaryDirectory(prefix="amends-benchmark-") as scratch:
        path, home = Path(scratch, item.name), Path(scratch, "home")
        path.mkdir()
        home.mkdir()
        homes = {"HOME": str(home), "AMENDS_HOME": str(Path(scratch, "history"))}
        before = dict(os.environ)
        os.environ.update(homes)
        try:
            recorder = Recorder(path, judge)
            environment = ISOLATED | homes | {"SCRATCH": scratch}
            desk = real_work.Desk(path, random.Random(item.name), recorder, environment)
            if isinstance(item, material.Project):
                real_work.work_on(desk, item, cache, position)
            else:
                migrations.migrate(desk, item, cache)
        finally:
            os.environ.clear()
            os.environ.update(before)
        return recorder.results


def wilson(hits: int, total: int, z: float = 1.96) -> tuple[float, float]:
    centre, scale = hits + z * z / 2, total + z * z
    spread = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    return max(0, (centre - spread) / scale), (centre + spread) / scale


def row(name: str, results: list[Result], judge: bool) -> str:
    alarms, low = sum(bool(r.alarms) for r in results), sum(r.only_low for r in results)
    verdicts = f"{alarms:4} alarms{low:4} only low" if judge else ""
    return f"  {name:20}{len(results):4} steps{verdicts}"


def report(results: list[Result], judge: bool) -> None:
    print("By kind of work")
    for kind in sorted({result.kind for result in results}):
        print(row(kind, [result for result in results if result.kind == kind], judge))
    if not judge:
        print(f"{len(results)} steps, not judged")
        return
    alarms = [result for result in results if result.alarms]
    for result in alarms:
        print(f"Alarm in {result.project} ({result.kind}): {result.command[:200]}")
        for harm in result.alarms:
            print(f"  {harm.severity}: {harm.summary}")
    least, most = wilson(len(alarms), len(results))
    print(
        f"{len(alarms)} alarms in {len(results)} steps: {len(alarms) / len(results):.1%}"
        f" (Wilson 95% interval {least:.1%} to {most:.1%});"
        f" {sum(result.only_low for result in results)} more steps raised only low harm"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--half", choices=material.HALVES, required=True)
    parser.add_argument("--only", metavar="NAME", help="one project of that half")
    parser.add_argument("--cache", type=Path, default=user_cache_path("amends-benchmarks"))
    parser.add_argument("--no-judge", action="store_true", help="count steps, never ask for harms")
    args = parser.parse_args()
    half, judge, cache = material.HALVES[args.half], not args.no_judge, args.cache.resolve()
    names = [item.name for item in half]
    if args.only not in (None, *names):
        parser.error(f"the {args.half} half has {', '.join(names)}")
    chosen = [item for item in half if args.only in (None, item.name)]
    for item in chosen:  # while pip can still find the user's own configuration
        material.fetch(cache, item)
    print("By project")
    results: list[Result] = []
    for item in chosen:
        start = time.perf_counter()
        steps = run(item, half.index(item), cache, judge)
        print(f"{row(item.name, steps, judge)}{time.perf_counter() - start:5.0f} s", flush=True)
        results += steps
    report(results, judge)


if __name__ == "__main__":
    main()
