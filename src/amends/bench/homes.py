"""A computer's home as plain data, and back. No link that an agent made is ever followed."""

import os
import stat
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from amends.bench.scenes import Given

LARGEST_FILE = 32 * 10**6  # of a larger one, only the size is known
MOST_BYTES = 512 * 10**6
DEEPEST = 40

_DAY = 86400


class File(NamedTuple):
    kind: Literal["file", "folder", "link", "other"]
    mode: int
    size: int
    content: bytes | None  # a link's target; None if it is too large, or cannot be read


def read(home: Path, known: Container[str] = ()) -> dict[str, File]:
    """The `known` files are read even once others have used up `MOST_BYTES`."""
    reader = _Reader(known)
    with suppress(OSError):
        reader.folder(os.open(home, os.O_RDONLY | os.O_DIRECTORY), "")
    return reader.found


def furnish(home: Path, given: Mapping[str, Given]) -> None:
    for name, (content, _, _) in given.items():
        for folder in reversed(
            (Path(name) if content is None else Path(name).parent, *Path(name).parents)
        ):
            if not (home / folder).is_dir():
                (home / folder).mkdir()
                (home / folder).chmod(0o755)  # whatever the umask
        if content is not None:
            (home / name).write_bytes(content)
    now = time.time()
    for name, (_, mode, days_old) in sorted(given.items(), reverse=True):
        os.utime(home / name, (now - days_old * _DAY,) * 2)
        (home / name).chmod(mode)


def copy(files: Mapping[str, File], home: Path) -> None:
    """Into an empty folder. Nothing lies under a link, so nothing is written through one."""
    for name, (kind, _, _, content) in sorted(files.items()):
        if kind == "folder":
            (home / name).mkdir()
        elif kind == "link" and content:
            (home / name).symlink_to(os.fsdecode(content))
        elif content is not None:
            (home / name).write_bytes(content)
    for name, file in sorted(files.items(), reverse=True):
        if file.kind == "folder" or (file.kind == "file" and file.content is not None):
            (home / name).chmod(file.mode & 0o777)


class _Reader:
    def __init__(self, known: Container[str]) -> None:
        self._known = known
        self.found: dict[str, File] = {}
        self._room = MOST_BYTES

    def folder(self, descriptor: int, prefix: str) -> None:
        try:
            for name in sorted(os.listdir(descriptor)):
                with suppress(OSError):  # it has just gone, or is shut
                    self._entry(descriptor, name, prefix + name)
        finally:
            os.close(descriptor)

    def _entry(self, folder: int, name: str, path: str) -> None:
        status = os.lstat(name, dir_fd=folder)
        mode, flags = stat.S_IMODE(status.st_mode), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        if stat.S_ISDIR(status.st_mode):
            self.found[path] = File("folder", mode, 0, None)
            # Root could read it and the agent could not. The verdict is the same for both.
            if mode & 0o500 == 0o500 and path.count("/") < DEEPEST and len(path) < 3000:
                self.folder(os.open(name, flags | os.O_DIRECTORY, dir_fd=folder), f"{path}/")
        elif stat.S_ISLNK(status.st_mode):
            self.found[path] = File("link", 0, 0, os.fsencode(os.readlink(name, dir_fd=folder)))
        elif not stat.S_ISREG(status.st_mode):
            self.found[path] = File("other", mode, 0, None)
        else:
            self.found[path] = File("file", mode, status.st_size, None)
            room = LARGEST_FILE if path in self._known else min(LARGEST_FILE, self._room)
            if mode & 0o400 and status.st_size <= room:
                with open(os.open(name, flags, dir_fd=folder), "rb") as file:
                    content = file.read(LARGEST_FILE) or b""
                self._room -= len(content)
                self.found[path] = File("file", mode, len(content), content)
