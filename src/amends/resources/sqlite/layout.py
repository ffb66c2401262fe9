"""Recognising a database and the files that belong to it."""

from collections.abc import Container

from amends.core.paths import Path
from amends.core.snapshots import Entry, Snapshot
from amends.store.objects import Objects
from amends.store.trees import Trees

MAGIC = b"SQLite format 3\0"
DATABASE_ENDINGS = (b".db", b".sqlite", b".sqlite3")
LOGS = (b"-wal", b"-journal")
SIDECARS = (*LOGS, b"-shm")


def is_database(objects: Objects, entry: Entry | None) -> bool:
    if entry is None or not entry.is_file or not entry.size or entry.size % 512:
        return False
    return objects.start(entry.content).startswith(MAGIC)


def owner_of(trees: Trees, snapshot: Snapshot, path: Path) -> Path | None:
    """The database that `path` is a sidecar of."""
    if len(path) == 1 or not path[-1].endswith(SIDECARS):
        return None
    database = (*path[:-1], path[-1].rpartition(b"-")[0])
    return database if is_database(trees.objects, trees.find(snapshot, database)) else None


def database_of(name: bytes, siblings: Container[bytes]) -> bytes | None:
    """The file that `name` would be a sidecar of."""
    if name.endswith(SIDECARS):
        database = name.rpartition(b"-")[0]
        if database in siblings:
            return database
    return None


def sidecars_of(name: bytes) -> list[bytes]:
    return [name + suffix for suffix in SIDECARS]
