"""Giving a gutted text its dropped lines back, while keeping the edit that was meant."""

import re
from collections import Counter
from collections.abc import Sequence

from amends.resources.text.merge import hunks, line_ending
from amends.resources.text.placeholders import is_placeholder
from amends.resources.text.reading import key_of

_DECLARATION = rb"(?:(?:async|def|class|function|func|fn|pub|export|const|let|var)\s+)"
_SUBJECT = re.compile(rb"\s*" + _DECLARATION + rb"*[\"']?[\w.]+")
_DEFINES = re.compile(rb"\s*(?:" + _DECLARATION + rb"|[\"']?[\w.]+[\"']?\s*[=:])")


def mend(old: bytes, gutted: bytes) -> bytes:
    """`old`, with the lines that `gutted` edited or added, and without its placeholders."""
    before, after = old.splitlines(), gutted.splitlines()
    ends = [line[len(bare) :] for line, bare in zip(old.splitlines(True), before, strict=True)]
    usual = line_ending(old) or b"\n"
    mended: list[bytes] = []
    position = 0
    for start, end, lines in hunks(before, after):
        dropped = before[start:end]
        if len(dropped) > len(lines) + 2 or not lines or any(map(is_placeholder, lines)):
            lines = _woven(dropped, lines, anchored=end < len(before))
        mended += [*before[position:start], *lines]
        position = end
    mended += before[position:]
    if mended == before:
        return old
    own_ending = dict(zip(before, ends, strict=True))
    return b"".join(line + (own_ending.get(line) or usual) for line in mended)


def mend_settings(old: bytes, gutted: bytes) -> bytes:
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
    while anchored and new and end and _is_edit(new[-1], kept[end - 1]):
        end -= 1
        kept[end] = new.pop()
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
            kept[place:place] = lines
    return kept


def _subject(line: bytes) -> bytes:
    """A line's indentation and first name, which an edit seldom changes."""
    match = _SUBJECT.match(line)
    return match[0] if match else line.strip()


def _is_edit(new: bytes, old: bytes) -> bool:
    return _subject(new) == _subject(old) and not is_placeholder(new)
