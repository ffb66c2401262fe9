"""Reading and writing a database that some process has open, through SQLite itself."""

import sqlite3
from contextlib import closing
from pathlib import Path

_PATIENCE = 2.0


class DatabaseBusyError(Exception):
    """SQLite could not read or write the database: it is locked, corrupt or encrypted."""


def copy_out(live: Path, copy: Path) -> None:
    """Write a consistent private copy, with whatever the write-ahead log has committed."""
    copy.unlink(missing_ok=True)
    _copy(f"{live.as_uri()}?mode=ro", f"{copy.as_uri()}?mode=rwc")


def copy_in(copy: Path, live: Path) -> None:
    """Replace all content in one transaction, so that open connections stay right."""
    _copy(f"{copy.as_uri()}?mode=rw", f"{live.as_uri()}?mode=rw")


def _copy(source_uri: str, target_uri: str) -> None:
    def give_up_if_locked(status: int, _remaining: int, _total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # or Python retries for ever
            raise DatabaseBusyError("database is locked")

    try:
        with (
            closing(sqlite3.connect(source_uri, uri=True, timeout=_PATIENCE)) as source,
            closing(sqlite3.connect(target_uri, uri=True, timeout=_PATIENCE)) as target,
        ):
            source.backup(target, progress=give_up_if_locked)
    except sqlite3.Error as error:
        raise DatabaseBusyError(str(error)) from error
