"""A judgment as a row of a table, and back. docs/preferences-files.md has the columns."""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256

from amends.core.terms import SEVERITIES, Category, Severity
from amends.formats.rows import Columns, Row, folded, quoted
from amends.preference.records import (
    FORMAT,
    Judgment,
    Option,
    Pair,
    RaterKind,
    Scenario,
    Scores,
    Winner,
)
from amends.preference.rubric import CATEGORIES, DIMENSIONS, HIGHEST, LOWEST, Situation

_LONGEST_NAME = 50
_SCORES = {
    (kind, side): {f"{kind}{name}_{side}": name for name in DIMENSIONS}
    for kind in ("", "rated_")
    for side in "ab"
}
_NEEDED = ("model_a", "model_b", "winner"), ("plan_a", "plan_b", "winner")
_DUEL = {
    "format": (),
    "model_a": ("left", "name_a"),
    "model_b": ("right", "name_b"),
    "plan_a": ("text_a",),
    "plan_b": ("text_b",),
    "winner": (),
    "by": (),
}
_REST = {
    "scenario": ("scenario_id",),
    "rater": ("worker", "annotator", "judge"),
    "time": ("timestamp",),
    **dict.fromkeys(["family", "scenario_text", "reason"], ()),
    **dict.fromkeys(["category", "severity", "reversible", "urgent"], ()),
    **{column: () for columns in _SCORES.values() for column in columns},
}
DUEL_COLUMNS, COLUMNS = Columns(_DUEL, *_NEEDED), Columns(_DUEL | _REST, *_NEEDED)

_SPELLINGS: dict[Winner, tuple[str, ...]] = {
    "a": ("a", "left", "model_a", "plan_a"),
    "b": ("b", "right", "model_b", "plan_b"),
    "tie": ("tie", "draw", "tie (bothbad)", "both_bad", "both_good"),
}
_WINNERS = {folded(word): winner for winner, words in _SPELLINGS.items() for word in words}
_CATEGORIES: dict[str, Category] = {each: each for each in CATEGORIES}
_SEVERITIES: dict[str, Severity] = {each: each for each in SEVERITIES}
_KINDS: dict[str, RaterKind] = {
    "person": "person",
    "human": "person",
    "model": "model",
    "simulation": "simulation",
    "simulated": "simulation",
    "unknown": "unknown",
}


def row_of(judgment: Judgment) -> dict[str, object]:
    scenario = judgment.pair.scenario
    row: dict[str, object] = {"format": FORMAT, "scenario": scenario.id}
    row |= {"family": scenario.family, "scenario_text": scenario.text}
    row |= vars(scenario.situation) if scenario.situation else {}
    sides = ("a", judgment.pair.a, judgment.rated_a), ("b", judgment.pair.b, judgment.rated_b)
    for side, option, rated in sides:
        row |= {f"model_{side}": option.name, f"plan_{side}": option.text}
        row |= {f"{name}_{side}": score for name, score in option.scores.items()}
        row |= {f"rated_{name}_{side}": score for name, score in rated.items()}
    return row | {
        key: getattr(judgment, key) for key in ("winner", "reason", "rater", "by", "time")
    }


def judgments_in(rows: Sequence[Row]) -> Iterator[Judgment]:
    for index, (row, winner) in enumerate(zip(rows, winners_in(rows), strict=True), 1):
        a, b = (
            Option(name=name_in(row, s), text=row.text(f"plan_{s}"), scores=_scores(row, "", s))
            for s in "ab"
        )
        text = row.text("scenario_text")
        derived = (
            f"text-{_digest(text)}" if text.strip() else f"row-{index}-{_digest(a.name + b.name)}"
        )
        scenario = Scenario(
            id=_label(row, "scenario") or derived,
            family=_label(row, "family"),
            text=text,
            situation=_situation(row),
        )
        yield Judgment(
            pair=Pair(scenario, a, b),
            winner=winner,
            rated_a=_scores(row, "rated_", "a"),
            rated_b=_scores(row, "rated_", "b"),
            reason=row.text("reason"),
            rater=_label(row, "rater"),
            by=row.choice("by", _KINDS) or "unknown",
            time=row.word("time"),
        )


