"""How alike two screenshots are. Only the box in which they differ is ever worked on."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from amends.bench.replay.records import Box
from amends.computer.desktop.applications import BROWSER, TERMINAL, TERMINAL_GROUND
from amends.computer.screens import decoded

Pixels = NDArray[np.uint8]
Plane = NDArray[np.float64]

TILE = 32

# Wang and others, 2004, with the window that scikit-image uses.
_WINDOW = 7
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

_CLOCK_WIDTH = 6  # heights of its digits, within which the slower ones lie
_LINE_GAP = 4
# Back, forward and the bubble that names a link tell of the way that was taken, not where it led.
_BROWSER_TRACES = [(0, 62, 76, 108), (0, 734, 640, 760)]
_LINE = 18  # of the terminal


def ssim(one: bytes, other: bytes) -> float:
    """The mean over the whole screen, in grey."""
    first, second = _pixels(one, "L"), _pixels(other, "L")
    if not (box := _around(first != second, _WINDOW - 1)):
        return 1.0
    windows = (first.shape[0] - _WINDOW + 1) * (first.shape[1] - _WINDOW + 1)
    return float(1 - (1 - _ssim_map(first[box], second[box])).sum() / windows)


def worst_tile(
    one: bytes, other: bytes, masks: Iterable[Box] = (), application: str = "", enough: float = -1
) -> float:
    """The least mean SSIM of any square of `TILE` pixels, wherever it lies, in the worst colour.

    A square below `enough` may be given in its place, which is much faster.
    """
    first, second = _comparable(one, other, masks, application)
    differs = (first != second).any(axis=2)
    if not (box := _around(differs, TILE + _WINDOW)):
        return 1.0
    row = int(differs.sum(axis=1).argmax())
    column = int(differs[row].argmax())
    near = _slices((column - 2 * TILE, row - 2 * TILE, column + 2 * TILE, row + 2 * TILE))
    if (likely := _least_tile(first[near], second[near])) < enough:
        return likely
    return _least_tile(first[box], second[box])


def share_apart(
    one: bytes, other: bytes, masks: Iterable[Box] = (), application: str = ""
) -> float:
    first, second = _comparable(one, other, masks, application)
    return float((first != second).any(axis=2).mean())


def clocks(screens: Sequence[bytes]) -> list[Box]:
    """Where screens differ that the same actions led to, and the rest of that line of text."""
    first, *others = (_pixels(each, "RGB") for each in dict.fromkeys(screens))
    differs = np.zeros(first.shape[:2], bool)
    for other in others:
        differs |= (first != other).any(axis=2)
    boxes = []
    for top, bottom in _runs(differs.any(axis=1), _LINE_GAP):
        reach, edge = _CLOCK_WIDTH * max(bottom - top, _LINE), (bottom - top) // 4 + 2
        for left, right in _runs(differs[top:bottom].any(axis=0), reach):
            boxes.append((max(left - reach, 0), max(top - edge, 0), right + reach, bottom + edge))
    return boxes


def share_masked(screen: bytes, masks: Iterable[Box]) -> float:
    covered = np.zeros(_pixels(screen, "L").shape, bool)
    for each in masks:
        covered[_slices(each)] = True
    return float(covered.mean())


def _least_tile(one: Pixels, other: Pixels) -> float:
    maps = [_ssim_map(one[..., colour], other[..., colour]) for colour in range(3)]
    return float(_means(np.minimum.reduce(maps), TILE).min())


def _comparable(
    one: bytes, other: bytes, masks: Iterable[Box] = (), application: str = ""
) -> tuple[Pixels, Pixels]:
    first, second = _pixels(one, "RGB"), _pixels(other, "RGB").copy()
    for each in [*masks, *_BROWSER_TRACES * (application == BROWSER.name)]:
        second[_slices(each)] = first[_slices(each)]
    if application == TERMINAL.name:
        return _without_scrollback(first), _without_scrollback(second)
    return first, second


def _without_scrollback(screen: Pixels) -> Pixels:
    """The commands that undo a mistake stay on the screen, so only the last line can come back."""
    is_ground = (screen == np.frombuffer(TERMINAL_GROUND, np.uint8)).all(axis=2)
    rows = np.flatnonzero(is_ground[:, 0])
    if not len(written := rows[~is_ground[rows].all(axis=1)]):
        return screen
    line = screen[max(written[-1] + 1 - _LINE, 0) : written[-1] + 1]
    shown = screen.copy()
    shown[rows] = np.frombuffer(TERMINAL_GROUND, np.uint8)
    shown[rows[0] : rows[0] + len(line)] = line[: len(shown) - rows[0]]
    return shown


def _runs(flags: NDArray[np.bool_] | np.bool_, gap: int) -> list[tuple[int, int]]:
    places = np.flatnonzero(flags)
    runs = np.split(places, np.flatnonzero(np.diff(places) > gap) + 1)
    return [(int(each[0]), int(each[-1]) + 1) for each in runs if len(each)]


def _slices(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = (max(each, 0) for each in box)
    return slice(top, bottom), slice(left, right)


def _around(differs: NDArray[np.bool_], margin: int) -> tuple[slice, slice] | None:
    rows, columns = np.flatnonzero(differs.any(axis=1)), np.flatnonzero(differs.any(axis=0))
    if not len(rows):
        return None
    ends = columns[0] - margin, rows[0] - margin, columns[-1] + 1 + margin, rows[-1] + 1 + margin
    return _slices(ends)


def _ssim_map(one: Pixels, other: Pixels) -> Plane:
    x, y = one.astype(np.float64), other.astype(np.float64)
    mean_x, mean_y = _means(x, _WINDOW), _means(y, _WINDOW)
    both, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    unbiased = _WINDOW**2 / (_WINDOW**2 - 1)
    covariance = unbiased * (_means(x * y, _WINDOW) - both)
    variances = unbiased * (_means(x * x + y * y, _WINDOW) - squares)
    return (2 * both + _C1) * (2 * covariance + _C2) / ((squares + _C1) * (variances + _C2))


def _means(plane: Plane, side: int) -> Plane:
    """Of every square that lies wholly inside."""
    sums = np.pad(plane, ((1, 0), (1, 0))).cumsum(axis=0).cumsum(axis=1)
    inner = sums[side:, side:] - sums[side:, :-side] - sums[:-side, side:] + sums[:-side, :-side]
    means: Plane = inner / side**2
    return means


@lru_cache(maxsize=48)
def _pixels(png: bytes, mode: str) -> Pixels:
    return np.asarray(decoded(png).convert(mode))
