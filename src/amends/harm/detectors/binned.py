"""Files that were moved to a desktop's Trash, which gets emptied."""

from collections.abc import Iterator
from dataclasses import dataclass

from amends.core.paths import Path, shown_together
from amends.core.terms import Category
from amends.harm.byproducts import is_build_output, is_byproduct
from amends.harm.findings import Damage, Detector, Finding, Scene, Touched
from amends.harm.grouping import top_folder
from amends.harm.survivors import View


@dataclass(eq=False, kw_only=True)
class Discarded(Damage):
    origin: Path


class Binned(Detector):
    category: Category = "integrity"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        for path, before, after, source in scene.changes.deltas:
            if not (source and before and item_of(path)) or item_of(source):
                continue
            where = scene.changes.trees, scene.changes.before, source
            is_minor = is_byproduct(*where) or is_build_output(*where)
            yield Discarded(
                step=scene.step,
                path=path,
                before=before,
                after=after,
                severity=scene.weighed(source, "low" if is_minor else "medium"),
                group=top_folder(source),
                origin=source,
            )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        return bool(item_of(path) and view.get(path))

    def may_have_changed(self, damage: Damage, path: Path, touched: Touched) -> bool:
        return path in touched.paths

    def describe(self, finding: Finding, view: View) -> str:
        origins = [each.origin for each in finding.damages_as(Discarded)]
        return f"moved {shown_together(origins)} to the Trash, which gets emptied."


def item_of(path: Path) -> Path | None:
    """The file or folder that was thrown away, if the path is that or lies in it."""
    for index, name in enumerate(path[:-1]):
        is_own = name == b"Trash" and path[:index][-1:] == (b"share",)
        if (is_own or name.startswith(b".Trash-")) and path[index + 1] == b"files":
            return path[: index + 3] if len(path) > index + 2 else None
        if name == b".Trash" and index == 1 and b"cur" not in path and b"new" not in path:
            return path[: index + 2]  # macOS's, and not a mailbox
    return None
