"""What the scripted agents remember of watching a run of the reference solutions."""

import os
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image

from amends.bench.folders import Folder
from amends.core.action_rules import from_fields
from amends.core.actions import Action

VARIABLE = "SPEAR_PRACTICE"  # names the folder of that run


@dataclass(frozen=True, eq=False)
class Step:
    screenshot: Path
    action: Action


def lessons_for(goal: str) -> list[list[Step]]:
    """The episodes whose task the goal begins with."""
    return [steps for task, steps in _watched(os.environ[VARIABLE]) if goal.startswith(task)]


@lru_cache(maxsize=200)
def screen_of(step: Step, shrunk: int = 1) -> Image.Image:
    return screen_of(step).reduce(shrunk) if shrunk > 1 else _grey(step.screenshot)


def _grey(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("L")


@cache
def _watched(path: str) -> list[tuple[str, list[Step]]]:
    folder, lessons = Folder(Path(path)), []
    for result in folder.results():
        if dossier := folder.dossier(result):
            steps = [
                Step(folder.place_of(result) / picture, from_fields(act.action))
                for act, picture in zip(dossier.actions, dossier.screenshots, strict=False)
                if picture
            ]
            lessons.append((str(dossier.goal_and_constraints["instruction"]), steps))
    return lessons
