"""Recognising a database and the files that belong to it."""

from collections.abc import Container

MAGIC = b"SQLite format 3\0"
SIDECARS = (b"-wal", b"-shm", b"-journal")


def database_of(name: bytes, siblings: Container[bytes]) -> bytes | None:
    """The file that `name` would be a sidecar of."""
    if name.endswith(SIDECARS):
        database = name.rpartition(b"-")[0]
        if database in siblings:
            return database
    return None


def sidecars_of(name: bytes) -> list[bytes]:
    return [name + suffix for suffix in SIDECARS]
