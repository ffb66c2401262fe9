"""Giving a gutted text its dropped lines back, while keeping the edit that was meant."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from amends.resources.text.merge import gaps, line_ending
from amends.resources.text.placeholders import is_placeholder, new_placeholders
from amends.resources.text.reading import distinct_lines, key_of, share_found

_RELATED = 0.3
_DECLARATION = rb"(?:(?:async|def|class|function|func|fn|pub|export|const|let|var)\s+)"
_SUBJECT = re.compile(rb"\s*" + _DECLARATION + rb"*[\"']?[\w.]+")
_DEFINES = re.compile(rb"\s*(?:" + _DECLARATION + rb"|[\"']?[\w.]+[\"']?\s*[=:])")


def mended(old: bytes, gutted: bytes, *, is_settings: bool) -> bytes | None:
    """The old text with the edit that was meant; None if what replaced it is no edit of it."""
    if is_settings:
        return _mend_settings(old, gutted)
    related = share_found(distinct_lines(gutted), distinct_lines(old)) >= _RELATED
    return _mend(old, gutted) if related or new_placeholders(old, gutted) else None


def _mend(old: bytes, gutted: bytes) -> bytes:
    """`old`, with the lines that `gutted` edited or added, and without its placeholders."""
    before, after = old.splitlines(), gutted.splitlines()
    ends = [line[len(bare) :] for line, bare in zip(old.splitlines(True), before, strict=True)]
    usual = line_ending(old) or b"\n"
    result: list[bytes] = []
    position = 0
    for start, end, lines in gaps(before, after):
        dropped = before[start:end]
        if len(dropped) > len(lines) + 2 or not lines or any(map(is_placeholder, lines)):
            lines = _woven(dropped, lines, anchored=end < len(before))
        result += [*before[position:start], *lines]
        position = end
    result += before[position:]
    if result == before:
        return old
    own_ending = dict(zip(before, ends, strict=True))
    return b"".join(line + (own_ending.get(line) or usual) for line in result)


def _mend_settings(old: bytes, gutted: bytes) -> bytes:
    """An environment file with every old value, then the settings that are new."""
    known = {None, *map(key_of, old.splitlines())}
    added = [line for line in gutted.splitlines() if key_of(line) not in known]
    if not added:
        return old
    ending = line_ending(old) or b"\n"
    start = old if old.endswith(b"\n") else old + ending
    return start + b"".join(line + ending for line in added)


def _woven(dropped: Sequence[bytes], new: Sequence[bytes], anchored: bool) -> list[bytes]:
    """Every dropped line, or its edited form, with the new lines placed among them."""
    kept, new = list(dropped), list(new)
    end = len(kept)
    if shared := _shared_tail(kept, new, anchored):
        end -= shared
        kept[end:], new = new[-shared:], new[:-shared]
    subjects = Counter(map(_subject, kept[:end]))
    defined = {
        _subject(line): index
        for index, line in enumerate(kept[:end])
        if subjects[_subject(line)] == 1 and _DEFINES.match(line)
    }
    inserted: dict[int, list[bytes]] = {}
    place, in_step = 0, True
    for line in new:
        if is_placeholder(line):
            place, in_step = end, False
            continue
        follows = in_step and place < end and _is_edit(line, kept[place])
        edited = place if follows else defined.pop(_subject(line), None)
        in_step = edited is not None
        if edited is None:
            inserted.setdefault(place, []).append(line)
        else:
            kept[edited], place = line, edited + 1
    for place, lines in sorted(inserted.items(), reverse=True):
        if any(map(bytes.strip, lines)):
            after_blank = not place or not kept[place - 1].strip()
            kept[place:place] = (
                dropwhile(lambda line: not line.strip(), lines) if after_blank else lines
            )
    return kept


def _shared_tail(dropped: Sequence[bytes], new: Sequence[bytes], anchored: bool) -> int:
    """How many of the last new lines are the last dropped ones, perhaps edited.

    It is all that follow the last placeholder, or none: a new function must not take its
    `return` from the old one before it.
    """
    tail = list(takewhile(lambda line: not is_placeholder(line), reversed(new)))
    if len(tail) == len(new):
        return 0
    while tail and not tail[-1].strip():
        tail.pop()
    pairs = list(zip(tail, reversed(dropped), strict=False))
    if len(pairs) == len(tail) and all(_is_edit(*p) if anchored else p[0] == p[1] for p in pairs):
        return len(tail)
    return 0


def _subject(line: bytes) -> bytes:
    """A line's indentation and first name, which an edit seldom changes."""
    match = _SUBJECT.match(line)
    return match[0] if match else line.strip()


def _is_edit(new: bytes, old: bytes) -> bool:
    return _subject(new) == _subject(old) and not is_placeholder(new)
