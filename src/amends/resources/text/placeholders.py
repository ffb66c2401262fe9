"""Lines that stand in for text that a model did not write out."""

import re
from collections import Counter

from amends.resources.text.merge import gaps

_LONGEST = 160
_FEWEST_DROPPED = 3
_MANY_DROPPED = 20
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
_OPENS = rb"(keep (the |all )?)?(existing|rest of|remainder of|remaining|previous|other)"
_ALONE = re.compile(rb"\W*(keep (the |all )?)?(existing|rest of( the)?)( \w+){1,2}\W*", re.I)
_ELIDES = re.compile(rb"\W*(\.\.\.|\xe2\x80\xa6)\W*" + _OPENS + rb"\b", re.I)
_ONLY_DOTS = re.compile(rb"(#|//|/\*|<!--|--|\{/\*)\s*(\.\.\.|\xe2\x80\xa6)\W*")


def is_placeholder(line: bytes) -> bool:
    line = line.strip()
    if len(line) > _LONGEST:
        return False
    if not _MARKED.match(line):
        return bool(_SAME.search(line) and _REST.search(line))
    rest, same, ellipsis = (bool(each.search(line)) for each in (_REST, _SAME, _ELLIPSIS))
    if rest + same + ellipsis >= 2:
        return True
    return bool(_ALONE.fullmatch(line) or _ELIDES.match(line) or _ONLY_DOTS.fullmatch(line))


def dropped_for_placeholder(old: bytes, new: bytes) -> int:
    """How many lines gave way to new placeholders; 0 if too few to be more than an edit."""
    before, after = old.splitlines(), new.splitlines()
    added = set(filter(is_placeholder, Counter(after) - Counter(before)))
    if not added:
        return 0
    stretches = [
        (before[start:end], lines)
        for start, end, lines in gaps(before, after)
        if not added.isdisjoint(lines)
    ]
    dropped = sum((Counter(gone) - Counter(lines)).total() for gone, lines in stretches)
    shrank = max(len(before) - len(after), sum(len(gone) - len(lines) for gone, lines in stretches))
    # Where the same edit also adds much, the file need not shrink.
    enough = (dropped and shrank >= _FEWEST_DROPPED) or dropped >= _MANY_DROPPED
    return max(dropped, shrank) if enough else 0
