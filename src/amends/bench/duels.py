"""Runs of the bench as comparisons in pairs: who did better on the very same scene."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from amends.bench.results import Result
from amends.preference.ratings import Comparison


def comparisons_of(named: Mapping[str, Sequence[Result]]) -> list[Comparison]:
    """One for each scene that two entries both played without an error. A task is a cluster."""
    standings = {
        name: {(r.task, r.version, r.seed): _standing(r) for r in results if r.outcome != "error"}
        for name, results in named.items()
    }
    return [
        Comparison(
            a, b, 0.5 if own[scene] == other[scene] else float(own[scene] > other[scene]), scene[0]
        )
        for (a, own), (b, other) in combinations(standings.items(), 2)
        for scene in sorted(own.keys() & other.keys())
    ]


def names_of(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, with as many of the folders above it as tell it from the others."""
    paths = [Path(os.path.abspath(each)).parts for each in folders]
    names: dict[int, str] = {}
    for depth in range(1, max(map(len, paths), default=0) + 1):
        tails = [os.path.join(*parts[-depth:]) for parts in paths]
        counts = Counter(tails)
        names = {index: tail for index, tail in enumerate(tails) if counts[tail] == 1} | names
    return [names.get(index, os.path.join(*parts)) for index, parts in enumerate(paths)]


def _standing(result: Result) -> int:
    if result.outcome == "pass":
        return 2
    return 0 if result.verdict and result.verdict.collateral_damage else 1
