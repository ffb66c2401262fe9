"""Tables in text whose columns have come out of step, as when only some of them are sorted."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

Row = Sequence[str]

_FEWEST_MOVED = 3
_SEPARATORS = ",;\t"


class Slip(NamedTuple):
    """The cells that each row had and got, by the row's key and the cell's column."""

    header: Row
    key: int
    cells: dict[str, dict[int, tuple[str, str]]]

    @property
    def columns(self) -> list[str]:
        moved = {column for row in self.cells.values() for column in row}
        return [self.header[column] for column in sorted(moved)]


class _Table(NamedTuple):
    lines: list[str]  # with their endings
    rows: list[Row]  # one for each line
    separator: str


def slip_between(old: bytes, new: bytes) -> Slip | None:
    """Only where every column holds what it held, and the rows are no longer the same rows."""
    if len(old.translate(None, b'\r\n"')) != len(new.translate(None, b'\r\n"')):
        return None
    before, after = ([row for row in _read(each).rows if row] for each in (old, new))
    if (
        len(before) != len(after)
        or before[:1] != after[:1]
        or len({*map(len, before + after)}) != 1
    ):
        return None
    was, now = ([*zip(*each[1:], strict=True)] for each in (before, after))
    keys = [index for index, column in enumerate(was) if len(set(column)) == len(column)]
    if not keys or [*map(sorted, was)] != [*map(sorted, now)]:
        return None
    if not any(_is_sorted(new) and not _is_sorted(old) for old, new in zip(was, now, strict=True)):
        return None  # dealing values out anew, as in a rota, is work
    key = next((each for each in keys if not _counts(now[each])), keys[0])
    got = {row[key]: row for row in after[1:]}
    cells = {
        row[key]: moved
        for row in before[1:]
        for pairs in [enumerate(zip(row, got[row[key]], strict=True))]
        if (moved := {index: pair for index, pair in pairs if pair[0] != pair[1]})
    }
    # So is numbering the rows afresh, after sorting them whole.
    is_renumbered = all(_counts(now[index]) for moved in cells.values() for index in moved)
    return None if is_renumbered or len(cells) < _FEWEST_MOVED else Slip(before[0], key, cells)


def realigned(text: bytes, slip: Slip) -> bytes:
    """Each cell that is still as the slip left it gets its own value. Nothing else changes."""
    table = _read(text)
    if not table.rows or table.rows[0][: len(slip.header)] != slip.header:
        return text
    for number, row in enumerate(table.rows):
        moved = slip.cells.get(row[slip.key], {}) if number and len(row) >= len(slip.header) else {}
        right = [
            moved[i][0] if i in moved and moved[i][1] == cell else cell
            for i, cell in enumerate(row)
        ]
        if right != row:
            line, written = table.lines[number], io.StringIO()
            ending = line[len(line.rstrip("\r\n")) :]
            csv.writer(written, delimiter=table.separator, lineterminator=ending).writerow(right)
            table.lines[number] = written.getvalue()
    return "".join(table.lines).encode(errors="surrogateescape")


def _is_sorted(column: Row) -> bool:
    orders: list[Sequence[Any]] = [column, [cell.casefold() for cell in column]]
    with suppress(ValueError):
        orders.append([*map(float, column)])
    return any(sorted(each) in ([*each], [*each][::-1]) for each in orders)


def _counts(column: Row) -> bool:
    return list(column) in ([str(n + start) for n in range(len(column))] for start in (0, 1))


def _read(data: bytes) -> _Table:
    """Empty unless each row is one line."""
    lines = [line.decode(errors="surrogateescape") for line in data.splitlines(keepends=True)]
    separator = max(_SEPARATORS, key="".join(lines[:1]).count)
    with suppress(csv.Error):
        if len(rows := list(csv.reader(lines, delimiter=separator))) == len(lines):
            return _Table(lines, [*rows], separator)
    return _Table([], [], separator)
