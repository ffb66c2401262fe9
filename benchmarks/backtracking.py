"""What backtracking gains and costs on `work`: make benchmark-backtracking [FLAGS="--out DIR"]"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from amends.agents.backtracking.telling import SAID
from amends.bench.folders import Folder
from amends.bench.summaries import compared

INTERFACES = ("shell", "desktop", "browser")


def bench(*arguments: object) -> dict:
    command = [sys.executable, "-m", "amends", "bench", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def compare(plain: Path, wrapped: Path) -> tuple[float, float]:
    """Prints the table, and returns the interval of the whole difference."""
    whole = bench("compare", plain, wrapped)
    results = [Folder(each).results() for each in (plain, wrapped)]
    print("Tasks    Plain      Wrapped    Points (95%)            p        Steps       Seconds")
    for name in ("all", *INTERFACES):
        found = compared(*([e for e in each if name in ("all", e.interface)] for each in results))
        a, b, (low, high) = found.a, found.b, found.interval
        print(
            f"{name:8} {a.passed:3} of {a.passed + a.failed:<3} {b.passed:3} of "
            f"{b.passed + b.failed:<3} {100 * found.difference:+5.1f} ({100 * low:+5.1f} to "
            f"{100 * high:+5.1f})  {found.p_value:<8.2g} {a.mean_steps:4.1f}, {b.mean_steps:4.1f}  "
            f"{a.mean_seconds:.1f}, {b.mean_seconds:.1f}"
        )
    passed = [{e.name: e.outcome == "pass" for e in each} for each in results]
    flips = Counter((was, passed[1][name]) for name, was in passed[0].items())
    print(f"Episodes won: {flips[False, True]}; lost: {flips[True, False]}")
    print("Errors:", *(sum(e.outcome == "error" for e in each) for each in results))
    for name in INTERFACES:
        print(f"Backtracks in the {name}:", outcomes(Folder(wrapped), name))
    return whole["interval"]


def outcomes(folder: Folder, interface: str) -> dict[str, int]:
    dossiers = (folder.dossier(e) for e in folder.results() if e.interface == interface)
    lines = [line for each in dossiers if each for line in each.approvals_refusals_and_handovers]
    return dict(Counter(name for name, said in SAID.items() for line in lines if said in line))


def main(args: argparse.Namespace, out: Path) -> bool:
    intervals = []
    for agent, repeats in {"flaky:0.2": args.repeats, "solution": 1}.items():
        folders = [out / f"{agent.partition(':')[0]}-{each}" for each in ("plain", "wrapped")]
        for folder, flags in zip(folders, [(), ("--backtrack", args.by)], strict=True):
            shared = ("--seed", args.seed, "--repeats", repeats, "--jobs", args.jobs)
            bench("run", "work", "--agent", agent, *shared, *flags, "--out", folder)
        print(
            f"\n{agent}, backtracking by {args.by}, seeds {args.seed} to {args.seed + repeats - 1}"
        )
        intervals.append(compare(*folders))
        sys.stdout.flush()
    return intervals[0][0] > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=200, help="the rule was written on others")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--by", choices=("restore", "actions"), default="restore")
    parser.add_argument("--out", type=Path, help="keep the results here; give it again to go on")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        holds = main(args, args.out or Path(scratch))
    sys.exit(0 if holds else "Missed: the interval of flaky:0.2's gain does not exclude zero.")
