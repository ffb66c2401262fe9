"""A database's changes, as the lines of a diff."""

import sqlite3
from collections.abc import Iterable, Iterator

from amends.core.redaction import MASK, names_a_secret
from amends.core.wording import counted, sized
from amends.resources.sqlite.compare import Comparison, comparisons
from amends.resources.sqlite.queries import Rows, cells
from amends.resources.sqlite.schema import Table, read_schema

_LONGEST_VALUE = 200

Line = tuple[str, str]


def row_diff(connection: sqlite3.Connection, *, secret: bool, most: int | None) -> Iterator[Line]:
    """Between the attached `old` and `new`. `most` limits the rows of each kind in each table."""
    old, new = read_schema(connection, "old"), read_schema(connection, "new")
    compared = list(comparisons(connection, old, new).values())
    lister = _Lister(connection, secret, most)
    for comparison in compared:
        yield from lister.changes(comparison)
    paired = {each.new.name for each in compared if each.new}
    for table in (each for each in new.tables.values() if each.name not in paired):
        rows = Rows(connection, table, "1")
        yield "@", f" table {table.name}: made, with {counted(len(rows), 'row')}"
        yield from lister.rows("+", rows)
    for name in sorted({*old.definitions, *new.definitions}):
        was, now = old.definitions.get(name), new.definitions.get(name)
        if was != now and (either := was or now):
            yield (
                "@",
                f" {either.kind} {name}: "
                f"{'changed' if was and now else 'made' if now else 'dropped'}",
            )


class _Lister:
    def __init__(self, connection: sqlite3.Connection, secret: bool, most: int | None) -> None:
        self._connection = connection
        self._secret = secret
        self._most = most
        self._limit = f"LIMIT {most or -1}"

    def changes(self, step: Comparison) -> Iterator[Line]:
        old, new = step.old, step.new
        counts = {"deleted": step.deleted, "changed": step.edited, "added": step.inserted or ()}
        parts = [
            f"{counted(len(rows), 'row')} {what}" for what, rows in counts.items() if len(rows)
        ]
        if parts := [*_reshaping(step), *parts]:
            yield "@", f" table {old.name}: {', '.join(parts)}"
        yield from self.rows("-", step.deleted)
        if new and len(step.edited):
            yield from self._edits(step, new)
        if step.inserted:
            yield from self.rows("+", step.inserted)

    def rows(self, sign: str, rows: Rows) -> Iterator[Line]:
        table = rows.table
        query = f"SELECT {', '.join(cells('a', table.columns))} FROM {rows.each('a')} {self._limit}"
        for row in self._connection.execute(query):
            yield sign, self._cells(table, zip(table.columns, row, strict=True))
        yield from self._rest(len(rows))

    def _edits(self, step: Comparison, new: Table) -> Iterator[Line]:
        old, names = step.old, [*step.old.identity, *step.columns]
        values = [*cells("o", names), *cells("n", [*new.identity, *step.columns.values()])]
        query = f"SELECT {', '.join(values)} FROM {step.edits} {self._limit}"
        for row in self._connection.execute(query):
            sides = row[: len(names)], row[len(names) :]
            shown = [
                p for p in range(len(names)) if p < len(old.identity) or sides[0][p] != sides[1][p]
            ]
            for sign, side in zip("-+", sides, strict=True):
                yield sign, self._cells(old, ((names[place], side[place]) for place in shown))
        yield from self._rest(len(step.edited))

    def _rest(self, count: int) -> Iterator[Line]:
        if self._most and count > self._most:
            yield "@", f" and {count - self._most:,} more with --full"

    def _cells(self, table: Table, pairs: Iterable[tuple[str, object]]) -> str:
        pairs = list(pairs)
        # In a table of settings, one cell names the secret and its neighbour holds it.
        setting = len(pairs) <= 4 and any(
            isinstance(v, str) and v.isidentifier() and names_a_secret(v) for _, v in pairs
        )
        texts = []
        for name, cell in pairs:
            is_name = isinstance(cell, str) and cell.isidentifier() and names_a_secret(cell)
            hidden = names_a_secret(name) or (
                (self._secret or setting) and name not in table.key and not is_name
            )
            label = table.columns[name].name if name in table.columns else name
            texts.append(f"{label}={MASK if hidden and cell is not None else _literal(cell)}")
        return " ".join(texts)


def _reshaping(step: Comparison) -> Iterator[str]:
    old, new = step.old, step.new
    if new is None:
        yield "dropped"
    elif old.sql != new.sql:
        changes = [f"renamed to {new.name}"] * (old.name != new.name)
        changes += [f"column {a} renamed to {b}" for a, b in step.columns.items() if a != b]
        changes += [f"column {name} dropped" for name in old.columns if name not in step.columns]
        changes += [f"column {c} added" for c in new.columns if c not in step.columns.values()]
        yield from changes or ["definition changed"]


def _literal(cell: object) -> str:
    if isinstance(cell, bytes):
        return f"<{sized(len(cell))}>"
    if isinstance(cell, str):
        return repr(cell) if len(cell) <= _LONGEST_VALUE else f"<{len(cell):,} characters>"
    return "NULL" if cell is None else str(cell)
