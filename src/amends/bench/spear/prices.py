"""The user's table of prices. Amends has none of its own, since they change."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from unicodedata import category

from amends.core.errors import UsageError
from amends.core.wording import printable
from amends.formats.rows import Columns, Row, quoted
from amends.formats.tables import read_table

_SIDES = "input", "output"
_SPELLINGS = "{} price", "{} per million", "{} price per million", "price per million {} tokens"
_COLUMNS = Columns(
    {"model": ["agent"], **{side: [e.format(side) for e in _SPELLINGS] for side in _SIDES}},
    ["model", *_SIDES],
)


class Price(NamedTuple):
    """Of a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float | None, output_tokens: float | None) -> float | None:
        if not (input_tokens and output_tokens):
            return None
        return (input_tokens * self.input + output_tokens * self.output) / 10**6


def read_prices(path: Path) -> dict[str, Price]:
    prices: dict[str, Price] = {}
    signs: set[str] = set()
    for row in read_table(path, _COLUMNS):
        if not (model := row.word("model")):
            raise row.error("it names no model. Name one, or remove the row.")
        signs |= {char for side in _SIDES for char in row.word(side) if category(char) == "Sc"}
        if len(signs) > 1:
            raise row.error(f"prices are in {' and '.join(sorted(signs))}. Use one currency.")
        price = Price(*(_amount(row, side, "".join(signs)) for side in _SIDES))
        if prices.setdefault(model.casefold(), price) != price:
            raise row.error(f"{quoted(model)} has another price above. Keep one of them.")
    if not prices:
        raise UsageError(f"{printable(str(path))} has no prices. Add a row for each model.")
    return prices


def rows_for(agent: str) -> list[str]:
    """The agent as --agent named it, and then without PROVIDER/, or a prefix such as py:."""
    return [*dict.fromkeys([agent, re.split("[/:]", agent, maxsplit=1)[-1]])]


def price_of(agent: str, prices: Mapping[str, Price]) -> Price | None:
    return next(filter(None, (prices.get(each.casefold()) for each in rows_for(agent))), None)


def _amount(row: Row, side: str, sign: str) -> float:
    amount = row._replace(cells={side: row.word(side).strip(sign)}).amount(side)
    if amount is None or amount < 0:
        raise row.error(
            f"{side} is {quoted(row.word(side))}. Write the price of a million tokens, or 0."
        )
    return amount
