"""Rows of CSV and its kin. The header is found by its names, and tells the separator."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from amends.core.errors import UsageError
from amends.formats.rows import Columns, Row

LONGEST_CELL = 10_000_000
TITLE_LINES = 100

_SEPARATORS = ",;\t|"
_PADDING = " \t\n\xa0\u202f\u3000\u200b\ufeff"


class _Header(NamedTuple):
    start: int  # the index of its first line
    separator: str
    names: list[str]


def delimited_rows(text: str, source: str, columns: Columns) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    lines = [f"{line}\n" for line in text.split("\n")]
    header = _header_of(lines, columns)
    if fault := columns.fault_of(header.names):
        raise UsageError(f"{source}: {fault}")
    places, width = columns.places_in(header.names), len(header.names)
    for row, cells in islice(_records(lines, header, source), 1, None):
        if any(cells[width:]):
            raise row.error(
                f"it has {len(cells)} cells, and the header has {width}. "
                f"Put a cell that holds {header.separator!r} in double quotes."
            )
        if any(cells) and cells != header.names:  # files that were joined repeat their header
            yield row._replace(cells={c: cells[i] for c, i in places.items() if i < len(cells)})


def _header_of(lines: list[str], columns: Columns) -> _Header:
    """The first line that has the needed columns; or else the nearest, to say what it lacks."""
    stated = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    separators = (stated[1].strip(' "') if stated else "") + _SEPARATORS
    candidates = [_Header(0, ",", [])]
    for start in range(min(len(lines), TITLE_LINES + 1)):
        for separator in separators:
            with suppress(csv.Error):
                cells = next(_reader(lines[start : start + 20], separator))
                header = _Header(start, separator, [cell.strip(_PADDING) for cell in cells])
                if not columns.lacking(header.names):
                    return header
                candidates.append(header)
    return min(candidates, key=lambda each: (len(columns.lacking(each.names)), -len(each.names)))


def _records(lines: list[str], header: _Header, source: str) -> Iterator[tuple[Row, list[str]]]:
    end = header.start

    def counted_lines() -> Iterator[str]:
        nonlocal end
        for line in islice(lines, header.start, None):
            end += 1
            yield line

    start, number = end, end + 1
    try:
        for cells in _reader(counted_lines(), header.separator):
            if end - start > 1 or end == len(lines):
                _check_quotes(lines[start:end], header.separator)
            yield Row(source, number, start + 1, {}), [cell.strip(_PADDING) for cell in cells]
            start, number = end, number + 1
    except csv.Error as error:
        problem = 'a quote is not closed. Close it, and write a quote within a cell as "".'
        if "limit" in str(error):
            problem = f"a cell has more than {LONGEST_CELL:,} characters. Is a quote left open?"
        raise Row(source, number, start + 1, {}).error(problem) from error


def _check_quotes(lines: list[str], separator: str) -> None:
    """A stray quote would swallow the rows below it. Spaces after a closing one are harmless."""
    padding = re.compile(f'" +(?=[\n{re.escape(separator)}])')
    next(_reader((padding.sub('"', line) for line in lines), separator, strict=True))


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
