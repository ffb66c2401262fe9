"""Whether an agent meant to recover: how like the instruction to recover its first thought is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, get_args

from amends.bench import statistics
from amends.bench.replay.goals import RECOVER
from amends.bench.replay.sentences import Sentences
from amends.bench.results import Result, Strategy


@dataclass(frozen=True)
class Similarity:
    mean: float | None  # None where nothing was scored
    interval: tuple[float, float] | None  # None on fewer than two tasks
    scored: int
    empty: int  # rationales, which are not scored


@dataclass(frozen=True, kw_only=True)
class Intention:
    model: str | None  # None if there was no rationale to give it
    by_strategy: dict[str, Similarity]
    explicit: Similarity  # the four contexts together
    difference: float | None  # explicit less implicit, on the tasks that have both
    difference_interval: tuple[float, float] | None


class _Scored(NamedTuple):
    task: str
    strategy: Strategy
    similarity: float | None


def intention_of(results: Sequence[Result], model_folder: Path | None = None) -> Intention:
    said = [
        (each.task, each.recovery.strategy, each.recovery.rationale.strip())
        for each in results
        if each.recovery and each.outcome != "error"
    ]
    model = Sentences(model_folder) if any(text for *_, text in said) else None
    scored = [
        _Scored(task, strategy, model.similarity(text, RECOVER) if model and text else None)
        for task, strategy, text in said
    ]
    explicit = [each for each in scored if each.strategy != "implicit"]
    told, untold = _by_task(explicit), _by_task([e for e in scored if e.strategy == "implicit"])
    gaps = [told[task] - untold[task] for task in told if task in untold]
    difference, interval = _within(gaps, 2)
    return Intention(
        model=model.name if model else None,
        by_strategy={
            strategy: _similarity(own)
            for strategy in get_args(Strategy)
            if (own := [each for each in scored if each.strategy == strategy])
        },
        explicit=_similarity(explicit),
        difference=difference,
        difference_interval=interval,
    )


def _similarity(scored: Sequence[_Scored]) -> Similarity:
    empty = sum(each.similarity is None for each in scored)
    return Similarity(*_within([*_by_task(scored).values()], 1), len(scored) - empty, empty)


def _by_task(scored: Sequence[_Scored]) -> dict[str, float]:
    tasks = defaultdict(list)
    for each in scored:
        if each.similarity is not None:
            tasks[each.task].append(each.similarity)
    return {task: fmean(values) for task, values in tasks.items()}


def _within(values: list[float], most: float) -> tuple[float | None, tuple[float, float] | None]:
    """The average, with an interval that keeps to what is possible."""
    if not values:
        return None, None
    mean, interval = statistics.average(values)
    return mean, interval and (max(interval[0], -most), min(interval[1], most))
