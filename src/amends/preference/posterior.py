"""Bradley-Terry over the rubric, with a Gaussian pull toward the stated prior.

A weight is `sharpness * the prior's share + the sum of its shifts`: one shift for everywhere, and
one for each thing that is true of the situation. docs/preferences.md has the reasons.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from amends.core.terms import SEVERITIES
from amends.preference import prior
from amends.preference.records import Judgment, Scores
from amends.preference.rubric import CATEGORIES, DIMENSIONS, Situation

Array = NDArray[np.float64]

_WIDTH = len(DIMENSIONS)
SIZE = 1 + _WIDTH * (1 + len(CATEGORIES) + 3)

_USUAL_SHARPNESS, _SHARPNESS_SPREAD = 1.5, 1.5
# Below zero, a taste against the prior in one dimension would turn over all that were never asked.
_LEAST_SHARPNESS = 0.25
_NONE = 1e-4


@dataclass(frozen=True)
class Slack:
    """How far weights may stray from the prior: standard deviations, in log-odds for a point."""

    everywhere: float
    by_situation: float


HELD = Slack(_NONE, _NONE)
USUAL = Slack(0.2, 0.12)
_EVERYWHERE = (_NONE, 0.05, 0.1, 0.2, 0.4, 0.8)
_BY_SITUATION = (_NONE, 0.03, 0.06, 0.12, 0.25, 0.5)


@dataclass(frozen=True)
class Posterior:
    mean: Array
    covariance: Array
    slack: Slack
    evidence: float  # the log of the judgments' chance under this slack, by Laplace's method

    def chances(self, rows: Array, doubts: Array | None = None) -> Array:
        """That a wins. Doubt about the weights draws a chance toward a half."""
        doubts = self.doubts(rows) if doubts is None else doubts
        return logistic(rows @ self.mean / np.sqrt(1 + np.pi / 8 * doubts))

    def doubts(self, rows: Array) -> Array:
        return np.asarray(np.einsum("ij,ij->i", rows @ self.covariance, rows))


@dataclass(frozen=True)
class Tally:
    """Judgments, with those of equal rows counted together."""

    rows: Array
    wins: Array
    counts: Array

    @staticmethod
    def of(rows: Array, outcomes: Iterable[float]) -> "Tally":
        numbers: dict[bytes, int] = {}
        index = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows], int)
        distinct = np.frombuffer(b"".join(numbers)).reshape(-1, SIZE)
        wins, counts = np.bincount(index, [*outcomes]), np.bincount(index)
        return Tally(distinct, wins.astype(float), counts.astype(float))


def logistic(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(values / 2)


@cache
def basis(situation: Situation | None) -> Array:
    """Times the parameters, it gives the eight weights."""
    shares = np.array([prior.weights(situation)[name] for name in DIMENSIONS])
    marks = [0.0] * (len(CATEGORIES) + 3)
    if situation:
        severity = (SEVERITIES.index(situation.severity) - 1.5) / 1.5
        kinds = [situation.category == each for each in CATEGORIES]
        marks = [*kinds, severity, not situation.reversible, situation.urgent]
    return np.hstack([shares[:, None] / shares.sum(), np.kron([1.0, *marks], np.eye(_WIDTH))])


def gaps_between(a: Scores, b: Scores) -> Array:
    return np.array([a[n] - b[n] if n in a and n in b else 0 for n in DIMENSIONS], float)


def gaps_of(judgment: Judgment) -> Array:
    """By the measured scores, which `recover` has too; failing those, by the rater's own."""
    a, b = judgment.pair.a.scores, judgment.pair.b.scores
    return gaps_between(a, b) if a and b else gaps_between(judgment.rated_a, judgment.rated_b)


def fitted(tally: Tally, slack: Slack, start: Array | None = None) -> Posterior:
    spreads = np.full(SIZE, slack.by_situation)
    spreads[0], spreads[1 : 1 + _WIDTH] = _SHARPNESS_SPREAD, slack.everywhere
    pull, centre = spreads**-2, np.eye(SIZE)[0] * _USUAL_SHARPNESS
    rows = tally.rows

    def height(point: Array) -> float:
        odds = rows @ point
        fit = tally.wins @ odds - tally.counts @ np.logaddexp(0, odds)
        return float(fit - pull @ (point - centre) ** 2 / 2)

    point = centre if start is None else start
    for _ in range(100):
        chances = logistic(rows @ point)
        slope = rows.T @ (tally.wins - tally.counts * chances) - pull * (point - centre)
        curve = (rows.T * (tally.counts * chances * (1 - chances))) @ rows + np.diag(pull)
        step = np.linalg.solve(curve, slope)
        if point[0] + step[0] < _LEAST_SHARPNESS:
            step[0] = _LEAST_SHARPNESS - point[0]
            step[1:] = np.linalg.solve(curve[1:, 1:], slope[1:] - curve[1:, 0] * step[0])
        if abs(step).max() < 1e-6:
            break
        before = height(point)
        while height(point + step) < before - 1e-9:
            step /= 2
        point = point + step
    evidence = height(point) + (np.log(pull).sum() - np.linalg.slogdet(curve)[1]) / 2
    return Posterior(point, np.linalg.inv(curve).astype(float), slack, float(evidence))


def best_fitted(tally: Tally, *, by_situation: bool = True) -> Posterior:
    """With the slack that makes the judgments likeliest, so that noise keeps the prior."""
    best = last = fitted(tally, HELD)
    for everywhere in _EVERYWHERE:
        for shift in _BY_SITUATION if by_situation else [_NONE]:
            last = fitted(tally, Slack(everywhere, shift), last.mean)
            best = max(best, last, key=lambda each: each.evidence)
    return best
