"""The SQLite file behind a store: its schema, its version and its transactions."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from amends.core.errors import AmendsError, DamagedStoreError, NoRoomError

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"Amnd")
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA auto_vacuum = INCREMENTAL;
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE objects (id BLOB NOT NULL UNIQUE, encoding INTEGER NOT NULL, data BLOB NOT NULL);
CREATE TABLE steps (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE runs (id INTEGER PRIMARY KEY, open INTEGER NOT NULL, record BLOB NOT NULL);
CREATE TABLE state (key TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE stamps (folder BLOB PRIMARY KEY, tree BLOB NOT NULL, stamps BLOB NOT NULL);
COMMIT;
"""

T = TypeVar("T")


def encode(record: object) -> bytes:
    return msgspec.msgpack.encode(record)


def decode(data: bytes, shape: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=shape)
    except (msgspec.DecodeError, TypeError, ValueError) as error:
        raise DamagedStoreError(f"a record cannot be read ({error})") from error


def create(path: Path) -> None:
    _install(path, lambda connection: connection.executescript(_SCHEMA))


def _install(path: Path, fill: Callable[[sqlite3.Connection], object]) -> None:
    """Build under another name, so that a store that exists is always a whole one."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(0o600)
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.execute("PRAGMA journal_mode = OFF")
            fill(connection)
    except sqlite3.Error as error:
        draft.unlink(missing_ok=True)
        raise _explained(error, path) from error
    sync(draft)
    draft.rename(path)
    for folder in path.parents[:3]:
        sync(folder)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Database:
    def __init__(self, path: Path, patience: float = 600) -> None:
        self.path = path
        self._patience = patience
        self.keeps_readers_out = False  # of a transaction, so that they wait for its end
        self._connect()

    def _connect(self) -> None:
        try:
            self._connection = sqlite3.connect(
                f"{self.path.as_uri()}?mode=rw",
                uri=True,
                check_same_thread=False,  # a computer may be opened in one and used in another
                isolation_level=None,
                timeout=self._patience,
            )
        except sqlite3.Error as error:
            raise _explained(error, self.path) from error
        try:
            self._inode = self.path.stat().st_ino
            self._check_format()
            # A rollback journal, unlike a write-ahead log, lets a full disk be read.
            self.rows("PRAGMA journal_mode = TRUNCATE")
            self.rows("PRAGMA synchronous = FULL")
            self.rows("PRAGMA fullfsync = ON")
            self.rows("PRAGMA secure_delete = OFF")
            self.rows("PRAGMA cache_size = -32000")
        except BaseException:
            self.close()
            raise

    def _check_format(self) -> None:
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise _not_a_store(self.path, "it does not start as a store does")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise AmendsError(
                f"This history has format {found}, which a newer Amends wrote; this one reads "
                f"format {FORMAT}.\nUpgrade Amends. The history at {self.path} is untouched."
            )

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise _explained(error, self.path) from error

    def value(self, sql: str, values: Sequence[object] = ()) -> Any:
        rows = self.rows(sql, values)
        return rows[0][0] if rows else None

    def begin(self) -> None:
        """Start a transaction, unless one is open. Reads inside one are faster too."""
        if not self._connection.in_transaction:
            self.rows("BEGIN EXCLUSIVE" if self.keeps_readers_out else "BEGIN")

    def write(self, sql: str, values: Sequence[object] = ()) -> None:
        self.begin()
        self.rows(sql, values)

    def write_many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        self.begin()
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise _explained(error, self.path) from error

    def commit(self) -> None:
        if self._connection.in_transaction:
            self.rows("COMMIT")

    def rollback(self) -> None:
        if self._connection.in_transaction:
            self.rows("ROLLBACK")

    def get(self, key: str, shape: type[T]) -> T | None:
        data = self.value("SELECT record FROM state WHERE key = ?", [key])
        return None if data is None else decode(data, shape)

    def set(self, key: str, record: object) -> None:
        """Keep a named record; None removes it."""
        data = None if record is None else encode(record)
        if data == self.value("SELECT record FROM state WHERE key = ?", [key]):
            return
        if data is None:
            self.write("DELETE FROM state WHERE key = ?", [key])
        else:
            self.write("INSERT OR REPLACE INTO state VALUES (?, ?)", [key, data])

    def size(self) -> int:
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def unwritten(self) -> int:
        """How much the file will grow when the open transaction is committed."""
        return max(0, self.size() - self.path.stat().st_size)

    def shrink(self, pages: int) -> bool:
        """Give some free pages back to the disk. False once there are none."""
        self.commit()
        if not self.value("PRAGMA freelist_count"):
            if self.path.stat().st_size > self.size():
                os.truncate(self.path, self.size())  # a kill fell between a commit and this
            return False
        try:  # as a script, because `execute` runs this pragma for one page only
            self._connection.executescript(f"PRAGMA incremental_vacuum({pages})")
        except sqlite3.Error as error:
            raise _explained(error, self.path) from error
        return True

    def is_unlinked(self) -> bool:
        try:
            return self.path.stat().st_ino != self._inode
        except (FileNotFoundError, NotADirectoryError):
            return True

    def relink(self) -> None:
        """Write a deleted database back to its path, from the copy that is still open."""
        self.rollback()
        if self.path.exists():
            self.path.rename(self.path.with_suffix(f".displaced-{self.path.stat().st_ino}"))
        _install(self.path, self._connection.backup)
        self.reconnect()

    def reconnect(self) -> None:
        unlinked = self._connection
        try:
            self._connect()
        except BaseException:  # deleted again already, so the open copy is still the only one
            self._connection, self._inode = unlinked, -1
            raise
        unlinked.close()

    def close(self) -> None:
        self._connection.close()


def _explained(error: sqlite3.Error, path: Path) -> AmendsError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL or (code == sqlite3.SQLITE_CANTOPEN and _is_full(path)):
        return NoRoomError(
            f"The disk that holds the history ({path.parent}) is full. Nothing was lost.\n"
            "Free some space, or drop old history with: amends prune --keep-days 1"
        )
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
        return _not_a_store(path, str(error))
    if code == sqlite3.SQLITE_READONLY:
        return AmendsError(
            f"The history at {path} is read-only here. Nothing was changed.\n"
            "In an agent's sandbox, run the command outside it. Else check the file's permissions."
        )
    return AmendsError(
        f"The history at {path} cannot be used: {error}. Nothing was lost.\n"
        "Check that its disk has space and that you may read and write it."
    )


def _is_full(path: Path) -> bool:
    try:
        disk = os.statvfs(path.parent)
    except OSError:
        return False
    return not disk.f_bavail or (bool(disk.f_files) and not disk.f_favail)


def _not_a_store(path: Path, detail: str) -> DamagedStoreError:
    error = DamagedStoreError(f"{path}: {detail}")
    error.args = (
        f"The history is damaged ({error.detail}).\n"
        "Put back a backup of that file, or move its folder aside to start a new history.",
    )
    return error
