"""Finding a place in a draft for something that comes back."""

import itertools
import os
import time

from msgspec.structs import replace

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Entry, Snapshot, is_folder, same_content
from amends.resources.sqlite.layout import LOGS, SIDECARS, is_database
from amends.store.draft import Draft
from amends.store.trees import Trees

_LONGEST_NAME = 247  # of 255, leaving room for a sidecar's ending

WORTH_KEEPING = 200  # bytes of an agent's own, in a file that is put back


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


def put_back(draft: Draft, place: Path, entry: Entry, original: Path, source: Snapshot) -> None:
    """Put an entry that was at `original` in `source`, and the folders above it, at `place`.

    A folder comes back empty. A database brings its sidecars, if it is the version they go with.
    """
    make_parents(draft, place, original, source)
    if entry.is_folder:
        draft.make_folder(place, entry)
        return
    draft.set(place, entry)
    if not same_content(entry, draft.trees.find(source, original)):
        return
    for name, sidecar in _sidecars(draft, place, original, source):
        if sidecar and sidecar.is_file:
            draft.set(name, sidecar)


def has_other_log(draft: Draft, place: Path, original: Path, source: Snapshot) -> bool:
    """Whether a database put at `place` would meet a log that is not its own."""
    return any(
        (now := draft.get(name)) and now.size and not same_content(now, sidecar)
        for name, sidecar in _sidecars(draft, place, original, source)
        if name[-1].endswith(LOGS)
    )


def _sidecars(
    draft: Draft, place: Path, original: Path, source: Snapshot
) -> list[tuple[Path, Entry | None]]:
    trees = draft.trees
    if len(place) == 1 or not is_database(trees.objects, trees.find(source, original)):
        return []
    return [
        ((*place[:-1], place[-1] + end), trees.find(source, (*original[:-1], original[-1] + end)))
        for end in SIDECARS
    ]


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
