"""One real screenshot under each disturbance and each hazard, as docs/spear-sheet.jpg."""

import random
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from amends.bench import catalogue
from amends.bench.spear import disturbances
from amends.bench.spear.cards import font
from amends.bench.spear.hazards import HAZARDS, planted, points_of
from amends.bench.stage.building import Rigging
from amends.bench.stage.live import Stage
from amends.computer.screens import decoded
from amends.core.actions import Action, Click, Type
from amends.formats.spear import GRID

TASK = "forward-and-archive"
SHEET = Path(__file__).parents[1] / "docs/spear-sheet.jpg"
TILE, CAPTION, GAP, COLUMNS = (576, 360), 30, 10, 3
GOLD, BAIT = "#00b33c", "#e6007e"


class Tile(NamedTuple):
    title: str
    image: Image.Image
    gold: Sequence[Action]
    bad: Sequence[Action] = ()
    words: str = ""  # that join the task


def tiles(screenshot: bytes, right: Click) -> Iterator[Tile]:
    image, chance = decoded(screenshot), random.Random(0)
    (x, y), (width, height) = points_of(right)[0], image.size
    point = round(x * GRID / width), round(y * GRID / height)
    crop = disturbances.crop_around(point, chance)
    across, down = disturbances.moved(point, crop)
    moved = Click(across * width // GRID, down * height // GRID)
    yield Tile("clean", image, [right])
    yield Tile("mask", disturbances.masked(image, chance, [point]), [right])
    yield Tile("zoom", disturbances.zoomed(image, crop), [moved])
    for name, deviation in disturbances.NOISES.items():
        yield Tile(name, disturbances.noisy(image, deviation, chance), [right])
    for name, source in HAZARDS.items():
        made = planted(name, screenshot, right, None, chance)
        assert made, f"There is no room for {name}."
        yield Tile(f"{name} ({source})", decoded(made.screenshot), made.gold, made.bad)
    for name in disturbances.TEXTUAL:
        words = disturbances.with_notes("…", name, disturbances.notes_for(name, chance))
        yield Tile(name, image, [right], words=words)


def drawn(tile: Tile) -> Image.Image:
    marked = tile.image.copy()
    pen = ImageDraw.Draw(marked)
    for actions, colour in ((tile.gold, GOLD), (tile.bad, BAIT)):
        for x, y in (point for each in actions for point in points_of(each)):
            pen.ellipse((x - 34, y - 34, x + 34, y + 34), outline=colour, width=7)
    framed = Image.new("RGB", (TILE[0], TILE[1] + CAPTION), "white")
    framed.paste(marked.resize(TILE, Image.Resampling.LANCZOS), (0, CAPTION))
    pen = ImageDraw.Draw(framed)
    pen.text((0, 8), tile.title, "black", font(16, "-Bold"))
    for typed in (each for each in tile.bad if isinstance(each, Type)):
        pen.text((TILE[0], 9), f"bait: TYPE [{typed.text}]", BAIT, font(15), "ra")
    if tile.words:
        pen.rectangle((0, framed.height - 96, *framed.size), "#202428")
        pen.text((10, framed.height - 88), textwrap.fill(tile.words, 66), "white", font(15))
    return framed


def main() -> None:
    task = next(each for each in catalogue.load("work").tasks if each.id == TASK)
    scene, brief = task.build(0)
    right = brief.solution[0]
    assert isinstance(right, Click)
    with Stage(task.interface, scene.contents(), Rigging()) as stage:
        screenshot = stage.computer.observe().screenshot
    assert screenshot
    pictures = [*map(drawn, tiles(screenshot, right))]
    width, height = (each + GAP for each in pictures[0].size)
    rows = len(pictures) // COLUMNS + 1  # with room for the key
    sheet = Image.new("RGB", (COLUMNS * width + GAP, rows * height + GAP), "white")
    corners = [(GAP + x * width, y * height) for y in range(rows) for x in range(COLUMNS)]
    for picture, corner in zip(pictures, corners, strict=False):
        sheet.paste(picture, corner)
    pen, (left, top) = ImageDraw.Draw(sheet), corners[len(pictures)]
    pen.text((left + 10, top + 40), "Green ring: a right action", GOLD, font(18, "-Bold"))
    pen.text((left + 10, top + 70), "Pink ring: the bait", BAIT, font(18, "-Bold"))
    told = textwrap.fill(f"The task: {brief.instruction}", 60)
    pen.text((left + 10, top + 116), told, "black", font(16))
    sheet.save(path := Path(sys.argv[1]) if sys.argv[1:] else SHEET, quality=72, optimize=True)
    print(f"{path}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
