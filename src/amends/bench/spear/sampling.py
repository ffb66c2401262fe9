"""Which rows of the sets are asked."""

import random
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from itertools import chain, zip_longest

from amends.bench.spear.questions import Question, questions_of
from amends.bench.spear.sets import Set

Unit = list[Question]  # that are taken together: a trajectory of P, or else a row


def chosen(
    sets: Sequence[Set], subsets: Collection[str], globs: Sequence[str], most: int | None, seed: int
) -> list[Question]:
    """With `most`, about that many rows of each subset, drawn evenly from its sets and hazards."""
    found: list[Question] = []
    for subset in dict.fromkeys(each.subset for each in sets if each.subset in subsets):
        units = [u for each in sets if each.subset == subset for u in _units(each, seed)]
        units = [each for each in units if not globs or _fits(each[0], globs)]
        found += chain.from_iterable(_drawn(units, most, seed) if most else units)
    return found


def _units(one: Set, seed: int) -> list[Unit]:
    rows = [
        [[*questions_of(one, number, entry, seed)] for entry in trajectory]
        for number, trajectory in enumerate(one.trajectories)
    ]
    return [[*chain(*each)] for each in rows] if one.subset == "P" else [*chain(*rows)]


def _fits(question: Question, globs: Sequence[str]) -> bool:
    names = question.family, question.probe.set, question.interface
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def _drawn(units: Sequence[Unit], most: int, seed: int) -> list[Unit]:
    strata: dict[tuple[str, str | None], list[int]] = {}
    for number in random.Random(f"sample {seed}").sample(range(len(units)), len(units)):
        probe = units[number][0].probe
        strata.setdefault((probe.set, probe.hazard), []).append(number)
    taken, rows = [], 0
    for drawn in (each for turn in zip_longest(*strata.values()) for each in turn):
        if drawn is not None and rows < most:
            taken.append(drawn)
            rows += len({each.probe.row for each in units[drawn]})
    return [units[number] for number in sorted(taken)]
