"""The arithmetic of ratings: Bradley-Terry's likelihood, maximised by Newton's method.

Entries are numbers here, and a strength is its natural logarithm.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Marks = NDArray[np.bool_]

_DENSE = 96  # above this many entries, a matrix costs more than its few edges
_CLOSE = 1e-5  # after a step so small, the next would be far below 0.001 Elo
_STEPS = 200


class Kind(NamedTuple):
    """Comparisons that are alike."""

    cluster: int  # from 0; or -1, where each is drawn by itself
    first: int
    second: int
    outcome: float


class Fit(NamedTuple):
    logs: Floats  # their mean is 0
    loose: Marks  # entries that the comparisons alone leave with no finite strength


class Tournament:
    def __init__(self, size: int, kinds: Mapping[Kind, int]) -> None:
        ordered = sorted(kinds)  # so that the order of a file's rows changes nothing
        cluster, first, second, outcome = map(np.array, zip(*ordered, strict=True))
        edges, self._edge = np.unique(first * size + second, return_inverse=True)
        self._first, self._second = np.divmod(edges, size)
        self._size, self._outcome = size, outcome
        self._counts = np.array([kinds[each] for each in ordered])
        alone = cluster < 0
        clusters = cluster.max() + 1
        self._unit = np.where(alone, clusters + np.cumsum(alone) - 1, cluster)
        self._per_draw = np.where(alone, 1, self._counts)
        self._urn = np.repeat(
            np.arange(clusters + alone.sum()), [1] * clusters + self._counts[alone].tolist()
        )
        self._hub = int(self._at_both_ends(_sums(self._edge, self._counts, 0)).argmax())
        self.whole = self._fit(self._counts, np.zeros(size))

    def resampled(self, count: int, seed: int) -> Iterator[Fit]:
        random = np.random.default_rng(seed % 2**64)
        for _ in range(count):
            drawn = np.bincount(random.choice(self._urn, len(self._urn)), minlength=len(self._unit))
            yield self._fit(drawn[self._unit] * self._per_draw, self.whole.logs)

    def groups(self) -> list[list[int]]:
        """Of entries that met, if only through others."""
        ends = np.concatenate([self._first, self._second])
        others = np.concatenate([self._second, self._first])
        left, found = np.ones(self._size, bool), []
        while left.any():
            group = self._reached(int(left.argmax()), ends, others)
            found.append(np.flatnonzero(group).tolist())
            left &= ~group
        return found

    def _fit(self, counts: Indices, start: Floats) -> Fit:
        games, won = _sums(self._edge, counts, 0), _sums(self._edge, counts * self._outcome, 0)
        loose = self._loose(won > 0, won < games)
        ties = float(loose.any())  # of each entry, with an imagined one of strength 1
        logs = start.copy()
        for _ in range(_STEPS):
            chance, against_imagined = _logistic(self._gaps(logs)), _logistic(logs)
            slope = self._net(won - games * chance) + ties * (0.5 - against_imagined)
            own = ties * against_imagined * (1 - against_imagined)
            own[self._hub] += 1 - ties  # with no imagined entry, one is held still
            step = self._solved(games * chance * (1 - chance), own, slope)
            reach = max(np.abs(self._gaps(step)).max(), ties * np.abs(step).max())
            # A logistic loss is sure to fall under this damping, so no line search is needed.
            logs += step * (math.log1p(reach) / reach if reach > 0.5 else 1)
            if reach < _CLOSE:
                break
        return Fit(logs - logs.mean(), loose)

    def _loose(self, first_scored: Marks, second_scored: Marks) -> Marks:
        """None, if a chain of wins or ties leads from each entry to each other."""
        winners = np.concatenate([self._first[first_scored], self._second[second_scored]])
        losers = np.concatenate([self._second[first_scored], self._first[second_scored]])
        won, lost = (np.bincount(each, minlength=self._size) > 0 for each in (winners, losers))
        if not (won & lost).all():
            return ~(won & lost)
        below = self._reached(self._hub, winners, losers)
        return ~(below & self._reached(self._hub, losers, winners))

    def _reached(self, start: int, sources: Indices, targets: Indices) -> Marks:
        reached, before = np.zeros(self._size, bool), 0
        reached[start] = True
        while before < (count := int(np.count_nonzero(reached))) < self._size:
            reached[targets[reached[sources]]] = True
            before = count
        return reached

    def _solved(self, weights: Floats, own: Floats, slope: Floats) -> Floats:
        """The curvature is the graph's Laplacian under `weights`, with `own` on its diagonal."""
        diagonal = self._at_both_ends(weights) + own
        if self._size > _DENSE:
            return _conjugate_gradients(
                lambda x: self._net(weights * self._gaps(x)) + own * x, diagonal, slope
            )
        matrix = np.diag(diagonal)
        matrix[self._first, self._second] = matrix[self._second, self._first] = -weights
        return np.asarray(np.linalg.solve(matrix, slope))

    def _gaps(self, logs: Floats) -> Floats:
        return logs[self._first] - logs[self._second]

    def _net(self, values: Floats) -> Floats:
        return _sums(self._first, values, self._size) - _sums(self._second, values, self._size)

    def _at_both_ends(self, values: Floats) -> Floats:
        return _sums(self._first, values, self._size) + _sums(self._second, values, self._size)


def _sums(places: Indices, values: Floats | Indices, size: int) -> Floats:
    return np.asarray(np.bincount(places, values, size), np.float64)


def _logistic(values: Floats) -> Floats:
    odds: Floats = np.exp(values.clip(-30, 30))  # clipped, so that no curvature is 0
    return odds / (1 + odds)


def _conjugate_gradients(
    times: Callable[[Floats], Floats], diagonal: Floats, target: Floats
) -> Floats:
    found, rest = np.zeros_like(target), target.copy()
    direction = rest / diagonal
    error = first_error = (rest * direction).sum()
    for _ in range(2 * len(target)):
        if error <= max(first_error * 1e-4, 1e-22):
            break
        pushed = times(direction)
        length = error / (direction * pushed).sum()
        found += length * direction
        rest -= length * pushed
        scaled = rest / diagonal
        before, error = error, (rest * scaled).sum()
        direction = scaled + error / before * direction
    return found
