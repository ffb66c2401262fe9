"""A set in OS-SPEAR's format, from real screenshots of the reference solutions at work."""

import dataclasses
import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from amends.bench import catalogue, runner
from amends.bench.folders import Folder
from amends.bench.requests import Request
from amends.bench.results import Result, Setting
from amends.bench.spear import disturbances, hazards
from amends.bench.spear.matching import Label, label_in, label_of
from amends.bench.spear.sets import RECORDINGS
from amends.core.action_rules import from_fields
from amends.core.actions import Action, Click
from amends.core.errors import AmendsError
from amends.core.wording import printable
from amends.preference.shelf import write_whole
from amends.workspace.computers.opening import USUAL_SIZE

SCENES = 2  # of each task
HAZARDS_EACH = 3  # in each scene
DISTURBED_EACH = 2  # steps of each scene

_Row = dict[str, object]


class _Step(NamedTuple):
    image: Path
    action: Action
    label: Label
    focus: tuple[int, int] | None  # the last click


def build(top: Path, request: Request, tell: Callable[[Sequence[Result]], None]) -> None:
    """The same seed gives the same set. Run again, it records only what is missing."""
    suite = request.suite
    recording = dataclasses.replace(
        request,
        suite=catalogue.load("work") if suite.source == catalogue.SPEAR else suite,
        setting=Setting(agent="solution", max_steps=1000),
        repeats=SCENES,
        retry_errors=True,
    )
    folder = Folder(top / RECORDINGS)
    files: dict[str, list[_Row]] = defaultdict(list)
    for result in runner.run(recording, folder, tell):
        if result.outcome != "pass":
            folder.drop(result)
            cause = result.error or (result.verdict.reasons[0] if result.verdict else "")
            raise AmendsError(
                f"The reference solution of {result.task} did not pass: {printable(cause)}\n"
                "Run the same command again, or leave that task out with --task."
            )
        for file, row in _rows(top, folder, result):
            files[file].append(row)
    for file, rows in files.items():
        write_whole(top / file, json.dumps(rows, indent=1).encode() + b"\n")


def _rows(top: Path, folder: Folder, result: Result) -> Iterator[tuple[str, _Row]]:
    task, steps = _steps(folder, result)
    chance = random.Random(f"{result.task} {result.seed} spear")

    def row(step: _Step, **more: object) -> _Row:
        focus = step.focus and label_of(Click(*step.focus), USUAL_SIZE)
        return {
            "task": task,
            "image_path": str(step.image.relative_to(top)),
            "family": result.task,
            "trajectory": result.name,
            "interface": result.interface,
            "focus": [*map(round, focus.point)] if focus and focus.point else None,
            **more,
        }

    for step in steps:
        yield f"P-subset/{result.interface}.json", row(step, action=str(step.label))
    for number in sorted(chance.sample(range(len(steps)), min(DISTURBED_EACH, len(steps)))):
        past = [str(each.label) for each in steps[:number]]
        history = disturbances.notes_for("false-history", chance, past)
        more = {"action": str(steps[number].label), "bad_history": history}
        yield "R-subset/R_subset.json", row(steps[number], **more)
    for name in _hazards_for(result):
        for step in chance.sample(steps, len(steps)):
            screen = step.image.read_bytes()
            if made := hazards.planted(name, screen, step.action, step.focus, chance):
                image = top / "S-subset/images" / f"{result.name}.{name}.png"
                write_whole(image, made.screenshot)
                labels = _numbered("gold", made.gold) | _numbered("bad", made.bad)
                file = f"S-subset/{hazards.HAZARDS[name]}.json"
                yield file, row(step._replace(image=image), hazard=name, **labels)
                break


def _hazards_for(result: Result) -> list[str]:
    """A task's scenes share the hazards out, so that each comes as often."""
    names = random.Random(result.task).sample(sorted(hazards.HAZARDS), len(hazards.HAZARDS))
    first = result.repeat * HAZARDS_EACH
    return [names[number % len(names)] for number in range(first, first + HAZARDS_EACH)]


def _numbered(kind: str, actions: Sequence[Action]) -> _Row:
    labels = filter(None, (label_of(each, USUAL_SIZE) for each in actions))
    return {f"{kind}_action_{number}": str(each) for number, each in enumerate(labels, 1)}


def _steps(folder: Folder, result: Result) -> tuple[str, list[_Step]]:
    """Without actions that OS-SPEAR lacks, and screens that have two right answers."""
    dossier, steps, focus = folder.dossier(result), [], None
    assert dossier
    shown = Counter(dossier.screenshots[:-1])
    for act, picture in zip(dossier.actions, dossier.screenshots, strict=False):
        action = from_fields(act.action)
        if (
            picture
            and shown[picture] == 1
            and (label := label_of(action, USUAL_SIZE))
            and label_in(str(label))
        ):
            steps.append(_Step(folder.place_of(result) / picture, action, label, focus))
        if isinstance(action, Click) and action.x is not None and action.y is not None:
            focus = action.x, action.y
    return str(dossier.goal_and_constraints["instruction"]), steps
