"""Which pair to ask about next: the one whose answer would teach the most."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations
from os.path import basename

import numpy as np
from numpy.typing import NDArray

from amends.preference import posterior
from amends.preference.posterior import SIZE, Array, Tally
from amends.preference.records import Judgment, Option, Pair, Scenario

Key = tuple[str, str, str]

_VARIETY = 0.9  # a scenario's worth is so much less with each judgment of it


class Picker:
    _mean: Array | None  # of the last fit, from which the next one starts

    def __init__(
        self, scenarios: Sequence[Scenario], twice: float = 0.2, seed: int = 0, chosen: bool = True
    ) -> None:
        """`twice` is the share of pairs for a second rater. Unless `chosen`, pairs are random."""
        self._pairs = [
            Pair(s, a, b)
            for s in scenarios
            for a, b in combinations(s.options, 2)
            if _seen(a) != _seen(b)
        ]
        self._numbers = {pair.key: number for number, pair in enumerate(self._pairs)}
        self._twice, self._seed, self._is_chosen = twice, seed, chosen
        self._is_scored = np.array([bool(p.a.scores and p.b.scores) for p in self._pairs], bool)
        rows = [
            posterior.gaps_between(p.a.scores, p.b.scores) @ posterior.basis(p.scenario.situation)
            for p in self._pairs
        ]
        self._rows = np.array(rows).reshape(-1, SIZE)
        self._scenarios = {scenario.id: number for number, scenario in enumerate(scenarios)}
        self._scenario_of = np.array([self._scenarios[p.scenario.id] for p in self._pairs], int)
        self.pairs = len(self._pairs)
        self._forget()

    def next(
        self, rater: str, judgments: Sequence[Judgment], passed: Collection[Key] = ()
    ) -> Pair | None:
        """One that this rater has not judged, with its sides in random order."""
        self._learn(judgments)
        chance = random.Random(f"{self._seed} {rater} {len(judgments)} {len(passed)}")
        is_open = np.ones(self.pairs, bool)
        is_open[[*self._judged_by.get(rater, ())]] = False
        is_open[[self._numbers[key] for key in passed if key in self._numbers]] = False
        if not is_open.any():
            return None
        once = is_open & (self._raters == 1)
        if once.any() and (self._raters > 1).sum() + 1 <= self._twice * (self._raters > 0).sum():
            number = chance.choice(np.flatnonzero(once).tolist())
        else:
            number = self._best(is_open & (self._raters == self._raters[is_open].min()), chance)
        pair = self._pairs[number]
        return pair.swapped() if chance.random() < 0.5 else pair

    def _best(self, is_open: NDArray[np.bool_], chance: random.Random) -> int:
        drawn: int = chance.choice(np.flatnonzero(is_open).tolist())
        if not self._is_chosen:
            return drawn
        # Pairs with scores and pairs without have no common measure, so each kind gets its share.
        numbers = np.flatnonzero(is_open & (self._is_scored == self._is_scored[drawn]))
        if self._is_scored[drawn]:
            worth = self._worth_to_weights(self._rows[numbers])
        else:
            worth = np.array([self._worth_to_ratings(self._pairs[each]) for each in numbers])
        worth *= _VARIETY ** self._uses[self._scenario_of[numbers]]
        return int(chance.choice(numbers[worth >= worth.max() * 0.999].tolist()))

    def _worth_to_weights(self, rows: Array) -> Array:
        """The answer is in doubt, and it is the weights that make it so."""
        taught = np.array(self._taught).reshape(-1, SIZE)
        tally = Tally(taught, np.array(self._outcomes), np.ones(len(taught)))
        belief = posterior.fitted(tally, posterior.USUAL, self._mean)
        self._mean, doubts = belief.mean, belief.doubts(rows)
        chances = belief.chances(rows, doubts)
        return chances * (1 - chances) * doubts

    def _worth_to_ratings(self, pair: Pair) -> float:
        """These two are close, and have seldom met."""
        a, b = self._wins[pair.a.name, pair.b.name] + 2, self._wins[pair.b.name, pair.a.name] + 2
        return a * b / (a + b) ** 3

    def _forget(self) -> None:
        self._seen: list[Judgment] = []
        self._judged_by: dict[str, set[int]] = {}
        self._raters = np.zeros(self.pairs, int)
        self._uses = np.zeros(self._scenario_of.max(initial=0) + 1, int)
        self._wins: Counter[tuple[str, str]] = Counter()
        self._taught: list[Array] = []
        self._outcomes: list[float] = []
        self._mean = None

    def _learn(self, judgments: Sequence[Judgment]) -> None:
        if list(judgments[: len(self._seen)]) != self._seen:
            self._forget()
        for judgment in judgments[len(self._seen) :]:
            self._seen.append(judgment)
            pair, mine = judgment.pair, self._judged_by.setdefault(judgment.rater, set())
            if (number := self._numbers.get(pair.key)) is not None and number not in mine:
                mine.add(number)
                self._raters[number] += 1
                self._uses[self._scenario_of[number]] += 1
            self._wins[pair.a.name, pair.b.name] += judgment.winner != "b"
            self._wins[pair.b.name, pair.a.name] += judgment.winner != "a"
            if (gaps := posterior.gaps_of(judgment)).any():
                self._taught.append(gaps @ posterior.basis(pair.scenario.situation))
                self._outcomes.append(judgment.outcome)


def _seen(option: Option) -> object:
    """What a rater has to tell it by. A screenshot is named for its content."""
    frames = [(each.text, each.picture and basename(each.picture)) for each in option.frames]
    return (option.text, frames) if option.text or frames else option.name
