"""How far raters agree beyond chance: Cohen's κ, over the pairs that two of them judged."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from amends.preference.records import Judgment, Winner

_TURNED: dict[Winner, Winner] = {"a": "b", "b": "a", "tie": "tie"}
_Z = 1.96


@dataclass(frozen=True)
class Agreement:
    kappa: float  # 0 is chance, and 1 is full agreement
    observed: float  # the share of pairs with the same answer: a, b or a tie
    pairs: int
    interval: tuple[float, float]  # of κ, 95%


def agreement_of(judgments: Iterable[Judgment]) -> Agreement | None:
    """None where no pair has two raters. A pair counts once, by its first two raters."""
    answers = _answers(judgments)
    if not answers:
        return None
    count = len(answers)
    first, second = (Counter(side) for side in zip(*answers, strict=True))
    observed = sum(one == other for one, other in answers) / count
    chance = sum(first[each] * second[each] for each in first) / count**2
    if chance == 1:  # one answer throughout, which shows nothing beyond chance
        return Agreement(0.0, observed, count, (-1.0, 1.0))
    low, high = (max(-1.0, (each - chance) / (1 - chance)) for each in _wilson(observed, count))
    return Agreement((observed - chance) / (1 - chance), observed, count, (low, high))


def _answers(judgments: Iterable[Judgment]) -> Sequence[tuple[Winner, Winner]]:
    """Both as the first rater saw the pair. A rater who judged it again has the last word."""
    raters: dict[tuple[str, str, str], dict[tuple[str, str], Judgment]] = {}
    for each in judgments:
        if each.pair.a.name != each.pair.b.name:
            raters.setdefault(each.pair.key, {})[each.by, each.rater] = each
    answers = []
    for first, second, *_ in (own.values() for own in raters.values() if len(own) > 1):
        is_turned = first.pair.a.key != second.pair.a.key
        answers.append((first.winner, _TURNED[second.winner] if is_turned else second.winner))
    return answers


def _wilson(share: float, count: int) -> tuple[float, float]:
    """Unlike κ's usual standard error, it keeps a width where a few pairs all agree."""
    middle = share + _Z**2 / (2 * count)
    margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return min(share, (middle - margin) / scale), min(1.0, max(share, (middle + margin) / scale))
