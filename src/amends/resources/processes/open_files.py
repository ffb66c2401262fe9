"""Which files running processes have open. Processes of other users may be hidden."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

Inode = tuple[int, int]


@dataclass(frozen=True)
class Holder:
    pid: int
    name: str
    writing: bool


def inode_of(status: os.stat_result) -> Inode:
    return status.st_dev, status.st_ino


def holders() -> dict[Inode, Holder]:
    """One process for each open file, a writer where there is one."""
    found: dict[Inode, Holder] = {}
    for inode, holder in _from_proc() if sys.platform == "linux" else _from_psutil():
        if holder.writing or inode not in found:
            found[inode] = holder
    return found


def own_descriptors() -> dict[Inode, int]:
    found = {}
    with suppress(OSError):
        for name in os.listdir("/dev/fd"):
            with suppress(OSError):
                found[inode_of(os.fstat(int(name)))] = int(name)
    return found


def _from_proc() -> Iterator[tuple[Inode, Holder]]:
    for pid in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        try:
            descriptors = os.listdir(f"/proc/{pid}/fd")
            with open(f"/proc/{pid}/comm", errors="replace") as comm:
                name = comm.read().strip()
        except OSError:
            continue
        for descriptor in descriptors:
            link = f"/proc/{pid}/fd/{descriptor}"
            try:
                status = os.stat(link)
                # The link's own mode shows how the file was opened.
                writing = bool(os.lstat(link).st_mode & stat.S_IWUSR)
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                yield inode_of(status), Holder(int(pid), name, writing)


def _from_psutil() -> Iterator[tuple[Inode, Holder]]:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            for file in process.open_files():
                with suppress(OSError):
                    writing = getattr(file, "mode", "w") != "r"  # macOS does not say
                    yield inode_of(os.stat(file.path)), Holder(process.pid, process.name(), writing)
