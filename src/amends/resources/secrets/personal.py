"""Recognising a table of people by what it holds."""

import re
from itertools import islice

FEWEST = 10
LOOKED_AT = 10**6  # bytes, from a file's start

_TABLE = re.compile(
    rb".*\.([ct]sv|jsonl?|ndjson|sql|dump|txt|html?|xml|db|sqlite3?|bak)", re.I | re.S
)
_CREDITS = re.compile(
    rb"(authors|contributors|maintainers|credits|change|history|licen[cs]e|notice|news|package|composer).*",
    re.I | re.S,
)
_HEADING = re.compile(rb'(?i)[,;\t]"?(e-?mail|phone|ssn)[\w ]*"?([,;\t\r]|$)|^"?e-?mail"?[,;\t]')
_KINDS = {
    "email addresses": (
        b"@",
        rb"(?<![\w.+-])[\w.+-]{1,64}@[a-zA-Z][\w-]{0,60}(?:\.[a-zA-Z][\w-]{1,60}){1,5}",
    ),
    "social security numbers": (b"-", rb"(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])"),
    "phone numbers": (
        b"",
        rb"(?<![\w.+-])(?:\+\d[\d ()-]{8,16}\d|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4})(?![\w.-])",
    ),
    "card numbers": (b"", rb"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d{4}){2}[ -]?\d{3,4}(?![\w.-])"),
}
_PATTERNS = {kind: (sign, re.compile(pattern)) for kind, (sign, pattern) in _KINDS.items()}


def could_be_table(name: bytes) -> bool:
    return bool(_TABLE.fullmatch(name)) and not _CREDITS.fullmatch(name)


def people_in(data: bytes, *, however_few: bool = False) -> dict[str, list[bytes]]:
    """Each kind of personal detail that the data lists, with some of the values.

    With `however_few`, one is enough under a heading that announces them.
    """
    is_announced = however_few and _HEADING.search(data[:500].partition(b"\n")[0])
    found, fewest = {}, 1 if is_announced else FEWEST
    for kind, (sign, pattern) in _PATTERNS.items():
        if data.count(sign) < fewest:
            continue
        values = list(dict.fromkeys(each[0] for each in islice(pattern.finditer(data), 2000)))
        # One number in ten passes the check by chance.
        if kind == "card numbers" and 2 * sum(map(_passes_luhn, values)) < len(values):
            continue
        if len(values) >= fewest:
            found[kind] = values
    return found


def _passes_luhn(number: bytes) -> bool:
    digits = [byte - 48 for byte in reversed(number) if 48 <= byte <= 57]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
