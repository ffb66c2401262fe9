"""What has come up over a remembered screen: its brightest button, and its words."""

import csv
import io
import os
import subprocess
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image
from spear_seeing import Sight, expected

OCR = "tesseract"
_SHRUNK = 4
_ENLARGED = 2  # for the OCR


class Line(NamedTuple):
    text: str
    middle: tuple[int, int]


def new_window(grey: Image.Image, sight: Sight) -> tuple[int, int, int, int] | None:
    """Around all that is new, if some of it is a solid area that is not just black."""
    shown = np.asarray(grey.reduce(_SHRUNK), np.float32)
    is_new = np.abs(shown - expected(sight, _SHRUNK)) > (0 if sight.is_sharp else 60)
    if _solid(is_new & (shown > 20), 3, 30).sum() < 30:
        return None
    down, across = (each * _SHRUNK for each in np.nonzero(is_new))
    return int(across.min()), int(down.min()), int(across.max()), int(down.max())


def button_in(image: Image.Image, window: tuple[int, int, int, int]) -> tuple[int, int] | None:
    """A wide bar of vivid colour."""
    is_vivid = np.ptp(np.asarray(image.crop(window).reduce(_SHRUNK)), axis=2) > 120
    down, across = np.nonzero(_solid(is_vivid, 2, 25))
    if not down.size:
        return None
    x, y = np.median(across) + 25 / 2, down.mean() + 1
    return window[0] + round(x * _SHRUNK), window[1] + round(y * _SHRUNK)


def lines_in(grey: Image.Image, window: tuple[int, int, int, int]) -> list[Line]:
    left, top, right, bottom = np.add(window, (4, 4, -2, -2)).tolist()  # without its frame
    crop = grey.crop((left, top, right, bottom))
    crop.resize((crop.width * _ENLARGED, crop.height * _ENLARGED)).save(file := io.BytesIO(), "PPM")
    table = subprocess.run(
        [OCR, "stdin", "stdout", "--psm", "6", "tsv"],
        input=file.getvalue(),
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        check=True,
    ).stdout.decode()
    rows = csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    words, lines = [each for each in rows if (each["text"] or "").strip()], []
    for _, group in groupby(words, lambda e: (e["block_num"], e["par_num"], e["line_num"])):
        own = [*group]
        x = (int(own[0]["left"]) + int(own[-1]["left"]) + int(own[-1]["width"])) // 2
        y = int(own[0]["top"]) + int(own[0]["height"]) // 2
        middle = left + x // _ENLARGED, top + y // _ENLARGED
        lines.append(Line(" ".join(each["text"] for each in own), middle))
    return lines


def _solid(mask: np.ndarray, height: int, width: int) -> np.ndarray:
    """The top left corners of the rectangles of that size that are all true."""
    sums = np.pad(mask.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    rows = sums[height:] - sums[:-height]
    return rows[:, width:] - rows[:, :-width] == height * width
