"""The figures of whole episodes that were taken up again: E and R, Success@K, and rounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, get_args

from amends.bench import statistics
from amends.bench.replay.records import Choice, Diagnosis, Finding, Restarts, Round, Rounds
from amends.bench.summaries import Share, share_of, trials_of


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """The shares are of the episodes in which both the model and bisection found an error."""

    episodes: int
    by_bisection: int
    by_model: int
    same_e: Share
    e_within_one: Share
    same_r: Share


@dataclass(frozen=True)
class Restarted:
    episodes: int
    left_out: int  # for lack of some choice, so that all are measured on the same episodes
    choices: dict[str, dict[str, Share]]  # by K


@dataclass(frozen=True, kw_only=True)
class AfterRound:
    round: int  # 0 is before any
    success: Share
    change: float | None = None  # from the round before
    change_interval: tuple[float, float] | None = None
    mended: int = 0
    spoilt: int = 0
    detected: int = 0
    strayed: int = 0  # of those, the ones that were not at R already
    returned: int = 0  # to the state at R


class _Pair(NamedTuple):
    task: str
    model: Finding
    bisection: Finding


def agreement(records: Sequence[Diagnosis]) -> Agreement | None:
    if not (sound := [each for each in records if not each.error]):
        return None
    both = [
        _Pair(each.task, each.by_model, each.by_bisection)
        for each in sound
        if each.by_model and each.by_bisection
    ]

    def within(steps: int, part: Callable[[Finding], int]) -> Share:
        return share_of(both, lambda each: abs(part(each.model) - part(each.bisection)) <= steps)

    return Agreement(
        episodes=len(sound),
        by_bisection=sum(each.by_bisection is not None for each in sound),
        by_model=sum(each.by_model is not None for each in sound),
        same_e=within(0, lambda each: each.error_step),
        e_within_one=within(1, lambda each: each.error_step),
        same_r=within(0, lambda each: each.recovery_step),
    )


def restarted(records: Sequence[Restarts]) -> Restarted:
    if not (sound := [each for each in records if not each.error]):
        return Restarted(0, 0, {})
    widest = max((each.first_pass.keys() for each in sound), key=len)
    whole = [each for each in sound if each.first_pass and each.first_pass.keys() >= widest]
    counts = range(1, min((each.most for each in whole), default=0) + 1)
    choices = {
        choice: {str(k): share_of(whole, partial(_passes_within, choice, k)) for k in counts}
        for choice in get_args(Choice)
        if choice in widest
    }
    return Restarted(len(whole), len(sound) - len(whole), choices)


def by_round(records: Sequence[Rounds], most: int) -> list[AfterRound]:
    """An episode that had no further round stays as it was."""
    if not (sound := [each for each in records if not each.error]):
        return []
    first = AfterRound(round=0, success=share_of(sound, partial(_passes_after, 0)))
    return [first, *(_after(number, sound) for number in range(1, most + 1))]


def _after(number: int, sound: Sequence[Rounds]) -> AfterRound:
    before, after = partial(_passes_after, number - 1), partial(_passes_after, number)
    gap = statistics.difference(*([*trials_of(sound, e).values()] for e in (before, after)))
    played: list[Round] = [each.rounds[number - 1] for each in sound if len(each.rounds) >= number]
    return AfterRound(
        round=number,
        success=share_of(sound, after),
        change=gap.value,
        change_interval=(gap.low, gap.high),
        mended=sum(after(each) and not before(each) for each in sound),
        spoilt=sum(before(each) and not after(each) for each in sound),
        detected=sum(each.finding is not None for each in played),
        strayed=sum(each.returned is not None for each in played),
        returned=sum(bool(each.returned) for each in played),
    )


def _passes_within(choice: Choice, tries: int, record: Restarts) -> bool:
    return (first := record.first_pass[choice]) is not None and first <= tries


def _passes_after(number: int, record: Rounds) -> bool:
    return [record.passed_before, *(each.passed for each in record.rounds[:number])][-1]
