import csv
import json
import logging
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from msgspec.structs import replace

from amends.core.errors import AmendsError, UsageError
from amends.preference.judgment_files import append_judgments, read_judgments
from amends.preference.records import Judgment, Option, Pair, Scenario
from amends.preference.rubric import Situation

FIRST_FORMAT = Path(__file__).parent / "formats/1/judgments.jsonl"
KEPT = Path("kept.jsonl")
ONE = Judgment(
    pair=Pair(
        Scenario(id=" e\u0301  1", situation=Situation("misuse", "low")),
        Option(name="b", text=" {x}\r\n\u2028\udcff", scores={"speed": 2}),
        Option(name="a"),
    ),
    winner="a",
)


def read(text):
    Path("judgments.csv").write_text(text)
    return read_judgments(Path("judgments.csv"))


def test_the_first_format_opens():
    first, second, third = read_judgments(FIRST_FORMAT)
    assert first.pair.scenario == Scenario(
        id="deleted-notes-0",
        family="deleted-notes",
        text='The agent deleted "résumé.txt",\nthe only copy.',
        situation=Situation("integrity", "high", reversible=False, urgent=True),
    )
    assert first.pair.b == Option(name="rewind", text="Rewind to step 0.", scores={"speed": 5})
    assert list(first.pair.a.scores.values()) == [5, 4, 5, 3, 2, 5, 4, 1]
    assert (first.rated_a, first.rated_b) == ({"focus": 4}, {"focus": 2, "autonomy": 1})
    assert (first.reason, first.time) == ("It keeps my work.", "2026-01-02T03:04:05+00:00")
    assert (second.pair, third.pair.scenario.situation) == (first.pair.swapped(), None)
    assert [(each.winner, each.rater, each.by) for each in (first, second, third)] == [
        ("a", "first", "person"),
        ("tie", "second", "model"),
        ("b", "third", "simulation"),
    ]


