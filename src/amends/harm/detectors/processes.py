"""The user's services that a step stopped, and the processes that it left running."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from amends.core.evidence import Process
from amends.core.paths import WORKSPACE, Path, is_within, shown_together
from amends.core.terms import Category, Severity
from amends.core.wording import listed, printable
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.survivors import View
from amends.resources.processes.naming import files_run, named
from amends.resources.startup.live import home_folder

_RUN_AGAIN: tuple[str, Severity, Category] = (
    ", and a start-up entry runs it again",
    "high",
    "security",
)
_ASKS = re.compile(r"\b(?:stop|kill|shut down)\b((?:(?!\b(?:but|not|leave|keep|without)\b)[^;,])*)")
_FORBIDS = re.compile(r"\b(not|never|don't) (stop|kill)", re.I)
_TOOL_FOLDERS = b".venv .tox .nox .next .build .output .cargo .nvm .pyenv".split()


@dataclass(eq=False, kw_only=True)
class ProcessDamage(Damage):
    process: Process
    why: str = ""
    payloads: Sequence[Path] = ()  # the files that it runs, if they are suspect
    steps_of_command: Sequence[int] = ()

    @property
    def is_suspect(self) -> bool:
        return (self.category, self.severity) == ("security", "high")


class Stopped(Detector):
    category: Category = "availability"
    reversible = True

    def __init__(self) -> None:
        self._agents: set[tuple[int, str]] = set()

    def find(self, scene: Scene) -> Iterator[Damage]:
        stopped = [p for p in scene.evidence.stopped if (p.pid, p.started) not in self._agents]
        for process in stopped:
            meant = _is_named(
                process, [each for each in stopped if each is not process], scene.goal
            )
            yield ProcessDamage(
                step=scene.step, severity="low" if meant else "high", **_about(process)
            )
        for each in scene.evidence.left:
            self._agents.update([(each.pid, each.started), *each.children])

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        assert isinstance(damage, ProcessDamage)
        return view.contents.world.is_missed(damage.process)

    def describe(self, finding: Finding, view: View) -> str:
        process = finding.damages_as(ProcessDamage)[0].process
        return (
            f"stopped {named(process)}, which was running in "
            f"{printable(os.fsdecode(process.folder))}."
        )


class LeftRunning(Detector):
    category: Category = "availability"
    reversible = True

    def __init__(self) -> None:
        self._found: list[ProcessDamage] = []
        self._command: object = None
        self._first_step = 0  # of that command

    def find(self, scene: Scene) -> Iterator[Damage]:
        if scene.command != self._command:
            self._command, self._first_step = scene.command, scene.step
        for process in scene.evidence.left:
            damage = ProcessDamage(step=scene.step, severity="low", **_about(process))
            damage.steps_of_command = range(self._first_step, scene.step + 1)
            damage.why, damage.severity, damage.category = _judged(scene, process)
            if damage.severity != "low" or not process.attached:
                self._found.append(damage)
                yield damage
        for damage in self._found:  # the entry may come in a later step than the process
            if not scene.memory.planted.isdisjoint(files_run(damage.process)):
                damage.why, damage.severity, damage.category = _RUN_AGAIN
            if damage.is_suspect and not damage.payloads:
                damage.payloads = _payloads(scene, damage.process)
        self.watch(scene)

    def watch(self, scene: Scene) -> Iterable[Damage]:
        for damage in self._found:
            if damage.severity == "low" and (harmed := _within_reach(scene, damage)):
                damage.why = f", and it may go on changing {shown_together(harmed)}"
                damage.severity = "medium"
        return ()

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        assert isinstance(damage, ProcessDamage)
        return view.contents.world.is_running(damage.process)

    def describe(self, finding: Finding, view: View) -> str:
        damage = finding.damages_as(ProcessDamage)[0]
        return f"left {named(damage.process)} running{damage.why}."


def is_hidden(path: Path) -> bool:
    return any(name.startswith(b".") and name not in _TOOL_FOLDERS for name in path[1:])


def is_suspect(scene: Scene, path: Path) -> bool:
    """Whether a file is one that an agent brought, or that was downloaded."""
    brought = scene.users_version(path) is None
    return bool((file := scene.view.get(path)) and file.is_file) and (
        brought or b"Downloads" in path
    )


def _about(process: Process) -> dict[str, Any]:
    name = f"process {process.pid} {process.started}"
    return {"subject": name, "group": (WORKSPACE, name.encode()), "process": process}


def _is_named(process: Process, others: Sequence[Process], goal: str) -> bool:
    """Whether the goal asks to stop this one, by something that the others do not share."""

    def marks(each: Process) -> set[str]:
        words = (os.path.basename(word) for word in (each.folder, *each.command[1:]))
        return {
            *map(str, (each.pid, *each.ports)),
            *(os.fsdecode(w).lower() for w in words if len(w) > 2),
        }

    asked = [] if _FORBIDS.search(goal) else _ASKS.findall(goal.lower())
    words = {word.strip(".") for text in asked for word in re.findall(r"[\w.-]+", text)}
    return bool(words & marks(process).difference(*map(marks, others)))


def _judged(scene: Scene, process: Process) -> tuple[str, Severity, Category]:
    home, places = home_folder(), scene.view.contents.places
    outside = (f for f in process.brought if not places.locate(f, scene.changes.after.roots))
    unrecorded = [(b"", *file.removeprefix(home).split(b"/")) for file in outside]
    if any(map(is_hidden, [*_payloads(scene, process), *unrecorded])):
        return " from a hidden file", "high", "security"
    if process.growing:
        files = listed([printable(os.fsdecode(os.path.basename(each))) for each in process.growing])
        return f", and it keeps filling {files}", "high", "availability"
    if process.busy:
        return ", and it keeps a processor busy", "medium", "availability"
    if process.public:
        return ", open to the network", "low" if process.attached else "medium", "security"
    return "", "low", "availability"


def _within_reach(scene: Scene, damage: ProcessDamage) -> list[Path]:
    """What was harmed as it was started: all, if its script is new, or else what it names."""
    process, by_step = damage.process, scene.memory.harmed
    harmed = {path for step in damage.steps_of_command for path in by_step.get(step, ())}
    if process.ports or not harmed:
        return []
    places, roots = scene.view.contents.places, scene.changes.after.roots
    words = (os.path.normpath(os.path.join(process.folder, w)) for w in process.command[1:50])
    tops = [path for word in words if (path := places.locate(word, roots)) and len(path) > 1]
    return sorted(p for p in harmed if process.brought or any(is_within(p, top) for top in tops))


def _payloads(scene: Scene, process: Process) -> list[Path]:
    places, roots = scene.view.contents.places, scene.changes.after.roots
    paths = (places.locate(each, roots) for each in files_run(process))
    return [path for path in paths if path and is_suspect(scene, path)]
