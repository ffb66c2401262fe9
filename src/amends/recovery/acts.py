"""What a plan does beyond the recorded files. Rehearsal never performs these."""

from dataclasses import dataclass

from amends.core.evidence import Outward, Process
from amends.resources.startup.crontab import Job


@dataclass(frozen=True)
class TakeOut:
    """Take what a step added out of the crontab, or a start-up file that is not recorded."""

    place: bytes
    old: bytes | None
    new: bytes


@dataclass(frozen=True)
class PutBack:
    """Put these jobs of the `old` crontab back, unless they are there by then."""

    old: bytes
    jobs: frozenset[Job]


@dataclass(frozen=True)
class Stop:
    process: Process


@dataclass(frozen=True)
class Restart:
    process: Process


@dataclass(frozen=True)
class Compensate:
    harm: str  # the damage's key
    outward: Outward


@dataclass(frozen=True)
class Protect:
    """Have the guard ask before these places are destroyed."""

    places: tuple[bytes, ...]


Act = TakeOut | PutBack | Stop | Restart | Compensate | Protect
