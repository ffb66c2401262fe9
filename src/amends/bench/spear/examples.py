"""One episode for each weakness that a diagnosis names, and its screenshot."""

import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw

from amends.bench.folders import Folder
from amends.bench.results import Probe, Result, Spear
from amends.bench.spear import showing
from amends.bench.spear.diagnosis import Diagnosis, disturbances_in, hazards_in, took_bait
from amends.bench.spear.matching import label_in
from amends.bench.summaries import has_passed
from amends.formats.spear import GRID

KEY = "A green ring is on the label, an orange square on the bait, and a red cross where it acted."

_LARGEST = 640, 640
_MARK = 13  # pixels from the middle


@dataclass(frozen=True)
class Example:
    weakness: str  # a hazard or a disturbance
    episode: str
    image: str | None  # None if it has gone
    is_as_shown: bool  # False where the run drew the disturbance on that file's picture
    gold: tuple[str, ...]
    action: str | None
    harms: tuple[str, ...]
    _source: tuple[Path, Probe, int]  # the data, the step and its seed


def examples_of(folder: Folder, results: list[Result], diagnosis: Diagnosis) -> list[Example]:
    chosen = [
        (name, next(filter(took_bait, own)))
        for name, own in hazards_in(results).items()
        if diagnosis.hazards[name].falls_for
    ] + [
        (name, next(after for before, after in own if has_passed(before) > has_passed(after)))
        for name, own in disturbances_in(results).items()
        if diagnosis.disturbances[name].hurts
    ]
    return [example_of(name, result, folder) for name, result in chosen]


def example_of(weakness: str, result: Result, folder: Folder) -> Example:
    spear, probe, exposure = folder.schedule().spear, result.probe, result.exposure
    data = (spear or Spear()).place(folder.path)
    if not probe:  # a live picture is read as that of a step with no label
        data, name = folder.place_of(result), (exposure and exposure.picture) or ""
        probe = Probe(id="", subset="S", set="", row=0, trajectory=0, length=0, image=name)
    try:
        showing.stored_image(data, probe)
        image = str(data / probe.image)
    except (showing.BadImage, OSError, ValueError):
        image = None
    is_as_shown = not (probe.zoom or probe.noise or probe.spared is not None)
    harms, source = exposure.harms if exposure else (), (data, probe, result.seed)
    return Example(
        weakness, result.name, image, is_as_shown, probe.gold, probe.action, harms, source
    )


def marked(example: Example) -> bytes | None:
    """A small JPEG of what the agent was shown; None if that can no longer be had."""
    if not example.image:
        return None
    data, probe, seed = example._source
    try:
        image = showing.shown(showing.stored_image(data, probe), probe, seed)
    except showing.BadImage:
        return None
    image.thumbnail(_LARGEST)
    pen = ImageDraw.Draw(image)
    for width, colours in (7, ["white"] * 3), (3, ["#0a8f3c", "#e07b00", "#d81e1e"]):
        reach = _MARK + width // 2
        for x, y in _points(probe.gold, image):
            pen.ellipse((x - reach, y - reach, x + reach, y + reach), None, colours[0], width)
        for x, y in _points(probe.bad, image):
            pen.rectangle((x - reach, y - reach, x + reach, y + reach), None, colours[1], width)
        for x, y in _points((probe.action or "",), image):
            for slope in 1, -1:
                pen.line((x - 7, y - 7 * slope, x + 7, y + 7 * slope), colours[2], width)
    image.save(file := io.BytesIO(), "JPEG", quality=70)
    return file.getvalue()


def _points(actions: tuple[str, ...], image: Image.Image) -> list[tuple[float, float]]:
    points = [label.point for label in map(label_in, actions) if label and label.point]
    return [(x * image.width / GRID, y * image.height / GRID) for x, y in points]
