"""Judgments from several files as one set."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from amends.preference.records import OF_RECOVER, Judgment


class Pool(NamedTuple):
    judgments: list[Judgment]
    repeats: int
    withdrawn: int


def pooled(files: Sequence[Sequence[Judgment]]) -> Pool:
    """Files may overlap. Within one file, two judgments that are alike are two."""
    once: list[Judgment] = []
    most = Counter[object]()
    for judgments in files:
        own = Counter[object]()
        for each in judgments:
            own[identity := _identity(each)] += 1
            if identity is None or own[identity] > most[identity]:
                once.append(each)
        most |= own
    standing = _without_withdrawn(once)
    return Pool(standing, sum(map(len, files)) - len(once), len(once) - len(standing))


def _identity(judgment: Judgment) -> object:
    """None where too little is known to call two the same. A spreadsheet rewrites times."""
    pair = judgment.pair
    if not (judgment.rater and (pair.scenario.text or judgment.time)):
        return None
    answer = pair.key, pair.a.key, judgment.winner
    return judgment.rater, judgment.by, answer, "" if pair.scenario.text else judgment.time


def _without_withdrawn(judgments: Sequence[Judgment]) -> list[Judgment]:
    """Who undoes a recovery and applies another plan to the same harm has changed their mind."""
    last = {
        (each.pair.scenario.id, each.rater): each.pair.a.name
        for each in sorted(judgments, key=lambda each: each.time)
        if each.pair.scenario.id.startswith(OF_RECOVER) and each.time and each.winner == "a"
    }
    return [
        each
        for each in judgments
        if last.get((each.pair.scenario.id, each.rater), each.pair.a.name) == each.pair.a.name
    ]
