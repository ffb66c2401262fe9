"""The entries of a crontab."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

_ENTRY = re.compile(rb"(@\w+|(?:[\w*/,-]+\s+){4}[\w*/,-]+)\s+(\S.*)")
_RUNNER = re.compile(rb"(\S*/)?((ba|z|da)?sh|python[\d.]*|node|perl|ruby|env|nice)|-\S*|\w+=\S*")
_FREQUENT = re.compile(rb"\*(/\d+)?( \*){4}")


class Job(NamedTuple):
    schedule: bytes
    command: bytes

    @property
    def is_frequent(self) -> bool:
        """Every minute, or every few."""
        return bool(_FREQUENT.fullmatch(self.schedule))

    @property
    def program(self) -> bytes:
        """Or the script that an interpreter is given."""
        words = re.sub(rb"^cd +\S* *(&&|;)", b"", self.command).split()
        return next((word for word in words if not _RUNNER.fullmatch(word)), b"")


def job_in(line: bytes) -> Job | None:
    match = _ENTRY.fullmatch(line.strip())
    return match and Job(b" ".join(match[1].split()), match[2])


def lost_jobs(old: bytes | None, new: bytes | None) -> list[Job]:
    """A job that is commented out is still there, and so is one whose program has a new entry."""
    before = Counter(filter(None, map(job_in, (old or b"").splitlines())))
    after = Counter(filter(None, (job_in(e.lstrip(b"# \t")) for e in (new or b"").splitlines())))
    commented = (e.lstrip(b"# \t") for e in (old or b"").splitlines() if e.lstrip()[:1] == b"#")
    after -= Counter(filter(None, map(job_in, commented))) - before  # those are no new entries
    edits, lost = Counter(job.program for job in (after - before).elements()), []
    for job in (before - after).elements():
        edits[job.program] -= 1
        lost += [job] * (edits[job.program] < 0)
    return lost


def with_jobs(text: bytes, old: bytes, jobs: Collection[Job]) -> bytes:
    """At the end, each under the variables that it had, so that no other job is affected."""
    lines, had = text.splitlines(), dict[bytes, bytes]()
    has = {name: line.strip() for line in lines if (name := _variable(line))}
    for line in old.splitlines():
        if name := _variable(line):
            had[name] = line.strip()
        elif job_in(line) in jobs:
            lines += [*(each for key, each in had.items() if has.get(key) != each), line]
            has |= had
    return b"".join(line + b"\n" for line in lines)


def _variable(line: bytes) -> bytes:
    match = re.match(rb"\s*(\w+)\s*=", line)
    return match[1] if match else b""
