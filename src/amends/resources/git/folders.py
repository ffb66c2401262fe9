"""A repository's files, in a snapshot or on the disk."""

import io
import os
import stat
from typing import BinaryIO, Protocol

from amends.core.snapshots import Entry
from amends.store.trees import Trees

_READ_WHOLE = 32 * 10**6


class GitFolder(Protocol):
    """Names have `/` between their parts."""

    def names(self, folder: bytes) -> list[bytes]: ...

    def open(self, name: bytes) -> BinaryIO | None: ...

    def has(self, name: bytes) -> bool: ...

    def identity(self, name: bytes) -> object:
        """Equal for equal files, so that what was parsed once can be shared."""


class StoredFolder:
    def __init__(self, trees: Trees, entry: Entry) -> None:
        self._trees = trees
        self._entry = entry

    def entry(self, name: bytes) -> Entry | None:
        entry: Entry | None = self._entry
        for part in name.split(b"/") if name else ():
            entry = self._trees.children(entry).get(part)
        return entry

    def names(self, folder: bytes) -> list[bytes]:
        return list(self._trees.children(self.entry(folder)))

    def open(self, name: bytes) -> BinaryIO | None:
        entry, objects = self.entry(name), self._trees.objects
        if entry is None or not entry.is_file:
            return None
        whole = entry.size <= _READ_WHOLE and not name.endswith(b".pack")
        return io.BytesIO(objects.get(entry.content)) if whole else objects.open(entry.content)

    def has(self, name: bytes) -> bool:
        return bool((entry := self.entry(name)) and entry.is_file and entry.size)

    def identity(self, name: bytes) -> object:
        return (entry := self.entry(name)) and entry.content


class DiskFolder:
    def __init__(self, path: bytes) -> None:
        self._path = path
        self._opened: list[BinaryIO] = []

    def names(self, folder: bytes) -> list[bytes]:
        try:
            return os.listdir(os.path.join(self._path, folder))
        except (OSError, ValueError):
            return []

    def open(self, name: bytes) -> BinaryIO | None:
        try:
            status = os.stat(path := os.path.join(self._path, name))
            if not stat.S_ISREG(status.st_mode):
                return None
            file = open(path, "rb")  # noqa: SIM115
            if name.endswith((b".pack", b".idx")):
                self._opened.append(file)
                return file
            with file:
                return io.BytesIO(file.read(_READ_WHOLE))
        except (OSError, ValueError):
            return None

    def has(self, name: bytes) -> bool:
        return os.path.isfile(os.path.join(self._path, name))

    def identity(self, name: bytes) -> object:
        return self._path, name

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()


def read(folder: GitFolder, name: bytes) -> bytes:
    file = folder.open(name)
    return file.read() if file else b""
