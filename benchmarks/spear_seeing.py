"""Which remembered screen a picture shows, though it is grainy, partly covered or enlarged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter
from spear_practice import Step, screen_of

Box = tuple[float, float, float, float]  # in parts of the screen's sides

WHOLE: Box = (0, 0, 1, 1)
_COARSE, _FINE = 8, 2  # how much a picture is shrunk
_TILE = 5  # pixels of a shrunk picture


class Sight(NamedTuple):
    step: Step
    box: Box = WHOLE  # the part of that step's screen that is shown
    is_sharp: bool = True  # neither grainy nor enlarged


def recognised(grey: Image.Image, steps: Sequence[Step]) -> Sight:
    coarse, fine = _floats(grey.reduce(_COARSE)), _floats(grey.reduce(_FINE))
    thumbs = np.stack([_floats(screen_of(each, _COARSE)) for each in steps])
    if not _lines_up(coarse, thumbs):
        return _registered(grey, steps)
    known = np.stack([np.asarray(screen_of(each, _FINE)) for each in steps])
    if np.median(np.abs(np.diff(fine[::8]))) > 1:
        # Grain dulls black and white, so the contrast is put back first.
        nearest = thumbs[((thumbs - coarse) ** 2).sum((1, 2)).argmin()]
        gain, offset = np.polyfit(nearest.ravel(), coarse.ravel(), 1)
        restored = (fine - float(offset)) / float(gain)
        costs = [np.square(each - restored).sum(dtype=float) for each in known]
        return Sight(steps[np.argmin(costs)], is_sharp=False)
    misfits = _by_tile(known != fine.astype(np.uint8))
    is_covered = _grown(misfits.all(0))  # no remembered screen has that there
    return Sight(steps[misfits[:, ~is_covered].sum(1).argmin()])


def matched_exactly(grey: Image.Image, steps: Sequence[Step]) -> Sight | None:
    """Four fifths of the screen must be the same to the pixel."""
    pixels = np.asarray(grey)
    spoiled = [(_by_tile(np.asarray(screen_of(e)) != pixels, 16) > 0).mean() for e in steps]
    return Sight(steps[np.argmin(spoiled)]) if min(spoiled) < 0.2 else None


def expected(sight: Sight, shrunk: int) -> np.ndarray:
    """What would be shown if nothing lay on it."""
    small = screen_of(sight.step, shrunk)
    if sight.box == WHOLE:
        return _floats(small)
    source = screen_of(sight.step, shrunk // 2)
    box = tuple(np.multiply(sight.box, source.size * 2))
    return _floats(source.resize(small.size, Image.Resampling.BILINEAR, box))


def _lines_up(coarse: np.ndarray, thumbs: np.ndarray) -> bool:
    """Whether much of some screen's detail is where it was."""
    detail = _variances(thumbs)
    is_busy = detail > 200
    is_there = is_busy & (_variances(thumbs - coarse) < 0.2 * detail)
    return bool((is_there.sum((1, 2)) > 0.4 * is_busy.sum((1, 2))).any())


def _registered(grey: Image.Image, steps: Sequence[Step]) -> Sight:
    shown = {shrunk: _floats(grey.reduce(shrunk)) for shrunk in (16, 8, 4, _FINE)}

    def cost(sight: Sight, shrunk: int = _FINE) -> float:
        return float(np.square(expected(sight, shrunk) - shown[shrunk]).mean())

    rough = [_refined(each, shown, (16, 8, 8)) for each in _guesses(grey, steps)[:6]]
    best = _refined(min(rough, key=lambda each: cost(each, 4)), shown, (8, 4, 4, _FINE))
    return min((best._replace(step=each) for each in steps), key=cost)


def _guesses(grey: Image.Image, steps: Sequence[Step]) -> list[Sight]:
    """For each size of crop, the screen and place with the least squared error. Best first."""
    blur = ImageFilter.GaussianBlur(1)
    thumbs = np.stack([_floats(screen_of(each, _COARSE).filter(blur)) for each in steps]) - 200
    shape = height, width = thumbs.shape[1:]
    plain, squared = np.fft.rfft2(thumbs), np.fft.rfft2(thumbs**2)
    small, found = grey.reduce(4), []
    for side in np.arange(0.5, 0.96, 0.025):
        size = across, down = round(side * width), round(side * height)
        crop = _floats(small.resize(size, Image.Resampling.BOX).filter(blur)) - 200
        window, wanted = (np.fft.rfft2(each, shape).conj() for each in (np.ones_like(crop), crop))
        errors = np.fft.irfft2(squared * window - 2 * plain * wanted, shape)
        errors = errors[:, : height - down + 1, : width - across + 1] + (crop**2).sum()
        number, top, left = np.unravel_index(errors.argmin(), errors.shape)
        box = _boxed(left / width, top / height, side)
        found.append((errors.min() / crop.size, Sight(steps[number], box, is_sharp=False)))
    return [sight for _, sight in sorted(found, key=lambda each: each[0])]


def _refined(sight: Sight, shown: dict[int, np.ndarray], levels: Sequence[int]) -> Sight:
    """Gauss-Newton steps on the crop's corner and side (Lucas and Kanade)."""
    for shrunk in levels:
        guess = expected(sight, shrunk)
        (height, width), (down, across) = guess.shape, np.gradient(guess)
        outward = across * np.arange(0.5, width) + down * np.arange(0.5, height)[:, None]
        slopes = np.stack([across * width, down * height, outward]).reshape(3, -1)
        errors = (shown[shrunk] - guess).ravel()
        normal = np.einsum("in,jn->ij", slopes, slopes) + np.eye(3)
        x, y, more = np.linalg.solve(normal, np.einsum("in,n->i", slopes, errors))
        left, top, right, _ = sight.box
        side = right - left
        sight = sight._replace(box=_boxed(left + x * side, top + y * side, side * (1 + more)))
    return sight


def _boxed(left: float, top: float, side: float) -> Box:
    side = min(max(side, 0.3), 1)
    left, top = (min(max(each, 0), 1 - side) for each in (left, top))
    return left, top, min(left + side, 1), min(top + side, 1)


def _variances(pixels: np.ndarray) -> np.ndarray:
    return _by_tile(pixels**2) / _TILE**2 - (_by_tile(pixels) / _TILE**2) ** 2


def _by_tile(pixels: np.ndarray, side: int = _TILE) -> np.ndarray:
    """Sums. What is left over at the right and the bottom is dropped."""
    height, width = (each // side * side for each in pixels.shape[-2:])
    whole = pixels[..., :height, :width]
    kind = np.int16 if pixels.dtype == bool else pixels.dtype
    rows = whole.reshape(*pixels.shape[:-2], -1, side, width).sum(-2, dtype=kind)
    return sum(rows[..., start::side] for start in range(side))


def _grown(mask: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(mask.astype(np.uint8)).filter(ImageFilter.MaxFilter(3))) > 0


def _floats(image: Image.Image) -> np.ndarray:
    return np.asarray(image, np.float32)
