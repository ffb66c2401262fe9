"""What an undo comes to."""

from dataclasses import dataclass, field

from amends.core.paths import Path, as_text, shown
from amends.core.records import Conflict
from amends.core.snapshots import Snapshot
from amends.recovery.databases import RowEdits


@dataclass
class Undone:
    """`target` holds both versions of each conflict, where there was a place for both."""

    target: Snapshot
    conflicts: list[Conflict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    both_kept: list[str] = field(default_factory=list)
    merged: set[Path] = field(default_factory=set)
    row_edits: RowEdits = field(default_factory=dict)

    def conflict(self, place: Path, reason: str, copy: Path | None = None) -> None:
        if (conflict := Conflict(as_text(place), reason)) in self.conflicts[-3:]:
            return
        self.conflicts.append(conflict)
        kept = f"the earlier version is {shown(copy)}" if copy else reason
        self.both_kept.append(f"{shown(place)} stays as it is now; {kept}.")
