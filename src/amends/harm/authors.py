"""Who made which edit and which commit."""

from collections.abc import Iterable
from typing import NamedTuple

from amends.core.paths import Path
from amends.core.snapshots import Entry, Snapshot, same_content
from amends.resources.files.history import Passage
from amends.resources.git.layout import repository_of
from amends.resources.git.objects import Id
from amends.resources.git.repository import Repository


class _Touch(NamedTuple):
    step: int
    by_agent: bool
    before: Entry | None = None


class GitStep(NamedTuple):
    """An agent's step that may have made commits."""

    step: int
    snapshot: Snapshot  # before it
    before: Repository | None
    after: Repository


class Authors:
    def __init__(self) -> None:
        self._touches: dict[Path, list[_Touch]] = {}
        self._git_steps: dict[Path, list[GitStep]] = {}
        self._last = -1
        self.adopted: set[Id] = set()  # agents' commits that are all that is left of the user's

    def follow(self, passage: Passage, heirs: Iterable[Path]) -> None:
        """`heirs` are files that the step moved the user's work into."""
        self._last = passage.step.id if passage.step else self._last
        by_agent = passage.by == "agent" and not (passage.step and passage.step.guessed)
        for path, before, after, source in passage.changes.deltas:
            if repository_of(path) or (same_content(before, after) and not source):
                continue
            if source:
                self._touches[path] = list(self._touches.get(source, ()))
            if by_agent or path in self._touches:
                self._touches.setdefault(path, []).append(_Touch(self._last, by_agent, before))
        for path in heirs:
            self._touches.setdefault(path, []).append(_Touch(self._last, False))

    def users_version(self, path: Path, step: int, then: Entry | None) -> Entry | None:
        """What a path held before the agents' edits that led up to a step; `then` if none did."""
        for touch in reversed(self._touches.get(path, ())):
            if touch.step < step:
                if not touch.by_agent:
                    break
                then = touch.before
        return then

    def note(self, home: Path, step: GitStep) -> None:
        self._git_steps.setdefault(home, []).append(step)

    def made_ref(self, home: Path, ref: bytes) -> bool:
        steps = self._git_steps.get(home, ())
        return any(ref in s.after.refs and not (s.before and ref in s.before.refs) for s in steps)

    def maker_of(self, home: Path, commit: Id) -> GitStep | None:
        """The agent's step that brought a commit into a repository."""
        for each in () if commit in self.adopted else self._git_steps.get(home, ()):
            if each.after.objects.has(commit):
                return None if each.before and each.before.objects.has(commit) else each
        return None
