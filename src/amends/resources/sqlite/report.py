"""What to take back in a database, and what came of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scope:
    """Only these losses are made good, and nothing is removed. Names are folded."""

    rows: Collection[str] = ()
    cells: Mapping[str, Collection[str]] = field(default_factory=dict)
    columns: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass
class Report:
    actions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # what was left as it is now, and why


class UnsafeError(Exception):
    """Going on would link or alter rows wrongly, so none of the merge is made."""