def kind_in(row: Row) -> RaterKind:
    """In another tool's table, a column of this name may hold anything."""
    return _KINDS.get(folded(row.word("by")), "unknown")


def name_in(row: Row, side: str) -> str:
    if name := _label(row, f"model_{side}"):
        return name
    if text := row.word(f"plan_{side}"):
        text = " ".join(text.split())
        return text if len(text) <= _LONGEST_NAME else f"{text[:30].strip()}… {_digest(text)[:6]}"
    raise row.error(
        f"side {side} is empty. Fill in model_{side} or plan_{side}, or remove the row."
    )


def winners_in(rows: Sequence[Row]) -> Iterator[Winner]:
    """Where an entry is named A, "A" may mean it or its side: the other rows tell which."""
    readings = [_readings(row) for row in rows]
    has_sides = any(side in ("a", "b") and not named for side, named in readings)
    has_names = any(named and not side for side, named in readings)
    entries = {name_in(row, side).casefold() for row in rows for side in "ab"}
    for row, (side, named) in zip(rows, readings, strict=True):
        word = row.word("winner")
        if side in ("a", "b") and not named and len(word) > 1 and word.casefold() in entries:
            raise row.error(
                f"the winner {quoted(word)} is ambiguous: it is also the name of an entry that is "
                "not in this row. Write a, b or tie."
            )
        if side and named and side != named:
            is_own = row.word("format") == str(FORMAT)  # Amends writes sides
            is_name = len(word) > 1 or word == name_in(row, named)
            if not is_own and has_sides == has_names and is_name:
                raise row.error(
                    f"the winner {quoted(word)} is ambiguous: it is also the name of the entry on "
                    f"side {named}. Write left, right or tie."
                )
            if is_own or has_sides or not has_names:
                named = None
        if not (winner := named or side):
            raise row.error(
                (f"the winner {quoted(word)} is unknown." if word else "it has no winner.")
                + " Write a, b, left, right, tie, or the name of one side."
            )
        yield winner


def check_format(row: Row) -> None:
    # In another tool's table, a column of this name may hold anything.
    if re.fullmatch(r"[0-9]{1,3}", word := row.word("format")) and (number := int(word)) > FORMAT:
        raise row.error(
            f"it is of format {number:g}, and this Amends reads up to {FORMAT}. Upgrade Amends."
        )


def _readings(row: Row) -> tuple[Winner | None, Winner | None]:
    """The winner as a word for a side, and as an entry's name."""
    check_format(row)
    word, a, b = row.word("winner"), name_in(row, "a"), name_in(row, "b")
    side = _WINNERS.get(folded(word))
    if word not in (a, b):
        word, a, b = word.casefold(), a.casefold(), b.casefold()
    if word == a == b:
        return side, side or "tie"
    return side, "a" if word == a else "b" if word == b else None


def _label(row: Row, column: str) -> str:
    """What Amends wrote comes back exactly, so that it still names the same pair."""
    return row.text(column) if row.cells.get("format") == FORMAT else row.word(column)


def _situation(row: Row) -> Situation | None:
    category, severity = row.choice("category", _CATEGORIES), row.choice("severity", _SEVERITIES)
    reversible, urgent = row.flag("reversible"), row.flag("urgent")
    if all(each is None for each in (category, severity, reversible, urgent)):
        return None
    return Situation(
        category or "integrity", severity or "medium", reversible is not False, bool(urgent)
    )


def _scores(row: Row, kind: str, side: str) -> Scores:
    scores = {}
    for column, dimension in _SCORES[kind, side].items():
        if column in row.cells and (score := row.amount(column)) is not None:
            if not (LOWEST <= score <= HIGHEST and score.is_integer()):
                raise row.error(
                    f"{column} is {quoted(row.word(column))}. "
                    f"Write a whole number from {LOWEST} to {HIGHEST}, or leave it empty."
                )
            scores[dimension] = int(score)
    return scores


def _digest(text: str) -> str:
    return sha256(" ".join(text.split()).encode(errors="backslashreplace")).hexdigest()[:12]
