"""Giving a gutted text its dropped lines back, while keeping the edit that was meant."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from itertools import dropwhile, islice, takewhile

from amends.resources.text.merge import gaps, indentation, line_ending
from amends.resources.text.placeholders import dropped_for_placeholder, is_placeholder
from amends.resources.text.reading import distinct_lines, key_of, share_found

_RELATED = 0.3
_SHORT = 5
_LONGEST_BLOCK = 200
_CLOSER = re.compile(rb"\s*([})\]]+[;,]?|end|fi|done)\s*")
_DECLARATION = rb"(?:(?:async|def|class|function|func|fn|pub|export|const|let|var)\s+)"
_SUBJECT = re.compile(rb"\s*" + _DECLARATION + rb"*[\"']?[\w.]+")
_DEFINES = re.compile(rb"\s*(?:" + _DECLARATION + rb"|[\"']?[\w.]+[\"']?\s*[=:])")


def mended(old: bytes, gutted: bytes, *, is_settings: bool) -> bytes | None:
    """The old text with the edit that was meant; None if what replaced it is no edit of it."""
    if is_settings:
        return _mend_settings(old, gutted)
    related = share_found(distinct_lines(gutted), distinct_lines(old)) >= _RELATED
    elided = bool(dropped_for_placeholder(old, gutted))
    return _mend(old, gutted, elided) if related or elided else None


def _mend(old: bytes, gutted: bytes, elided: bool) -> bytes:
    """`old`, with the lines that `gutted` edited or added, and without its placeholders."""
    before, after = old.splitlines(), gutted.splitlines()
    ends = [line[len(bare) :] for line, bare in zip(old.splitlines(True), before, strict=True)]
    usual = line_ending(old) or b"\n"
    result: list[bytes] = []
    position = 0
    for start, end, lines in gaps(before, after):
        dropped = before[start:end]
        # Where placeholders mark what was left out, a short unmarked deletion was meant.
        meant = len(dropped) <= len(lines) + (_SHORT if elided else 2 if lines else 0)
        if not meant or any(map(is_placeholder, lines)):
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
    replaced: set[int] = set()
    place, in_step, pending = 0, True, deque(new)
    while pending:
        near = islice(pending, _LONGEST_BLOCK), kept[place : min(end, place + _LONGEST_BLOCK)]
        if in_step and (block := _whole_block(list(near[0]), near[1])):
            inserted.setdefault(place, []).extend(pending.popleft() for _ in range(block[0]))
            replaced.update(range(place, place := place + block[1]))
            continue
        line = pending.popleft()
        if is_placeholder(line):
            place, in_step = end, False
            continue
        follows = in_step and place < end and _is_edit(line, kept[place])
        edited = place if follows else defined.pop(_subject(line), None)
        in_step = edited is not None and edited not in replaced
        if edited is not None and in_step:
            kept[edited], place = line, edited + 1
        else:
            inserted.setdefault(place, []).append(line)

    woven: list[bytes] = []
    for index in range(len(kept) + 1):
        lines = inserted.get(index, [])
        if any(map(bytes.strip, lines)):
            after_blank = not woven or not woven[-1].strip()
            woven += dropwhile(lambda line: not line.strip(), lines) if after_blank else lines
        woven += [] if index in replaced else kept[index : index + 1]
    return woven


def _whole_block(new: Sequence[bytes], old: Sequence[bytes]) -> tuple[int, int] | None:
    """The lengths of the indented block that both start with, if `new` writes it out to its end."""
    if not new or not old or not new[0].strip() or not (depth := indentation(new[:1])):
        return None
    lengths = []
    for lines in (new, old):
        inside = list(
            takewhile(lambda line: not line.strip() or indentation([line]) >= depth, lines)
        )
        closed = len(inside) < len(lines) and bool(_CLOSER.fullmatch(lines[len(inside)]))
        ends = closed or (len(inside) < len(lines) and bool(inside) and not inside[-1].strip())
        if lines is new and (not ends or any(map(is_placeholder, inside))):
            return None
        while inside and not closed and not inside[-1].strip():
            inside.pop()
        lengths.append(len(inside) + closed)
    return (lengths[0], lengths[1]) if lengths[1] else None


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
