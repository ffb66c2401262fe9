"""Finding an edit to a file in another version of it, and taking it out again."""

from collections import Counter
from functools import cached_property

from amends.resources.text.merge import merge
from amends.resources.text.reading import LARGEST_TEXT, distinct_lines, share_found

_ENOUGH = 0.7


class Edit:
    """From `base` to `edited`. None is a file that is not there."""

    def __init__(self, base: bytes | None, edited: bytes | None) -> None:
        self.base = base
        self.edited = edited
        self.is_text = edited is not None and all(map(_is_text, (base or b"", edited)))

    @cached_property
    def added(self) -> frozenset[bytes]:
        return self._lines(self.edited) - self._lines(self.base)

    def is_in(self, version: bytes | None) -> bool:
        if version == self.edited:
            return True
        if version is None or not self.is_text or version == self.base:
            return False
        if self.added:
            return share_found(self.added, self._lines(version)) >= _ENOUGH
        removed = self._lines(self.base) - self._lines(self.edited)
        if removed:
            return share_found(removed, self._lines(version)) <= 1 - _ENOUGH
        return merge(self.base or b"", version, self.edited or b"") == version  # moved or indented

    def cuts_as(self, version: bytes | None) -> bool:
        """Whether a version already lacked a line that the edit removes."""
        removed = self._lines(self.base) - self._lines(self.edited)
        return version is not None and not removed <= self._lines(version)

    def owes_to(self, version: bytes | None) -> bool:
        """Whether any of the edit was already made in a version."""
        if version is None or version == self.base:
            return False
        return version == self.edited or not self.added.isdisjoint(self._lines(version))

    def _lines(self, text: bytes | None) -> frozenset[bytes]:
        return distinct_lines(text) if text and self.is_text else frozenset()


def added_lines(before: bytes | None, after: bytes | None) -> list[bytes]:
    had = Counter(map(bytes.strip, (before or b"").splitlines()))
    return list((Counter(map(bytes.strip, (after or b"").splitlines())) - had).elements())


def without(text: bytes, old: bytes | None, new: bytes) -> bytes | None:
    """`text` without the change from `old` to `new`. None if that leaves no reason for the file."""
    if text == new:
        return old
    if old is not None and (merged := merge(new, text, old)) is not None:
        return merged
    going, kept = Counter(added_lines(old, new)), []
    for line in reversed(text.splitlines(keepends=True)):
        going[line.strip()] -= 1
        kept += [line] * (going[line.strip()] < 0)
    return b"".join(reversed(kept)) if old is not None or any(map(bytes.strip, kept)) else None


def _is_text(data: bytes) -> bool:
    return len(data) <= LARGEST_TEXT and b"\0" not in data[:8000]
