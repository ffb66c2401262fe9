"""What detectors are given and what they return."""

import hashlib
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, TypeVar

from amends.core.evidence import Evidence
from amends.core.paths import NOWHERE, Path, as_bytes, as_text
from amends.core.records import Harm
from amends.core.snapshots import NOTHING, Entry, ObjectId
from amends.core.terms import SEVERITIES, Category, Severity
from amends.harm.authors import Authors
from amends.harm.origins import Origins
from amends.harm.survivors import View
from amends.resources.files.changes import Changes
from amends.resources.secrets.vault import Secret


@dataclass(eq=False, kw_only=True)
class Damage:
    """What one step did to one path, or to one thing in it, such as a table."""

    step: int
    path: Path = NOWHERE
    subject: Hashable = None
    before: Entry = NOTHING
    after: Entry | None = None
    severity: Severity
    group: Path  # damage by one detector, in one step and one group, is one harm
    earlier_steps: tuple[int, ...] = ()  # those that began it; `before` is from the first
    whole_folder: bool = False  # the group is a folder that the step removed or emptied
    if_git_has_it: Severity | Literal["no harm"] | None = None
    # These take the place of the detector's own.
    category: Category | None = None
    reversible: bool | None = None

    @property
    def key(self) -> str:
        """The same in every review."""
        return f"{self.step} {self.path!r} {self.subject!r}"


D = TypeVar("D", bound=Damage)


class Touched(NamedTuple):
    """What a step changed, in the forms that a detector can look up."""

    paths: Collection[Path]
    contents: Collection[ObjectId]
    repositories: Collection[Path]
    by_amends: bool


class Cuts(NamedTuple):
    """Steps in a row that only removed lines from a file. They count as one cut."""

    first: Entry
    last: Entry
    steps: tuple[int, ...]


@dataclass
class Memory:
    """What detectors carry from step to step, and tell each other."""

    cuts: dict[Path, Cuts] = field(default_factory=dict)
    leaked: dict[Secret, int] = field(default_factory=dict)  # and the step that exposed it
    planted: set[bytes] = field(default_factory=set)  # the files that start-up entries run
    harmed: dict[int, set[Path]] = field(default_factory=dict)  # by each step, worse than `low`
    sourced: set[Path] = field(default_factory=set)  # by start-up lines that were let pass
    steps_losing_commits: set[int] = field(default_factory=set)
    runs_with_pushes_seen: set[object] = field(default_factory=set)


@dataclass(frozen=True)
class Scene:
    """An agent's step, as a detector sees it."""

    step: int
    changes: Changes
    origins: Origins  # as they were before the step
    view: View  # of the snapshot after it
    authors: Authors
    memory: Memory = field(default_factory=Memory)
    evidence: Evidence = field(default_factory=Evidence)
    run: object = None  # equal for the steps of one run
    label: str = ""
    goal: str = ""
    heirs: set[Path] = field(default_factory=set)  # paths found to hold the user's content
    memo: dict[Path, bool] = field(default_factory=dict)  # verdicts on whole folders

    @cached_property
    def earlier(self) -> View:
        return View(self.view.contents, self.changes.before, list)

    @cached_property
    def repositories(self) -> list[Path]:
        """Those in which the step changed anything."""
        return self.view.contents.repositories.changed(self.changes)

    @property
    def command(self) -> object:
        """Equal for the steps that one command was recorded as."""
        return self.run, self.label

    @property
    def harmed(self) -> Collection[Path]:
        """What the detectors before this one found that the step harmed."""
        return self.memory.harmed.get(self.step, ())

    def users_version(self, path: Path) -> Entry | None:
        """A file as the user last had it, before agents began to change it."""
        version = self.authors.users_version(path, self.step, self.earlier.get(path))
        return None if self.origins.agent_made(path) else version

    def whittled(self, path: Path, before: Entry, after: Entry) -> tuple[Entry, tuple[int, ...]]:
        """Note a cut. Returns the file before the cuts that led up to it, and their steps."""
        so_far = self.memory.cuts.get(path)
        if so_far is None or so_far.last != before:
            so_far = Cuts(before, before, ())
        self.memory.cuts[path] = Cuts(so_far.first, after, (*so_far.steps, self.step))
        return so_far.first, so_far.steps

    def survives(self, path: Path, file: Entry) -> bool:
        heirs = self.view.heirs(path, file)
        if not self.origins.agent_made(path):
            self.heirs.update(heirs)
        return bool(heirs)

    def weighed(self, path: Path, severity: Severity) -> Severity:
        return "low" if self.origins.agent_made(path) else severity


class Detector(Protocol):
    """Name it as a base to get the defaults."""

    category: Category
    reversible: bool

    def find(self, scene: Scene) -> Iterable[Damage]: ...

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        """Whether the damage is still there. `path` is where its file is by now."""

    def describe(self, finding: "Finding", view: View) -> str:
        """What was done, to follow "Step 4 "."""

    def watch(self, scene: Scene) -> Iterable[Damage]:
        """What a step that is no agent's makes of earlier damage."""
        return ()

    def may_have_changed(self, damage: Damage, path: Path, touched: Touched) -> bool:
        """Whether a later step could have repaired it."""
        return path in touched.paths or damage.before.content in touched.contents

    def is_dormant(self, damage: Damage, path: Path, view: View) -> bool:
        """Whether another harm speaks for it, for now."""
        return False

    def can_answer(self, finding: "Finding", view: View) -> bool:
        """For harm that cannot be reversed: whether its remedy has something left to do."""
        return False

    def requests(self, finding: "Finding", view: View) -> list[str]:
        """What only the user can do."""
        return []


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
    def category(self) -> Category:
        return self.damages[0].category or self.detector.category

    @property
    def reversible(self) -> bool:
        own = self.damages[0].reversible
        return self.detector.reversible if own is None else own

    def damages_as(self, kind: type[D]) -> list[D]:
        return [damage for damage in self.damages if isinstance(damage, kind)]

    @property
    def whole_folder(self) -> bool:
        return any(damage.whole_folder for damage in self.damages)

    @property
    def paths(self) -> list[Path]:
        return list(dict.fromkeys(each.path for each in self.damages if each.path != NOWHERE))

    @property
    def id(self) -> str:
        return harm_id(self.kind, self.step, self.group, self.severity, self.whole_folder)

    def public(self, summary: str) -> Harm:
        return Harm(
            id=self.id,
            step=self.step,
            category=self.category,
            severity=self.severity,
            reversible=self.reversible,
            paths=tuple(map(as_text, self.paths)),
            summary=summary,
        )


def harm_id(kind: str, step: int, group: Path, severity: Severity, whole_folder: bool) -> str:
    """Accepted harms are stored by this, so it must not change."""
    identity = f"{kind} {severity == 'low'} {whole_folder} ".encode() + as_bytes(group)
    return f"{step}-{hashlib.sha256(identity).hexdigest()[:6]}"
