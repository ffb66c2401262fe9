"""A row of a user's table, and the columns that a caller looks for."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from amends.core.errors import UsageError
from amends.core.wording import listed, printable

T = TypeVar("T")

_ABSENT = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
# A spreadsheet writes these in its own language.
_TRUE = "true", "yes", "y", "t", "1", "wahr", "vrai", "verdadero", "vero", "waar"
_FALSE = "false", "no", "n", "f", "0", "falsch", "faux", "falso", "onwaar"
FLAGS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@lru_cache(maxsize=4096)
def folded(word: str) -> str:
    """Without case, spaces or punctuation: `Model A`, `model-a` and `modelA` are one."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", word).casefold())


def quoted(value: object) -> str:
    text = str(value)
    return f'"{printable(text[:60])}{"…" * (len(text) > 60)}"'


class Row(NamedTuple):
    """An absent cell and an empty one are the same."""

    source: str
    number: int  # as a spreadsheet counts; in JSON Lines its line, and in an array its place
    line: int
    cells: Mapping[str, object]  # by the caller's names

    @property
    def place(self) -> str:
        line = f" (line {self.line})" if self.line != self.number else ""
        return f"{self.source}, row {self.number}{line}"

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.place}: {problem}")

    def text(self, column: str) -> str:
        """A JSON string keeps its spaces."""
        value = self.cells.get(column)
        if isinstance(value, str):
            return value
        if isinstance(value, list | dict):
            raise self.error(f"{column} holds a list or an object. Give it one value.")
        if isinstance(value, float):  # pandas writes 4 as 4.0, and nothing as NaN
            return "" if math.isnan(value) else str(value).removesuffix(".0")
        return "" if value is None else str(value)

    def word(self, column: str) -> str:
        """Spaces and accents that look the same are made the same."""
        return normalize("NFC", " ".join(self.text(column).split()))

    def amount(self, column: str) -> float | None:
        if (word := self.word(column)).casefold() in _ABSENT:
            return None
        if _THOUSANDS.fullmatch(word):
            raise self.error(
                f"{column} is {quoted(word)}, which is ambiguous. "
                f"Write {word.replace(',', '.')} or {word.replace(',', '')}."
            )
        if _NUMBER.fullmatch(word) and math.isfinite(amount := float(word.replace(",", "."))):
            return amount
        raise self.error(f"{column} is {quoted(word)}. Write a number.")

    def flag(self, column: str) -> bool | None:
        word = re.sub(r"[.,]0+$", "", self.word(column).casefold())
        if word not in _ABSENT and word not in FLAGS:
            raise self.error(f"{column} is {quoted(self.word(column))}. Write true or false.")
        return FLAGS.get(word)

    def choice(self, column: str, meanings: Mapping[str, T]) -> T | None:
        """The keys of `meanings` are folded."""
        word = self.word(column)
        if folded(word) not in meanings and word.casefold() not in _ABSENT:
            known = ", ".join(map(str, dict.fromkeys(meanings.values())))
            raise self.error(f"{column} is {quoted(word)}. Write one of: {known}.")
        return meanings.get(folded(word))


class Columns:
    def __init__(self, aliases: Mapping[str, Sequence[str]], *needs: Sequence[str]) -> None:
        """A table must have all the columns of one of `needs`. Those not in `aliases` are dropped.

        Where it has two names for one column, the column's own counts, or else the earlier alias.
        """
        self._aliases, self._needs = aliases, needs
        self._known = {
            folded(name): (rank, column)
            for column, others in aliases.items()
            for rank, name in enumerate([column, *others])
        }

    def places_in(self, header: Sequence[str]) -> dict[str, int]:
        found = [(self._known[n], i) for i, n in enumerate(map(folded, header)) if n in self._known]
        return {column: index for (_, column), index in sorted(found, reverse=True)}

    def lacking(self, header: Sequence[str]) -> list[str]:
        places = self.places_in(header)
        return min(([name for name in need if name not in places] for need in self._needs), key=len)

    def fault_of(self, header: Sequence[str]) -> str | None:
        if lacking := self.lacking(header):
            wanted = [
                name + "".join(f" (or {a})" for a in self._aliases[name][:1]) for name in lacking
            ]
            has = listed([quoted(name) for name in header if name.strip()], most=12) or "none"
            return f"there is no column {listed(wanted, 9)}. It has {has}. Add or rename columns."
        names = list(map(folded, header))
        for index in self.places_in(header).values():
            if names.count(names[index]) > 1:
                return f"two columns are named {quoted(header[index])}. Remove or rename one."
        return None
