"""The file of judgments, as it stands. A model may be judging too, or a row be taken out."""

import json
from pathlib import Path
from typing import NamedTuple

from amends.preference.judgment_files import append_judgments, read_judgments, row_of
from amends.preference.records import Judgment


class _Stamp(NamedTuple):
    inode: int
    size: int
    time: int


class Stack:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: _Stamp | None = None
        self._judgments: list[Judgment] = []

    def judgments(self) -> list[Judgment]:
        if (stamp := self._stamp_now()) != self._stamp:
            is_empty = not stamp or (stamp.size < 100 and not self._path.read_bytes().strip())
            self._judgments = [] if is_empty else read_judgments(self._path)
            self._stamp = stamp
        return self._judgments

    def add(self, judgment: Judgment) -> None:
        """A long file is not read again if it has grown by this row alone."""
        known, before = self.judgments(), self._stamp
        append_judgments(self._path, [judgment])
        after, line = self._stamp_now(), len(json.dumps(row_of(judgment))) + 1
        if before and after and (after.inode, after.size) == (before.inode, before.size + line):
            self._judgments, self._stamp = [*known, judgment], after

    def _stamp_now(self) -> _Stamp | None:
        try:
            found = self._path.stat()
        except FileNotFoundError:
            return None
        return _Stamp(found.st_ino, found.st_size, found.st_mtime_ns)