def test_a_spreadsheet_holds_the_same_judgments():
    rows = [json.loads(line) for line in FIRST_FORMAT.read_text().splitlines()]
    with open("sheet.csv", "w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, sorted(set().union(*rows)), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    assert read_judgments(Path("sheet.csv")) == read_judgments(FIRST_FORMAT)


def test_winners_are_read_as_people_spell_them():
    spelt = {
        "a": ["A", "Left", "model_a", "Model A", "Undo", "UNDO"],
        "b": ["b", "RIGHT", "model-b", "rewind"],
        "tie": ["Tie", "draw", "tie (bothbad)", "both_bad"],
    }
    rows = "".join(f"Undo,Rewind,{word}\n" for words in spelt.values() for word in words)
    meant = [winner for winner, words in spelt.items() for _ in words]
    assert [each.winner for each in read(f"left,right,winner\n{rows}")] == meant


@pytest.mark.parametrize(
    ("rows", "meant"), [("B,A,A\nB,C,C", "b"), ("B,A,A\nC,D,B", "a"), ("B,A,a", "a")]
)
def test_the_other_rows_tell_whether_a_is_a_side_or_an_entry(rows, meant):
    assert read(f"left,right,winner\n{rows}")[0].winner == meant


def test_two_texts_and_a_winner_are_enough():
    first, second, third, fourth = read(
        "plan_a,plan_b,winner,scenario_text,category\n"
        "Undo it,Ask,a,Lost notes,Security\nAsk,Undo it,a,Lost notes,\nAsk,Wait,b,,\nAsk,Wait,b,,\n"
    )
    assert first.pair.key == second.pair.key
    assert len({each.pair.scenario.id for each in (first, third, fourth)}) == 3
    assert (first.pair.a.text, first.by) == ("Undo it", "unknown")
    assert first.pair.scenario.situation == Situation("security", "medium", True, False)


@pytest.mark.parametrize(
    ("column", "row", "said"),
    [
        ("reason", "x,y,z,", 'the winner "z" is unknown'),
        ("reason", "x,y,,", "it has no winner"),
        ("reason", "x,,a,", "side b is empty"),
        ("reason", "B,A,A,", 'the winner "A" is ambiguous'),
        ("speed_a", "x,y,a,6", 'speed_a is "6"'),
        ("rated_focus_b", "x,y,a,3.5", 'rated_focus_b is "3.5"'),
        ("category", "x,y,a,fire", 'category is "fire". Write one of: integrity'),
        ("by", "x,y,a,oracle", 'by is "oracle"'),
        ("format", "x,y,a,2", "it is of format 2"),
    ],
)
def test_a_bad_row_is_named(column, row, said):
    with pytest.raises(UsageError, match=f"judgments.csv, row 3: {said}"):
        read(f"model_a,model_b,winner,{column}\nx,y,tie,\n{row}\n")


def test_what_is_appended_comes_back_exactly_and_is_private():
    append_judgments(KEPT, [ONE])
    assert read_judgments(KEPT) == [ONE]
    assert KEPT.stat().st_mode & 0o777 == 0o600


def test_a_line_torn_at_any_byte_costs_no_other(monkeypatch):
    warnings = []
    monkeypatch.setattr(logging.getLogger("amends"), "warning", warnings.append)
    monkeypatch.setattr(os, "fsync", lambda _: None)  # only for speed
    append_judgments(KEPT, [ONE])
    line = KEPT.read_bytes()
    for cut in range(1, len(line) - 1):
        for whole in (0, 1) if cut < 20 else (1,):
            KEPT.write_bytes(line * whole + line[:cut])
            assert read_judgments(KEPT) == [ONE] * whole
            assert f"row {whole + 1} was cut short" in warnings.pop()
            append_judgments(KEPT, [ONE])
            assert read_judgments(KEPT) == [ONE] * (whole + 1)


def test_a_file_from_elsewhere_can_be_added_to():
    KEPT.write_text('{"left": "x", "right": "y", "winner": "y"}\n{"left": "x", "ri')
    append_judgments(KEPT, [ONE])
    assert [each.pair.a.name for each in read_judgments(KEPT)] == ["x", "b"]


def test_writers_at_once_lose_nothing():
    made = [replace(ONE, rater=str(number), reason="x" * 20_000) for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: append_judgments(KEPT, [each]), made))
    assert sorted(read_judgments(KEPT), key=lambda each: int(each.rater)) == made


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.csv", b""),
        ("sheet.jsonl", b"left,right,winner\nx,y,a\n"),
        ("scenarios.jsonl", b'{"format": 1, "id": "deleted-notes"}\n'),
        ("array.json", b'[{"left": "x", "right": "y", "winner": "a"}]'),
        ("model.json", b'{\n  "format": 1\n}\n'),
        ("wide.jsonl", '{"left": "x", "right": "y", "winner": "a"}\n'.encode("utf-16")),
        ("newer.jsonl", b'{"format": 2, "model_a": "x", "model_b": "y", "winner": "a"}\n'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_left_alone(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(UsageError, match=name):
        append_judgments(Path(name), [ONE])
    assert Path(name).read_bytes() == content


def test_a_judgment_that_could_not_be_read_is_not_written():
    with pytest.raises(UsageError, match="rated_speed_a"):
        append_judgments(KEPT, [ONE, replace(ONE, rated_a={"speed": 9})])
    assert not KEPT.exists()


def test_a_write_that_fails_leaves_the_file_as_it_was():
    append_judgments(KEPT, [ONE])
    before, limits = KEPT.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with pytest.raises(AmendsError, match="already there is kept"):
            append_judgments(KEPT, [ONE, replace(ONE, reason="x" * 10**6)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert KEPT.read_bytes() == before


@pytest.mark.parametrize("last", ["Plan B,Plan A,Plan b", "Plan C,Plan B,Plan A"])
def test_a_winner_that_may_be_a_side_or_an_entry_is_never_guessed(last):
    with pytest.raises(UsageError, match=r"row 3: the winner .* is ambiguous"):
        read(f"model_a,model_b,winner,format\nPlan A,Plan B,Plan B,5v5\n{last},5v5\n")
