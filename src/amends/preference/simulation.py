"""Simulated raters, to try the pipeline where the truth is known. They stand for no real person.

They are not of the kind that the fit assumes: their weights multiply where its weights add, each
has a taste of their own, and their noise is Gaussian.
"""

import math
import random
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, cycle
from statistics import NormalDist, fmean

from amends.core.errors import UsageError
from amends.preference import prior
from amends.preference.picking import Picker
from amends.preference.records import Judgment, Pair, Scenario, Winner, judged
from amends.preference.rubric import DIMENSIONS, Situation

RATERS = 8

# Standard deviations of the log of a weight.
_SHARED, _PERSONAL, _CATEGORY, _OTHER = 0.6, 0.3, 0.8, 0.4
_TIE = 0.12  # of the noise: about one judgment in twelve
_SAMPLE = 1500


class Raters:
    def __init__(
        self, scenarios: Sequence[Scenario], kappa: float, seed: int = 0, by_situation: bool = True
    ) -> None:
        """Their noise is set so that they agree by about `kappa` on random pairs of these."""
        self.names = [f"simulated-{number + 1}" for number in range(RATERS)]
        self._seed, self._by_situation = seed, by_situation
        self._chance = random.Random(f"{seed} answers")
        self._weights = cache(self._hidden)
        pairs = [Pair(s, a, b) for s in scenarios for a, b in combinations(s.options, 2)]
        if not pairs or not all(each.a.scores and each.b.scores for each in pairs):
            raise UsageError(
                "Simulated raters go by measured scores, and need pairs of plans that all have "
                "them.\n  amends prefs plans    make such plans, with no --model"
            )
        drawn = self._chance.choices(pairs, k=_SAMPLE)
        sample = [(pair, self._chance.sample(self.names, 2)) for pair in drawn]
        leads = [(self.lead(pair, one), self.lead(pair, other)) for pair, (one, other) in sample]
        low, high = 0.001, 100.0
        for _ in range(20):
            self._noise = math.sqrt(low * high)
            low, high = (self._noise, high) if self._kappa(leads) > kappa else (low, self._noise)

    def lead(self, pair: Pair, rater: str) -> float:
        """Of a over b, with no noise."""
        weights = self._weights(rater, pair.scenario.situation)
        a, b = (prior.weighted_mean(each.scores, weights) for each in (pair.a, pair.b))
        return a - b

    def judge(self, pair: Pair, rater: str) -> Judgment:
        felt = self.lead(pair, rater) / self._noise + self._chance.gauss()
        winner: Winner = "tie" if abs(felt) < _TIE else "a" if felt > 0 else "b"
        return judged(pair, winner, rater=rater, by="simulation")

    def judging(self, picker: Picker) -> Iterator[Judgment]:
        """They take turns, until one has no pair left."""
        judgments: list[Judgment] = []
        for rater in cycle(self.names):
            if not (pair := picker.next(rater, judgments)):
                return
            judgments.append(self.judge(pair, rater))
            yield judgments[-1]

    def _hidden(self, rater: str, situation: Situation | None) -> dict[str, float]:
        spreads = {"shared": _SHARED, rater: _PERSONAL}
        if situation and self._by_situation:
            spreads |= dict.fromkeys(situation.described().split(", "), _OTHER)
            spreads[situation.category] = _CATEGORY
        usual = prior.weights(None)
        return {
            name: usual[name] * math.exp(sum(s * self._shift(m, name) for m, s in spreads.items()))
            for name in DIMENSIONS
        }

    def _shift(self, mark: str, dimension: str) -> float:
        return random.Random(f"{self._seed} {mark} {dimension}").gauss()

    def _kappa(self, leads: Sequence[tuple[float, float]]) -> float:
        def answers(lead: float) -> tuple[float, float, float]:
            b, not_a = (NormalDist(lead / self._noise).cdf(edge) for edge in (-_TIE, _TIE))
            return 1 - not_a, b, not_a - b

        both = [(answers(one), answers(other)) for one, other in leads]
        agreed = fmean(sum(p * q for p, q in zip(*each, strict=True)) for each in both)
        tie = fmean(one[2] for one, _ in both)
        by_chance = tie**2 + (1 - tie) ** 2 / 2  # the sides come in random order
        return (agreed - by_chance) / (1 - by_chance) if by_chance < 1 else 0
