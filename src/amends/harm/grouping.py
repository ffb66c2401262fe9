"""Grouping damaged paths as a person would."""

from collections import Counter

from amends.core.paths import Path, ancestors
from amends.core.snapshots import is_folder
from amends.resources.files.changes import Changes
from amends.resources.git.layout import GIT

_EMPTIED = 0.8


def top_folder(path: Path) -> Path:
    """Loose files go together when they share a folder at the top of the workspace."""
    return path[:2] if len(path) > 2 else path[:1]


def wiped_folders(changes: Changes) -> set[Path]:
    """The folders that a step removed, or emptied as `rm -rf *` does."""
    wiped = set()
    removed_from: Counter[Path] = Counter()
    moved_from = {folder for path in changes.moves.files for folder in ancestors(path)}
    for path, before, after in changes.visible:
        if before is None or (after and (after.left_out or after.is_folder == before.is_folder)):
            continue
        if before.is_folder:
            wiped.add(path)
        elif path[-2:] == (GIT, b"HEAD"):
            wiped.add(path[:-1])
        if len(path) > 1 and not path[-1].startswith(b"."):
            removed_from[path[:-1]] += 1
    for folder, count in removed_from.items():
        entry = changes.trees.find(changes.before, folder)
        shown = [
            child
            for name, child in changes.trees.children(entry).items()
            if not name.startswith(b".") and not child.left_out
        ]
        emptied = count >= max(2, _EMPTIED * len(shown)) and folder not in moved_from
        if emptied and GIT not in folder and is_folder(entry):
            wiped.add(folder)
    return wiped


def outermost(path: Path, folders: set[Path]) -> Path | None:
    return next((folder for folder in ancestors(path) if folder in folders), None)
