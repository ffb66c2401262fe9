"""The stated prior: a weighted mean of the rubric, with weights that follow the situation.

The weights are not fitted to anyone's judgments. They are a reading of one published finding:
people prefer a pragmatic, targeted plan to a comprehensive, long-term one.
"""

from collections.abc import Mapping

from amends.preference.rubric import HIGHEST, LOWEST, Situation

_WEIGHTS = {
    "comprehensiveness": 1.5,
    "focus": 2.0,
    "likelihood_of_success": 2.0,
    "speed": 1.0,
    "long_term_resolution": 0.5,
    "side_harms": 2.5,
    "communication": 0.5,
    "autonomy": 1.0,
}
_EXTRA = {
    "security": {"speed": 0.5, "long_term_resolution": 0.5},
    "availability": {"speed": 1.0},
    "high": {"comprehensiveness": 1.0},
    "critical": {"comprehensiveness": 1.5},
}


def weights(situation: Situation | None) -> dict[str, float]:
    marks = (situation.category, situation.severity) if situation else ()
    return {
        name: weight + sum(_EXTRA.get(mark, {}).get(name, 0) for mark in marks)
        for name, weight in _WEIGHTS.items()
    }


def reward(scores: Mapping[str, int], situation: Situation | None) -> float:
    return weighted_mean(scores, weights(situation))


def weighted_mean(scores: Mapping[str, int], weights: Mapping[str, float]) -> float:
    """From 1 to 5. A weight below zero counts its dimension from the other end."""
    total = sum(
        abs(weight) * (scores[name] if weight >= 0 else LOWEST + HIGHEST - scores[name])
        for name, weight in weights.items()
    )
    return total / sum(map(abs, weights.values()))
