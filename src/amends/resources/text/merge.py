"""Three-way merge of text, line by line. It needs no git."""

import bisect
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib is quadratic, so a larger stretch with no line to anchor on is one hunk.
_MOST_PAIRS = 1_000_000
_LEADS_IN = re.compile(rb"^\s*@|[:{(\\]\s*$")


class Hunk(NamedTuple):
    """Lines `start` to `end` of the base give way to `lines`."""

    start: int
    end: int
    lines: Sequence[bytes]


def merge(base: bytes, ours: bytes, theirs: bytes, *, both_insert: bool = False) -> bytes | None:
    """Both sides' changes to `base`, or None where they change the same lines.

    Two insertions at one place conflict, unless `both_insert` puts theirs before ours.
    """
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    ending = _chosen(*(line_ending(text) or line_ending(base) for text in (base, ours, theirs)))
    uniform = all(map(_has_one_ending, (base, ours, theirs)))
    old, mine, other = (_lines(text, uniform) for text in (base, ours, theirs))
    if len(old) > 1 and any(set(side).isdisjoint(old) for side in (mine, other)):
        return None  # one side started afresh, so the other's lines have no place in it
    their_hunks = hunks(old, other)
    repeated = {(hunk.start, hunk.end, *hunk.lines) for hunk in their_hunks}
    our_hunks = [h for h in hunks(old, mine) if (h.start, h.end, *h.lines) not in repeated]

    merged: list[bytes] = []
    last: Hunk | None = None
    last_is_ours = False
    sided = [(hunk, False) for hunk in their_hunks] + [(hunk, True) for hunk in our_hunks]
    for hunk, is_ours in sorted(sided, key=lambda each: each[0][:2]):
        if last and is_ours != last_is_ours and _collide(old, last, hunk, both_insert):
            return None
        merged += [*old[last.end if last else 0 : hunk.start], *hunk.lines]
        last, last_is_ours = hunk, is_ours
    text = b"".join([*merged, *old[last.end if last else 0 :]])
    if _chosen(*(_is_unterminated(each) for each in (base, ours, theirs))):
        text = text.removesuffix(b"\n")
    return text.replace(b"\n", b"\r\n") if uniform and ending == b"\r\n" else text


def line_ending(text: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in text else b"\n" if b"\n" in text else b""


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    """What turns `old` into `new`."""
    return [
        hunk
        for start, end, lines in gaps(old, new)
        for hunk in _between(old[start:end], lines, start)
    ]


def gaps(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[Hunk]:
    """The stretches between the lines that each has exactly once. They may be equal."""
    i = j = 0
    for next_i, next_j in [*_anchors(old, new), (len(old), len(new))]:
        if i < next_i or j < next_j:
            yield Hunk(i, next_i, new[j:next_j])
        i, j = next_i + 1, next_j + 1


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The longest run of unique lines that both have in the same order (patience sorting)."""
    in_old, in_new = Counter(old), Counter(new)
    place = {line: j for j, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(i, place[line]) for i, line in enumerate(old) if line in place and line.strip()]
    ends: list[int] = []
    previous: list[int] = []
    for index, (_, j) in enumerate(pairs):
        pile = bisect.bisect_left(ends, j, key=lambda end: pairs[end][1])
        previous.append(ends[pile - 1] if pile else -1)
        ends[pile : pile + 1] = [index]
    run, index = [], ends[-1] if ends else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]


def _between(old: Sequence[bytes], new: Sequence[bytes], offset: int) -> Iterator[Hunk]:
    head = tail = 0
    shorter = min(len(old), len(new))
    while head < shorter and old[head] == new[head]:
        head += 1
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old, new, offset = old[head : len(old) - tail], new[head : len(new) - tail], offset + head
    if len(old) * len(new) > _MOST_PAIRS:
        yield Hunk(offset, offset + len(old), new)
    elif old or new:
        for tag, i, next_i, j, next_j in SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                yield Hunk(offset + i, offset + next_i, new[j:next_j])


def _collide(base: Sequence[bytes], first: Hunk, second: Hunk, both_insert: bool) -> bool:
    if second.start < first.end:
        return True
    gone_first, gone_second = base[first.start : first.end], base[second.start : second.end]
    # Among equal lines, one change made by both sides can look like two.
    shared = {*gone_first} & {*gone_second} | {*first.lines} & {*second.lines}
    if shared and shared.issuperset(base[first.end : second.start]):
        return not both_insert or any(map(bytes.strip, shared))
    if second.start > first.end:
        return False
    if not gone_first and not gone_second:
        return not both_insert
    # Neighbours merge, unless one side's new lines hang on lines that the other removes.
    if not first.lines and not gone_second:
        return indentation(second.lines) > indentation(gone_first)
    if not second.lines and not gone_first:
        return indentation(gone_second) > indentation(first.lines) or bool(
            _LEADS_IN.search(first.lines[-1])
        )
    return False


def indentation(lines: Sequence[bytes]) -> int:
    return next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)


def _chosen(base: object, ours: object, theirs: object) -> object:
    return theirs if ours == base else ours


def _has_one_ending(text: bytes) -> bool:
    return text.count(b"\r\n") in (0, text.count(b"\n"))


def _is_unterminated(text: bytes) -> bool:
    return bool(text) and not text.endswith(b"\n")


def _lines(text: bytes, uniform: bool) -> list[bytes]:
    text = text.replace(b"\r\n", b"\n") if uniform else text
    return [line + b"\n" for line in text.removesuffix(b"\n").split(b"\n")] if text else []
