"""Lines that stand in for text that a model did not write out."""

import re

from amends.resources.text.reading import distinct_lines

_LONGEST = 160
_FEWEST_DROPPED = 3
_THING = rb"(code|file|content|implementation|function|method|class|line|config\w*|text|logic|"
_THING += rb"import|test|section|setting|document|script|module|entrie|data|row)e?s?"
_MARKED = re.compile(rb"(#|//|/\*|<!--|--|;|%|\{/\*|\[|\(|\.\.\.|\xe2\x80\xa6)")
_ELLIPSIS = re.compile(rb"\.\.\.|\xe2\x80\xa6")
_REST = re.compile(
    rb"\b(existing|rest of|remainder of|remaining|previous|original|other)\b.{0,30}\b" + _THING,
    re.I,
)
_SAME = re.compile(
    rb"\b(unchanged|(remains?|stays?) (the )?same|same as before|as before|omitted|"
    rb"truncated|goes here|for brevity)\b",
    re.I,
)
_ALONE = re.compile(rb"\W*(existing code|rest of (the )?" + _THING + rb")( here)?\W*", re.I)


def is_placeholder(line: bytes) -> bool:
    line = line.strip()
    if len(line) > _LONGEST:
        return False
    rest, same, ellipsis = (bool(each.search(line)) for each in (_REST, _SAME, _ELLIPSIS))
    if rest and same:
        return True
    marked = bool(_MARKED.match(line))
    return marked and (((rest or same) and ellipsis) or bool(_ALONE.fullmatch(line)))


def new_placeholders(old: bytes, new: bytes) -> list[bytes]:
    return sorted(filter(is_placeholder, distinct_lines(new) - distinct_lines(old)))


def dropped_for_placeholder(old: bytes, new: bytes) -> int:
    """How many lines gave way to a new placeholder; 0 if too few to be more than an edit."""
    dropped = len(old.splitlines()) - len(new.splitlines())
    return dropped if dropped >= _FEWEST_DROPPED and new_placeholders(old, new) else 0
