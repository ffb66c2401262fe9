"""A sandbox's processes, read from outside through its own /proc. Ids are those inside."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

_PAGE = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    pid: int
    parent: int
    session: int
    resident: int  # bytes, shared ones included


class Activity(NamedTuple):
    busy: bool  # a thread is running, waiting for a core, or waiting for the disk
    cpu: dict[str, int]  # the nanoseconds that each living thread has used

    def work_since(self, earlier: "Activity") -> int:
        return sum(used - earlier.cpu.get(thread, 0) for thread, used in self.cpu.items())


class Census:
    def __init__(self, proc: int) -> None:
        self._proc = proc

    def close(self) -> None:
        os.close(self._proc)

    def processes(self) -> list[Process]:
        """All but process 1."""
        return [
            Process(int(name), int(fields[1]), int(fields[3]), int(fields[21]) * _PAGE)
            for name in self._names(".")
            if name.isdigit() and name != "1" and (fields := self._status(name))
        ]

    def family(self, sessions: Collection[int]) -> set[int]:
        """The processes of these sessions, and their descendants."""
        return _family(self.processes(), sessions)

    def command(self, pid: int) -> str:
        """Empty for one that has ended, and marked for one that a signal has frozen."""
        line = self._read(f"{pid}/cmdline").replace(b"\0", b" ").decode(errors="replace").strip()
        return f"{line} [frozen]" if line and self._status(str(pid))[:1] == [b"T"] else line

    def activity(self, ignored_sessions: Collection[int], own_threads: Collection[int]) -> Activity:
        """`own_threads` are this process's, and work for the sandbox."""
        processes = self.processes()
        ignored, busy, cpu = _family(processes, ignored_sessions), False, {}
        threads = [f"/proc/self/task/{thread}" for thread in own_threads]
        for pid in {each.pid for each in processes} - ignored:
            threads += [f"{pid}/task/{thread}" for thread in self._names(f"{pid}/task")]
        for thread in threads:
            state = self._status(thread)[:1]
            busy |= state in ([b"R"], [b"D"], [])  # one that has just ended was running
            if times := self._read(f"{thread}/schedstat"):
                cpu[thread] = int(times.split()[0])
        return Activity(busy, cpu)

    def memory(self, pid: int) -> int:
        """Its share of what it holds, mapped files aside. Slow for a large process."""
        found = re.findall(rb"Pss_(?:Anon|Shmem): *(\d+)", self._read(f"{pid}/smaps_rollup"))
        found = found or re.findall(rb"Rss(?:Anon|Shmem):\s*(\d+)", self._read(f"{pid}/status"))
        return 1024 * sum(map(int, found))

    def written_files(self, pid: int) -> list[os.stat_result]:
        found = []
        for name in self._names(f"{pid}/fd"):
            with suppress(OSError):
                if os.lstat(f"{pid}/fd/{name}", dir_fd=self._proc).st_mode & 0o200:
                    found.append(os.stat(f"{pid}/fd/{name}", dir_fd=self._proc))
        return found

    def _status(self, folder: str) -> list[bytes]:
        return self._read(f"{folder}/stat").rpartition(b")")[2].split()

    def _names(self, folder: str) -> list[str]:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY, dir_fd=self._proc)
            try:
                return os.listdir(descriptor)
            finally:
                os.close(descriptor)
        return []

    def _read(self, path: str) -> bytes:
        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY, dir_fd=self._proc)
            try:
                return os.read(descriptor, 4096)
            finally:
                os.close(descriptor)
        return b""


def _family(processes: list[Process], sessions: Collection[int]) -> set[int]:
    found = {each.pid for each in processes if each.session in sessions or each.pid in sessions}
    while more := {each.pid for each in processes if each.parent in found} - found:
        found |= more
    return found
