import csv
import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest

from amends.core.errors import UsageError
from amends.formats import tables
from amends.formats.rows import Columns

COLUMNS = Columns(
    {"task_id": ["task"], "reward": [], "done": [], "note": []}, ["task_id", "reward"]
)
NOTE = 'says "no", twice;\nthen | stops'
MEANT = [("café", 4.0, True, NOTE), ("7", 0.5, False, "")]
OBJECTS = [
    {"Task": "café", "reward": 4, "done": True, "note": NOTE, "other": {"deep": [1]}},
    {"task_id": 7.0, "reward": "0,5", "done": "FALSE", "note": None},
]


def sheet(separator=",", end="\n", header=("task_id", "reward", "done", "note"), four="4", more=()):
    rows = [header, ("café", four, "TRUE", NOTE), ("7", "0.5", "false", "")]
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end).writerows(
        [*row, *more] for row in rows
    )
    return text.getvalue()


def rows_of(content):
    Path("table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(tables.read_table(Path("table"), COLUMNS))


def read(content):
    return [
        (row.word("task_id"), row.amount("reward"), row.flag("done"), row.text("note"))
        for row in rows_of(content)
    ]


SAVED = {
    "plain": sheet(),
    **{name: sheet().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "crlf": sheet(end="\r\n"),
    "cr": sheet().replace("\n", "\r"),
    "semicolons": sheet(";", four="4,0"),
    "tabs": sheet("\t", four="4.0"),
    "bars": sheet("|"),
    "stated separator": "sep=^\n" + sheet("^"),
    "titles": '[draft] Results, "first run;;;\nreward;;;\n\n' + sheet(";"),
    "blank rows": sheet().replace("\n7", "\n\n,,,\n  \n7") + ",,,\n\n",
    "header as typed": sheet(header=(" Task-ID ", "REWARD", "Done?", "Note")),
    "alias": sheet(header=("task", "reward", "done", "note")),
    "padding": sheet().replace(",", " , ", 6).replace('stops"', 'stops"  '),
    "empty columns": sheet(more=("", "")),
    "short last row": sheet().removesuffix(",\n"),
    "two files joined": sheet().replace("\n7", "\n\ufefftask_id,reward,done,note\n7"),
    "separate accents": sheet().replace("é", "e\u0301"),
    "json lines": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode("utf-16"),
    "json array": json.dumps(OBJECTS, indent=2),
    "json laid out": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_means_the_same_however_it_was_saved(form):
    assert read(SAVED[form]) == MEANT


def test_a_row_knows_where_a_spreadsheet_and_an_editor_show_it():
    places = [row.place for row in rows_of("Title\n\n" + sheet())]
    assert places == ["table, row 4", "table, row 5 (line 6)"]
    assert [row.line for row in rows_of(json.dumps(OBJECTS, indent=1))] == [2, 13]


def test_a_cell_may_be_longer_than_pythons_default():
    assert read(f"task,reward,note\na,1,{'x' * 200_000}")[0][3] == "x" * 200_000


def workbook():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return data.getvalue()


LINE = '{"task": "a", "reward": 1}\n'
REFUSED = {
    "is empty": b"\xef\xbb\xbf \n",
    "Save the sheet as CSV": workbook(),
    "is not text": gzip.compress(sheet().encode(), mtime=0),
    'no column reward. It has "task" and "score"': "Title\ntask;score\na;1\n",
    "row 2: there is no column reward": LINE + '{"task": "b"}\n',
    'two columns are named "reward"': "task,reward,Reward\na,1,2\n",
    "row 2: it has 3 cells": "task,reward\na,0,5\n",
    "row 2: a quote is not closed": 'task,reward,note\na,1,"open\nb,1,\n',
    "row 3: a quote is not closed": 'task,reward,note\na,1,\nb,1,"open\nc,1,"shut"\nd,1,\n',
    "Write 1.234 or 1234": "task;reward\na;1,234\n",
    'reward is "inf"': "task,reward\na,inf\n",
    'done is "maybe"': "task,reward,done\na,1,maybe\n",
    "row 1: it is not JSON": "# exported\n" + LINE,
    "row 2: it is not JSON": LINE + '{"task": \n' + LINE,
    r"row 3 \(line 1\): it is not JSON": f"[{LINE[:-1]},{LINE[:-1]}",
    "row 2: it is not an object": LINE + "[1]\n",
    "holds a list or an object": '{"task": ["a"], "reward": 1}',
    "nested too deeply": '{"task": ' + "[" * 200_000,
}


@pytest.mark.parametrize("said", REFUSED)
def test_a_bad_table_is_refused_with_its_cause(said):
    with pytest.raises(UsageError, match=said):
        read(REFUSED[said])


@pytest.mark.parametrize(("name", "said"), [(".", "is a folder"), ("absent", "No such file")])
def test_what_is_no_file_is_refused(name, said):
    with pytest.raises(UsageError, match=said):
        list(tables.read_table(Path(name), COLUMNS))


def test_the_limits_hold(monkeypatch):
    with open("large", "wb") as file:
        file.truncate(500 * 10**6 + 1)
    with pytest.raises(UsageError, match="larger than 500"):
        list(tables.read_table(Path("large"), COLUMNS))
    monkeypatch.setattr(tables, "MOST_ROWS", 1)
    with pytest.raises(UsageError, match="more than 1 rows"):
        read(sheet())
