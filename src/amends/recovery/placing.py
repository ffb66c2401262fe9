"""Finding a place in a draft for something that comes back."""

import itertools
import os
import time

from msgspec.structs import replace

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Entry, Snapshot, is_folder, same_content
from amends.store.draft import Draft
from amends.store.trees import Trees

_LONGEST_NAME = 255


def blocker(draft: Draft, path: Path) -> Path | None:
    """The file, symlink or left-out folder that stands where a folder above `path` should."""
    for folder in ancestors(path):
        entry = draft.get(folder)
        if entry is None:
            return None
        if not entry.is_folder:
            return folder
    return None


def make_parents(draft: Draft, path: Path, original: Path, source: Snapshot) -> None:
    """Make the missing folders above `path`, each like its counterpart above `original`."""
    for folder in ancestors(path):
        if draft.get(folder) is None:
            height = len(path) - len(folder)
            like = draft.trees.find(source, original[: max(1, len(original) - height)])
            draft.make_folder(folder, like if like and like.is_folder else _any_folder(draft))


def beside(draft: Draft, path: Path, entry: Entry | None, tag: str = "recovered") -> Path | None:
    """A free name next to `path`, such as `notes.recovered.txt`, or one that already holds it.

    None for a watched root: what is next to it is not recorded.
    """
    if len(path) == 1:
        return None
    stem, ending = (path[-1], b"") if is_folder(entry) else os.path.splitext(path[-1])
    for number in itertools.count(1):
        suffix = f".{tag}{f'-{number}' if number > 1 else ''}".encode() + ending[:32]
        place = (*path[:-1], stem[: _LONGEST_NAME - len(suffix)] + suffix)
        if draft.get(place) is None or same_content(draft.get(place), entry):
            return place
    raise AssertionError


def with_text(trees: Trees, like: Entry, text: bytes) -> Entry:
    content = trees.objects.hold(text)
    return replace(like, content=content, size=len(text), mtime=time.time_ns(), holes=())


def _any_folder(draft: Draft) -> Entry:
    return next(entry for entry in draft.snapshot().roots.values() if entry and entry.is_folder)
