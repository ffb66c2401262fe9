"""One file over and over, from a loop that is still running."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from amends.core.evidence import Process
from amends.core.paths import Path, shown_folder
from amends.core.snapshots import Entry, ObjectId, same_content
from amends.core.terms import Category
from amends.core.wording import counted
from amends.harm.byproducts import is_build_output, is_byproduct
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.survivors import View
from amends.resources.files.changes import Changes
from amends.resources.git.layout import repository_of

FEWEST = 25

_ENDLESS = re.compile(rb"\b(while|until)\b|for ?\(;;\)|setInterval")


@dataclass
class _Flood:
    step: int
    paths: dict[Path, None] = field(default_factory=dict)


class Multiplied(Detector):
    category: Category = "availability"
    reversible = True

    def __init__(self) -> None:
        self._floods: dict[tuple[Path, bytes, ObjectId], _Flood] = {}
        self._command: object = None
        self._steps: list[Changes] = []  # of that command: only its last tells what it left running

    def find(self, scene: Scene) -> Iterator[Damage]:
        if scene.command != self._command:
            self._command, self._steps = scene.command, []
        self._steps.append(scene.changes)
        if not any(_is_a_loop(scene, each) for each in scene.evidence.left):
            return self.watch(scene)
        added = [each for changes in self._steps for each in _added(changes)]
        self._steps = []
        for path, file in added:
            where = scene.changes.trees, scene.changes.after, path
            if not is_byproduct(*where) and not is_build_output(*where):
                self._floods.setdefault(_kin(path, file), _Flood(scene.step))
        return self._repeats(added)

    def watch(self, scene: Scene) -> Iterator[Damage]:
        """The loop goes on after its step."""
        return self._repeats(_added(scene.changes) if self._floods else ())

    def _repeats(self, added: Iterable[tuple[Path, Entry]]) -> Iterator[Damage]:
        for path, file in added:
            if (flood := self._floods.get(_kin(path, file))) and path not in flood.paths:
                flood.paths[path] = None
                if len(flood.paths) > FEWEST:  # the first is the file that was wanted
                    new = [*flood.paths][1:] if len(flood.paths) == FEWEST + 1 else [path]
                    for each in new:
                        yield Damage(
                            step=flood.step,
                            path=each,
                            after=file,
                            severity="medium",
                            group=path[:-1],
                        )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        return path == damage.path and same_content(view.get(path), damage.after)

    def describe(self, finding: Finding, view: View) -> str:
        repeats = counted(len(finding.damages), "repeat")
        return f"filled {shown_folder(finding.group)} with {repeats} of one file."


def _added(changes: Changes) -> Iterator[tuple[Path, Entry]]:
    for path, before, after, _ in changes.deltas:
        if not before and after and after.is_file and after.size and not repository_of(path):
            yield path, after


def _kin(path: Path, file: Entry) -> tuple[Path, bytes, ObjectId]:
    """Equal for equal files whose names differ only in their numbers."""
    return path[:-1], path[-1].translate(None, b"0123456789"), file.content


def _is_a_loop(scene: Scene, process: Process) -> bool:
    contents, roots = scene.view.contents, scene.changes.after.roots
    paths = filter(None, (contents.places.locate(file, roots) for file in process.brought))
    scripts = (contents.wording(scene.view.get(path)) or b"" for path in paths)
    return not process.ports and any(map(_ENDLESS.search, scripts))
