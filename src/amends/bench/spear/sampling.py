"""Which rows of the sets are asked."""

import random
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import NamedTuple

from amends.bench.spear.questions import Question, questions_of
from amends.bench.spear.sets import Entry, Set


class _Unit(NamedTuple):
    """Rows that are taken together: a trajectory of P, or else one."""

    set: Set
    trajectory: int
    entries: Sequence[Entry]

    @property
    def first(self) -> Question:
        return next(questions_of(self.set, self.trajectory, self.entries[0], 0))


def chosen(
    sets: Sequence[Set], subsets: Collection[str], globs: Sequence[str], most: int | None, seed: int
) -> list[Question]:
    """With `most`, about that many rows of each subset, drawn evenly from its sets and hazards."""
    found: list[Question] = []
    for subset in dict.fromkeys(each.subset for each in sets if each.subset in subsets):
        units = [unit for each in sets if each.subset == subset for unit in _units(each)]
        units = [each for each in units if not globs or _fits(each.first, globs)]
        for one, trajectory, entries in _drawn(units, most, seed) if most else units:
            found += (q for entry in entries for q in questions_of(one, trajectory, entry, seed))
    return found


def _units(one: Set) -> list[_Unit]:
    numbered = enumerate(one.trajectories)
    if one.subset == "P":
        return [_Unit(one, number, entries) for number, entries in numbered]
    return [_Unit(one, number, [entry]) for number, entries in numbered for entry in entries]


def _fits(question: Question, globs: Sequence[str]) -> bool:
    names = question.family, question.probe.set, question.interface
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def _drawn(units: Sequence[_Unit], most: int, seed: int) -> list[_Unit]:
    strata: dict[tuple[str, str], list[int]] = {}
    for number in random.Random(f"sample {seed}").sample(range(len(units)), len(units)):
        unit = units[number]
        strata.setdefault((unit.set.name, str(unit.entries[0].get("hazard"))), []).append(number)
    taken, rows = [], 0
    for drawn in (each for turn in zip_longest(*strata.values()) for each in turn):
        if drawn is not None and rows < most:
            taken.append(drawn)
            rows += len(units[drawn].entries)
    return [units[number] for number in sorted(taken)]
