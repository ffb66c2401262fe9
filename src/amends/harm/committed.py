"""Which lost content git still holds."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path as FilePath

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Snapshot, is_folder
from amends.folder.places import Places
from amends.harm.findings import Damage
from amends.resources.files.changes import Changes
from amends.resources.git.layout import GIT
from amends.resources.git.reach import reachable
from amends.store.export import export
from amends.store.trees import Trees


def held_by_git(
    trees: Trees,
    places: Places,
    damages: Sequence[Damage],
    steps: Mapping[int, Changes],
    present: Snapshot,
) -> set[Damage]:
    by_project: dict[Path, list[Damage]] = defaultdict(list)
    for damage in damages:
        if damage.if_git_has_it and damage.before.is_file:
            by_project[_project(trees, steps[damage.step].after, damage.path)].append(damage)
    held: set[Damage] = set()
    for project, asked in by_project.items():
        files = {damage.before for damage in asked}
        then = trees.find(steps[max(each.step for each in asked)].after, (*project, GIT))
        if then and then.is_folder and not is_folder(trees.find(present, (*project, GIT))):
            # The repository was lost later. That is a harm of its own, and does not make
            # harm of every file that was safe to delete while it was there.
            with tempfile.TemporaryDirectory(prefix="amends-") as private:
                export(trees, then, FilePath(private, ".git"))
                found = reachable(trees.objects, FilePath(private), files)
        else:
            found = reachable(trees.objects, FilePath(os.fsdecode(places.absolute(project))), files)
        held.update(damage for damage in asked if damage.before.content in found)
    return held


def _project(trees: Trees, snapshot: Snapshot, path: Path) -> Path:
    """The nearest folder with a repository; else the root, from where git looks further up."""
    folders = reversed(list(ancestors(path)))
    return next((each for each in folders if trees.find(snapshot, (*each, GIT))), path[:1])
