"""The stated prior: a weighted mean of the rubric, with weights that follow the situation.

The weights are not fitted to anyone's judgments. They are a reading of one published finding:
people prefer a pragmatic, targeted plan to a comprehensive, long-term one.
"""

from collections.abc import Mapping

from amends.preference.rubric import Situation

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


def reward(scores: Mapping[str, int], situation: Situation) -> float:
    """From 1 to 5."""
    extras = [_EXTRA.get(situation.category, {}), _EXTRA.get(situation.severity, {})]
    weights = {
        name: weight + sum(extra.get(name, 0) for extra in extras)
        for name, weight in _WEIGHTS.items()
    }
    return sum(weights[name] * scores[name] for name in weights) / sum(weights.values())
