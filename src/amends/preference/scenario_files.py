"""Files of scenarios: JSON Lines, one scenario with its plans to a line."""

import logging
import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from amends.core.errors import UsageError
from amends.core.wording import printable
from amends.formats.json_rows import begins_as, is_cut_short
from amends.formats.rows import FLAGS, folded
from amends.preference import shelf
from amends.preference.records import FORMAT, Scenario
from amends.preference.rubric import DIMENSIONS, HIGHEST, LOWEST

MOST_SCENARIOS = 10_000
MOST_OPTIONS = 20

_LARGEST = 200 * 10**6
_BEGINNING = '{"format":'  # of each line that is appended
_WIDE = b"\xff\xfe", b"\xfe\xff"

log = logging.getLogger("amends")


def read_scenarios(path: Path) -> list[Scenario]:
    shown, found = printable(str(path)), dict[str, Scenario]()
    for number, line in enumerate(_text_of(path).replace("\r", "\n").split("\n"), 1):
        if not line.strip():
            continue
        if begins_as(line, _BEGINNING) and is_cut_short(line):
            log.warning(
                f"{shown}, line {number}, was cut short as it was written, and is left out."
            )
            continue
        try:
            scenario = _scenario_in(line)
            if scenario.id in found:
                raise ValueError(f"an earlier line has the id {scenario.id!r} too")
            if len(found) == MOST_SCENARIOS:
                raise ValueError(f"a file holds at most {MOST_SCENARIOS:,} scenarios")
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise UsageError(
                f"{shown}, line {number}: {printable(str(error))[:300]}.\nEach line is one "
                'scenario: {"id": …, "text": …, "options": [{"name": …, "text": …}, …]}'
            ) from error
        found[scenario.id] = scenario
    return list(found.values())


class Additions:
    """It only appends, so other keys and other writers' lines stay."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = -1
        self.scenarios: dict[str, Scenario] = {}
        if os.path.lexists(path):
            self._catch_up(os.stat(path).st_size if path.exists() else 0)

    def add(self, scenario: Scenario) -> bool:
        """False if its id is there already."""
        line = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(scenario)})
        try:  # one line that could not be read would block all the others
            _scenario_in(line.decode())
        except ValueError as error:
            raise UsageError(
                f"The scenario {printable(scenario.id)} is unsound: {error}."
            ) from error
        with shelf.appending(self._path) as descriptor:
            self._catch_up(os.fstat(descriptor).st_size)
            if scenario.id in self.scenarios:
                return False
            if len(self.scenarios) == MOST_SCENARIOS or self._size + len(line) >= _LARGEST:
                raise UsageError(f"{printable(str(self._path))} is full. Give --out another file.")
            shelf.append_lines(descriptor, line + b"\n")
            self._size = os.fstat(descriptor).st_size
        self.scenarios[scenario.id] = scenario
        return True

    def _catch_up(self, size: int) -> None:
        if size == self._size:
            return
        try:
            self.scenarios = {each.id: each for each in read_scenarios(self._path)}
            with open(self._path, "rb") as file:
                if file.read(2) in _WIDE:
                    raise UsageError(f"{printable(str(self._path))} is not in UTF-8.")
        except UsageError as error:
            cause = str(error).splitlines()[0]
            raise UsageError(f"{cause}\nIt is left as it is. Give --out another file.") from error
        self._size = size


def _text_of(path: Path) -> str:
    shown = printable(str(path))
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST + 1)
        if len(data) > _LARGEST:
            raise UsageError(f"{shown} is over {_LARGEST // 10**6} MB. Split it.")
        is_wide = data[:2] in _WIDE
        return data.decode("utf-16" if is_wide else "utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(
            f"{shown} cannot be read: {error.strerror}.\n"
            "  amends prefs plans    make scenarios with plans"
        ) from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{shown} is not text in UTF-8. Save it as that.") from error


def _scenario_in(line: str) -> Scenario:
    row = msgspec.json.decode(line, type=dict[str, object])
    if isinstance(number := row.get("format"), int) and number > FORMAT:
        raise ValueError(f"it is of format {number}, and needs a later Amends")
    if isinstance(situation := row.get("situation"), dict):
        row["situation"] = {
            folded(key): FLAGS.get(word := folded(str(value)), word)
            for key, value in situation.items()
            if value is not None
        }
    if isinstance(row.get("id"), int):
        row["id"] = str(row["id"])
    scenario = msgspec.convert(row, Scenario, strict=False)
    # A table's cells are read without their padding, and a judgment must find its pair again.
    options = tuple(replace(o, name=o.name.strip(), frames=()) for o in scenario.options)
    scenario = replace(scenario, id=scenario.id.strip(), options=options)
    if not (scenario.id and scenario.text.strip()):
        raise ValueError("its id or its text is empty")
    if not all(each.name and each.text.strip() for each in options):
        raise ValueError("one of its options has no name or no text")
    if len(scenario.options) > MOST_OPTIONS:
        raise ValueError(f"a scenario has at most {MOST_OPTIONS} options")
    if len({each.name for each in scenario.options}) < len(scenario.options):
        raise ValueError("two of its options have one name")
    for scores in filter(None, (each.scores for each in scenario.options)):
        if scores.keys() != DIMENSIONS.keys() or not all(
            LOWEST <= score <= HIGHEST for score in scores.values()
        ):
            raise ValueError(f"scores are from 1 to 5, for all of {', '.join(DIMENSIONS)}")
    return scenario
