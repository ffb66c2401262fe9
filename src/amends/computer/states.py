"""Whether a computer's files are as they were, apart from what only the clock decides."""

import re

from amends.core.paths import Path
from amends.core.snapshots import Entry, Snapshot
from amends.resources.git.refreshing import is_refreshed
from amends.store.trees import Trees

DELETION_DATE = re.compile(rb"^DeletionDate=.*", re.M)
_LARGEST_NOTE = 65536


def differing(trees: Trees, one: Snapshot, other: Snapshot) -> list[Path]:
    return [
        each.path
        for each in trees.diff(one, other)
        if each.visible and not _is_same(trees, each.path, each.before, each.after)
    ]


def _is_same(trees: Trees, path: Path, one: Entry | None, other: Entry | None) -> bool:
    if not (one and other) or (one.kind, one.access) != (other.kind, other.access):
        return False
    if one.content == other.content or not (one.is_file and other.is_file):
        return one.content == other.content
    read = trees.objects.get
    if path[-1].endswith(b".trashinfo") and max(one.size, other.size) <= _LARGEST_NOTE:
        return len({DELETION_DATE.sub(b"", read(each.content)) for each in (one, other)}) == 1
    return is_refreshed(trees.objects, path, one, other)
