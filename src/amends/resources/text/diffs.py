"""Diffs for people to read."""

from collections.abc import Iterator

from amends.resources.text.merge import Hunk, hunks

_CONTEXT = 3


def unified(old: bytes, new: bytes) -> Iterator[tuple[str, str]]:
    """The lines of a unified diff, each as its sign (`@`, ` `, `-` or `+`) and its text."""
    before = old.splitlines(keepends=True)
    groups: list[list[Hunk]] = []
    for hunk in hunks(before, new.splitlines(keepends=True)):
        if groups and hunk.start - groups[-1][-1].end <= 2 * _CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    shift = 0
    for group in groups:
        position = max(0, group[0].start - _CONTEXT)
        end = min(len(before), group[-1].end + _CONTEXT)
        growth = sum(len(hunk.lines) - (hunk.end - hunk.start) for hunk in group)
        size = end - position
        yield "@", f"@ -{_span(position, size)} +{_span(position + shift, size + growth)} @@"
        shift += growth
        for hunk in [*group, Hunk(end, end, ())]:
            yield from ((" ", _decoded(line)) for line in before[position : hunk.start])
            yield from (("-", _decoded(line)) for line in before[hunk.start : hunk.end])
            yield from (("+", _decoded(line)) for line in hunk.lines)
            position = hunk.end


def _span(start: int, size: int) -> str:
    return f"{start + bool(size)},{size}"


def _decoded(line: bytes) -> str:
    return line.rstrip(b"\r\n").decode("utf-8", "surrogateescape")
