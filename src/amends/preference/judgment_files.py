"""Files of judgments. Any table is read; only JSON Lines is added to, and never rewritten."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from amends.core.errors import UsageError
from amends.core.wording import printable, sized
from amends.formats.json_rows import begins_as, is_cut_short, json_rows
from amends.formats.rows import Row
from amends.formats.tables import LARGEST, read_table
from amends.preference import shelf
from amends.preference.judgment_rows import (
    COLUMNS,
    DUEL_COLUMNS,
    check_format,
    judgments_in,
    kind_in,
    name_in,
    winners_in,
)
from amends.preference.judgment_rows import row_of as row_of
from amends.preference.ratings import Comparison
from amends.preference.records import Judgment

_BEGINNING = '{"format": '  # of each line that is appended
_SHEETS = {".csv", ".tsv", ".xlsx", ".xls", ".ods"}
_OUTCOMES = {"a": 1.0, "b": 0.0, "tie": 0.5}


def read_judgments(path: Path) -> list[Judgment]:
    return list(judgments_in(list(read_table(path, COLUMNS, _BEGINNING))))


class Compared(NamedTuple):
    comparisons: list[Comparison]
    raters: Counter[str]  # how many are by each kind


def read_comparisons(path: Path) -> Compared:
    """Only the sides and the winner, so the other columns may hold anything."""
    rows = list(read_table(path, DUEL_COLUMNS, _BEGINNING))
    comparisons = [
        Comparison(name_in(row, "a"), name_in(row, "b"), _OUTCOMES[winner])
        for row, winner in zip(rows, winners_in(rows), strict=True)
    ]
    return Compared(comparisons, Counter(map(kind_in, rows)))


def append_judgments(path: Path, judgments: Sequence[Judgment]) -> None:
    """They are on the disk when it returns. With none, it only tries whether it could add any."""
    shown = printable(str(path))
    if path.suffix.lower() in _SHEETS:
        raise UsageError(f"Judgments are kept as JSON Lines. Give a .jsonl file, and not {shown}.")
    rows = [row_of(each) for each in judgments]
    # One row that could not be read back would block all the others.
    list(judgments_in([Row("The new judgments", n, n, row) for n, row in enumerate(rows, 1)]))
    with shelf.appending(path) as descriptor:
        _check_beginning(descriptor, shown)
        data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
        if os.fstat(descriptor).st_size + len(data) >= LARGEST:
            raise UsageError(
                f"{shown} would pass {sized(LARGEST)}, and be unreadable. Give another."
            )
        shelf.append_lines(descriptor, data)


def _check_beginning(descriptor: int, shown: str) -> None:
    refusal = UsageError(
        f"{shown} does not hold judgments as JSON Lines, so nothing was added. Give another file."
    )
    with open(descriptor, encoding="utf-8-sig", errors="replace", closefd=False) as file:
        for number, read in enumerate(iter(lambda: file.readline(LARGEST), ""), 1):
            line = read.strip(" \t\n\0")
            if read.isspace() or (begins_as(line, _BEGINNING) and is_cut_short(line)):
                continue
            if line[:1] != "{" or is_cut_short(line):
                raise refusal
            try:
                (row,) = json_rows(line, shown, DUEL_COLUMNS, "")
            except UsageError as error:
                raise refusal from error
            return check_format(row._replace(number=number, line=number))
    return None
