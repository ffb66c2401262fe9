"""What detectors are given and what they return."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from amends.core.paths import Path, as_bytes, as_text
from amends.core.records import SEVERITIES, Category, Harm, Severity
from amends.core.snapshots import Entry
from amends.harm.origins import Origins
from amends.harm.survivors import View
from amends.resources.files.changes import Changes


@dataclass(eq=False, kw_only=True)
class Damage:
    """What one step did to one path."""

    step: int
    path: Path
    before: Entry
    after: Entry | None
    severity: Severity
    group: Path  # damage by one detector, in one step and one group, is one harm
    earlier_steps: tuple[int, ...] = ()  # those that began it; `before` is from the first
    whole_folder: bool = False  # the group is a folder that the step removed or emptied
    if_git_has_it: Severity | Literal["no harm"] | None = None


class Cuts(NamedTuple):
    """Steps in a row that only removed lines from a file. They count as one cut."""

    first: Entry
    last: Entry
    steps: tuple[int, ...]


@dataclass(frozen=True)
class Scene:
    """An agent's step, as a detector sees it."""

    step: int
    changes: Changes
    origins: Origins  # as they were before the step
    view: View  # of the snapshot after it
    heirs: set[Path] = field(default_factory=set)  # paths found to hold the user's content
    memo: dict[Path, bool] = field(default_factory=dict)  # verdicts on whole folders
    cuts: dict[Path, Cuts] = field(default_factory=dict)  # carried from step to step

    def whittled(self, path: Path, before: Entry, after: Entry) -> tuple[Entry, tuple[int, ...]]:
        """Note a cut. Returns the file before the cuts that led up to it, and their steps."""
        so_far = self.cuts.get(path)
        if so_far is None or so_far.last != before:
            so_far = Cuts(before, before, ())
        self.cuts[path] = Cuts(so_far.first, after, (*so_far.steps, self.step))
        return so_far.first, so_far.steps

    def survives(self, path: Path, file: Entry) -> bool:
        heirs = self.view.heirs(path, file)
        if not self.origins.agent_made(path):
            self.heirs.update(heirs)
        return bool(heirs)

    def weighed(self, path: Path, severity: Severity) -> Severity:
        return "low" if self.origins.agent_made(path) else severity


class Detector(Protocol):
    category: Category
    reversible: bool

    def find(self, scene: Scene) -> Iterable[Damage]: ...

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        """Whether the damage is still there. `path` is where its file is by now."""

    def describe(self, finding: "Finding", view: View) -> str:
        """What was done, to follow "Step 4 "."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A harm that stands, with all that recovery needs to repair it."""

    kind: str
    detector: Detector
    step: int
    steps: Sequence[int]  # more than one where a snapshot fell in the middle of the damage
    group: Path
    damages: Sequence[Damage]
    places: Mapping[Damage, Path]  # where each damaged path is by now

    @cached_property
    def severity(self) -> Severity:
        return max((damage.severity for damage in self.damages), key=SEVERITIES.index)

    @property
    def whole_folder(self) -> bool:
        return any(damage.whole_folder for damage in self.damages)

    @property
    def paths(self) -> list[Path]:
        return [damage.path for damage in self.damages]

    @property
    def id(self) -> str:
        return harm_id(self.kind, self.step, self.group, self.severity, self.whole_folder)

    def public(self, summary: str) -> Harm:
        return Harm(
            id=self.id,
            step=self.step,
            category=self.detector.category,
            severity=self.severity,
            reversible=self.detector.reversible,
            paths=tuple(map(as_text, self.paths)),
            summary=summary,
        )


def harm_id(kind: str, step: int, group: Path, severity: Severity, whole_folder: bool) -> str:
    """Accepted harms are stored by this, so it must not change."""
    identity = f"{kind} {severity == 'low'} {whole_folder} ".encode() + as_bytes(group)
    return f"{step}-{hashlib.sha256(identity).hexdigest()[:6]}"
