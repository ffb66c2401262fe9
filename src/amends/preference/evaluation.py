"""How well chances that a model gave foretell judgments that it never saw."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from amends.core.margins import student
from amends.preference.records import Judgment

_BINS = 5
_SURE = 1e-6


@dataclass(frozen=True)
class Bin:
    said: float  # the mean chance given to the favourite
    won: float
    judgments: int


@dataclass(frozen=True)
class Quality:
    """Ties are left out. Where the model has no favourite, it is half right."""

    judgments: int
    accuracy: float
    interval: tuple[float, float]  # 95%; judgments of one family count as one cluster
    log_loss: float  # a coin has 0.693
    calibration_error: float  # the mean gap between `said` and `won`
    bins: tuple[Bin, ...]


def family_of(judgment: Judgment) -> str:
    return judgment.pair.scenario.family or judgment.pair.scenario.id


def folds_of(judgments: Sequence[Judgment], count: int, seed: int = 0) -> list[int]:
    """Each judgment's fold. No family of scenarios is in two, and sizes are near equal."""
    sizes = Counter(map(family_of, judgments))
    families = sorted(sizes)
    random.Random(seed).shuffle(families)
    filled, fold_of = [0] * count, {}
    for family in families:
        fold_of[family] = fold = filled.index(min(filled))
        filled[fold] += sizes[family]
    return [fold_of[family_of(each)] for each in judgments]


def quality_of(chances: Sequence[float], judgments: Sequence[Judgment]) -> Quality | None:
    """`chances` are those that a wins. None where every judgment is a tie."""
    decided = [(p, j) for p, j in zip(chances, judgments, strict=True) if j.winner != "tie"]
    if not decided:
        return None
    given = [p if each.winner == "a" else 1 - p for p, each in decided]  # to the winner
    hits = [0.5 if math.isclose(p, 0.5, abs_tol=1e-9) else float(p > 0.5) for p in given]
    accuracy, margin = mean_and_margin(hits, [family_of(each) for _, each in decided])
    bins = _binned([max(p, 1 - p) for p in given], hits)
    return Quality(
        judgments=len(hits),
        accuracy=accuracy,
        interval=(max(0.0, accuracy - margin), min(1.0, accuracy + margin)),
        log_loss=-sum(math.log(max(p, _SURE)) for p in given) / len(given),
        calibration_error=sum(abs(b.said - b.won) * b.judgments for b in bins) / len(hits),
        bins=bins,
    )


def mean_and_margin(values: Sequence[float], clusters: Sequence[str]) -> tuple[float, float]:
    """The margin is of a 95% interval, and never less than a rule of three allows."""
    mean = sum(values) / len(values)
    totals: dict[str, float] = {}
    for value, cluster in zip(values, clusters, strict=True):
        totals[cluster] = totals.get(cluster, 0) + value - mean
    if len(totals) < 2:
        return mean, 1.0
    spread = sum(total**2 for total in totals.values()) * len(totals) / (len(totals) - 1)
    return mean, max(student(len(totals) - 1) * math.sqrt(spread), 3) / len(values)


def _binned(said: Sequence[float], hits: Sequence[float]) -> tuple[Bin, ...]:
    groups: dict[int, list[tuple[float, float]]] = {}
    for chance, hit in zip(said, hits, strict=True):
        groups.setdefault(min(_BINS - 1, int((chance - 0.5) * 2 * _BINS)), []).append((chance, hit))
    return tuple(
        Bin(sum(c for c, _ in rows) / len(rows), sum(h for _, h in rows) / len(rows), len(rows))
        for _, rows in sorted(groups.items())
    )
