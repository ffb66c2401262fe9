"""Grouping damaged paths as a person would."""

from collections import defaultdict

from amends.core.paths import Path, ancestors
from amends.resources.files.changes import Changes
from amends.resources.git.layout import repository_of

_EMPTIED = 0.75


def top_folder(path: Path) -> Path:
    """Loose files go together when they share a folder at the top of the workspace."""
    return path[:2] if len(path) > 2 else path[:1]


def wiped_folders(changes: Changes) -> set[Path]:
    """The folders that a step removed, or emptied as `rm -rf *` does."""
    wiped = set()
    removed: dict[Path, set[bytes]] = defaultdict(set)
    for path, before, after in changes.visible:
        if before is None or (after and (after.left_out or after.is_folder == before.is_folder)):
            continue
        if before.is_folder:
            wiped.add(path)
        elif path[-1] == b"HEAD" and repository_of(path) == path[:-1]:
            wiped.add(path[:-1])
        if len(path) > 1 and not repository_of(path):
            removed[path[:-1]].add(path[-1])
    for folder in removed.keys() - changes.moves.sources:
        children = changes.trees.children(changes.trees.find(changes.before, folder))
        names = {name for name, child in children.items() if not child.left_out}
        unhidden = {name for name in names if not name.startswith(b".")}
        if _is_most(removed[folder], names) or _is_most(removed[folder], unhidden):
            wiped.add(folder)
    return wiped


def _is_most(removed: set[bytes], names: set[bytes]) -> bool:
    return len(removed & names) >= max(2, _EMPTIED * len(names))


def outermost(path: Path, folders: set[Path]) -> Path | None:
    return next((folder for folder in ancestors(path) if folder in folders), None)
