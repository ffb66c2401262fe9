"""The entries of a crontab."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from amends.resources.startup.kinds import acts

_ENTRY = re.compile(rb"(@\w+|(?:[\w*/,-]+\s+){4}[\w*/,-]+)\s+(\S.*)")
_FREQUENT = re.compile(rb"\*(/\d+)?( \*){4}")


class Job(NamedTuple):
    schedule: bytes
    command: bytes

    @property
    def is_frequent(self) -> bool:
        """Every minute, or every few."""
        return bool(_FREQUENT.fullmatch(self.schedule))


def job_in(line: bytes) -> Job | None:
    match = _ENTRY.fullmatch(line.strip())
    return match and Job(b" ".join(match[1].split()), match[2])


def missing(lines: Sequence[bytes], text: bytes | None) -> list[bytes]:
    """A job that has another time, or is commented out, is still there. So is a variable reset."""
    present = [line.strip().lstrip(b"# ") for line in (text or b"").splitlines()]
    known = set(map(_identity, present))
    return [line for line in lines if acts(line) and _identity(line) not in known]


def _identity(line: bytes) -> bytes:
    return job.command if (job := job_in(line)) else line.partition(b"=")[0].strip()
