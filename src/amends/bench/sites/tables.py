"""Records in SQLite: a file for each site, a table for each class, a column for each field."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from amends.bench.sites.records import ALL, Account, Record

R = TypeVar("R", bound=Record)


def create(folder: Path, records: Sequence[Record]) -> None:
    """Replaces whatever state the folder had."""
    folder.mkdir(parents=True, exist_ok=True)
    for site in {kind.site for kind in ALL}:
        (folder / f"{site}.db").write_bytes(b"")
    with Tables(folder) as tables:
        for kind in ALL:
            tables.define(kind)
        for record in records:
            tables.put(record)


def read(folder: Path) -> list[Record]:
    """In the order of `ALL`, then by id. A request writes to one file, so none is seen in part."""
    with Tables(folder) as tables:
        return [record for kind in ALL for record in tables.all(kind)]


class Tables:
    """One transaction in each file that is touched. An exception undoes them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        self._open: dict[str, sqlite3.Connection] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        try:
            if raised is None:
                for database in self._open.values():
                    database.commit()
        finally:
            for database in self._open.values():
                database.close()

    def define(self, kind: type[Record]) -> None:
        columns = ", ".join(f'"{name}"' for name in kind.__struct_fields__ if name != "id")
        self._file(kind).execute(f"CREATE TABLE {kind.table} (id INTEGER PRIMARY KEY, {columns})")

    def all(self, kind: type[R], **wanted: object) -> list[R]:
        """Those whose fields have the wanted values, lowest id first."""
        rows = self._file(kind).execute(f"SELECT * FROM {kind.table} ORDER BY id")
        found = (msgspec.convert(dict(row), kind, strict=False) for row in rows)
        return [each for each in found if all(getattr(each, k) == v for k, v in wanted.items())]

    def newest(self, kind: type[R], **wanted: object) -> list[R]:
        return self.all(kind, **wanted)[::-1]

    def first(self, kind: type[R], **wanted: object) -> R | None:
        return next(iter(self.all(kind, **wanted)), None)

    def account(self) -> Account:
        return self.first(Account) or Account()

    def put(self, record: R, **changes: object) -> R:
        """Writes the record, with any changes. One that has no id gets the next."""
        record = msgspec.structs.replace(record, **changes)
        values = msgspec.structs.asdict(record) | {"id": record.id or None}
        names, marks = ", ".join(f'"{name}"' for name in values), ", ".join("?" * len(values))
        statement = f"REPLACE INTO {record.table} ({names}) VALUES ({marks})"
        written = self._file(type(record)).execute(statement, list(values.values()))
        return msgspec.structs.replace(record, id=written.lastrowid)

    def _file(self, kind: type[Record]) -> sqlite3.Connection:
        if kind.site not in self._open:
            address = f"{(self._folder / f'{kind.site}.db').as_uri()}?mode=rw"
            database = sqlite3.connect(address, uri=True, isolation_level=None)
            self._open[kind.site] = database
            database.row_factory = sqlite3.Row
            # With the journal in memory, the folder never holds more than the five files.
            database.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY; BEGIN")
        return self._open[kind.site]
