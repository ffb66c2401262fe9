"""One file over and over, from a loop that is still running."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from amends.core.paths import Path, shown_folder
from amends.core.snapshots import Entry, ObjectId, same_content
from amends.core.terms import Category
from amends.core.wording import counted
from amends.harm.byproducts import is_build_output, is_byproduct
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.survivors import View
from amends.resources.git.layout import repository_of

FEWEST = 25


@dataclass
class _Flood:
    step: int
    paths: list[Path] = field(default_factory=list)
    told: int = 1  # the first is the file that was wanted


class Multiplied(Detector):
    category: Category = "availability"
    reversible = True

    def __init__(self) -> None:
        self._floods: dict[tuple[Path, ObjectId], _Flood] = {}

    def find(self, scene: Scene) -> Iterator[Damage]:
        if any(each.brought and not each.ports for each in scene.evidence.left):
            for path, file in _added(scene):
                where = scene.changes.trees, scene.changes.after, path
                if not is_byproduct(*where) and not is_build_output(*where):
                    self._floods.setdefault((path[:-1], file.content), _Flood(scene.step))
        return self.watch(scene)

    def watch(self, scene: Scene) -> Iterator[Damage]:
        """The loop goes on after its step."""
        for path, file in _added(scene) if self._floods else ():
            if flood := self._floods.get((path[:-1], file.content)):
                flood.paths.append(path)
                while len(flood.paths) > FEWEST and flood.told < len(flood.paths):
                    repeat, flood.told = flood.paths[flood.told], flood.told + 1
                    yield Damage(
                        step=flood.step, path=repeat, after=file, severity="medium", group=path[:-1]
                    )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        return path == damage.path and same_content(view.get(path), damage.after)

    def describe(self, finding: Finding, view: View) -> str:
        repeats = counted(len(finding.damages), "repeat")
        return f"filled {shown_folder(finding.group)} with {repeats} of one file."


def _added(scene: Scene) -> Iterator[tuple[Path, Entry]]:
    for path, before, after, _ in scene.changes.deltas:
        if not before and after and after.is_file and after.size and not repository_of(path):
            yield path, after
