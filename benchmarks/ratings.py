"""Time `prefs rate` beside evalica's bootstrap, and compare their ratings and intervals.

    python benchmarks/ratings.py PAIRWISE [--runs 3] [--resamples 1000]

PAIRWISE is a folder with llmfao.csv and llmfao-golden.csv, from github.com/dustalov/evalica.
evalica is installed in a temporary folder. It runs with its Rust solver and percentile intervals,
which are quicker than its default. Both use this Python, in new processes, by turns.
"""

import argparse
import csv
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EVALICA = "evalica==0.4.2"

OURS = """
import json, sys, time
from pathlib import Path
import amends.preference.bradley_terry, numpy.random
from amends.preference.judgment_files import read_comparisons
from amends.preference.ratings import ratings_of

comparisons = read_comparisons(Path(sys.argv[1])).comparisons
start = time.perf_counter()
ratings_of(comparisons, resamples=int(sys.argv[2]), seed=0)
print(json.dumps({"seconds": time.perf_counter() - start}))
"""
THEIRS = """
import json, sys, time
import evalica, numpy as np, pandas as pd

assert evalica.PYO3_AVAILABLE
table = pd.read_csv(sys.argv[1], dtype=str)
meanings = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
columns = list(table["left"]), list(table["right"]), [meanings[w] for w in table["winner"]]
start = time.perf_counter()
found = evalica.bootstrap(
    evalica.bradley_terry, *columns,
    n_resamples=int(sys.argv[2]), bootstrap_method="percentile", random_state=1,
)
seconds = time.perf_counter() - start
logs = np.log10(found.distribution)
elos = 1500 + 400 * logs.sub(logs.mean(axis=1), axis=0)
bounds = {name: list(elos[name].quantile([0.025, 0.975])) for name in elos}
print(json.dumps({"seconds": seconds, "intervals": bounds}))
"""


def timed(*command: object, **variables: str) -> dict:
    def processor_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), processor_seconds()
    said = subprocess.check_output([sys.executable, *map(str, command)], env=os.environ | variables)
    spent = {"wall": time.perf_counter() - start, "processor": processor_seconds() - used}
    return json.loads(said) | spent


def published(path: Path) -> dict[str, float]:
    with open(path, newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["algorithm"] == "bradley_terry"]
    logs = {row["item"]: math.log10(float(row["score"])) for row in rows}
    return {name: 1500 + 400 * (log - statistics.mean(logs.values())) for name, log in logs.items()}


def compare_intervals(label: str, ours: dict, others: dict) -> None:
    gaps = [abs(a - b) for n in ours for a, b in zip(ours[n], others[n], strict=True)]
    widths = [statistics.mean(high - low for low, high in of.values()) for of in (ours, others)]
    print(
        f"Intervals against {label}: the ends differ by {statistics.mean(gaps):.1f} Elo on average"
        f" and {max(gaps):.1f} at most; mean widths {widths[0]:.1f} and {widths[1]:.1f}"
    )


def intervals_in(document: dict) -> dict:
    return {name: each["interval"] for name, each in document["ratings"].items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pairwise", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--resamples", type=int, default=1000)
    args = parser.parse_args()
    golden, table = published(args.pairwise / "llmfao-golden.csv"), args.pairwise / "llmfao.csv"
    rate = "-m", "amends", "prefs", "rate", table, "--json", "--resamples", args.resamples
    calls, commands, theirs = [], [], []
    with tempfile.TemporaryDirectory(prefix="evalica-") as target:
        install = "-m", "pip", "install", "--quiet", "--target", target, EVALICA
        subprocess.run([sys.executable, *install], check=True, stdout=sys.stderr)
        print(f"{EVALICA}; {args.resamples:,} resamples; load {os.getloadavg()[0]:.1f}")
        for _ in range(args.runs):
            calls.append(timed("-c", OURS, table, args.resamples))
            commands.append(timed(*rate))
            theirs.append(timed("-c", THEIRS, table, args.resamples, PYTHONPATH=target))

    print(f"{f'Seconds, median of {args.runs}':32}{'Amends':>8}{'evalica':>9}")
    is_slower = False
    for label, ours, key in [
        ("The library's call", calls, "seconds"),
        ("The whole process", commands, "wall"),
        ("The whole process, on the CPU", commands, "processor"),
    ]:
        own, other = (statistics.median(run[key] for run in runs) for runs in (ours, theirs))
        print(f"{label:32}{own:8.2f}{other:9.2f}")
        is_slower |= own > other
    ratings = commands[0]["ratings"]
    gap = max(abs(ratings[name]["elo"] - elo) for name, elo in golden.items())
    print(f"Largest gap from the {len(golden)} published ratings: {gap:.4f} Elo")
    intervals = intervals_in(commands[0])
    compare_intervals("evalica's", intervals, theirs[0]["intervals"])
    compare_intervals("another seed's", intervals, intervals_in(timed(*rate, "--seed", 2)))
    return int(is_slower or gap > 0.5)


if __name__ == "__main__":
    sys.exit(main())
