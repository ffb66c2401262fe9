"""Which commits some tips reach and others do not. It costs what differs, not the history."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

from amends.resources.git.objects import Commit, GitObjects, Id

_OURS, _THEIRS = 1, 2
_SKEW = 20  # commits walked past the apparent end, since clocks can be wrong


class Divergence(NamedTuple):
    """Both lists are newest first. `theirs` goes back about as far as `ours` does."""

    ours: list[Commit]
    theirs: list[Commit]


def diverged(objects: GitObjects, ours: Iterable[Id], theirs: Iterable[Id]) -> Divergence:
    ours, theirs = set(ours), set(theirs)
    if ours <= theirs:
        return Divergence([], [])
    walk = _Walk(objects)
    for side, keys in ((_THEIRS, theirs), (_OURS, ours)):
        for key in sorted(keys):
            walk.mark(key, side)
    walk.run()
    return Divergence(walk.only(_OURS), walk.only(_THEIRS))


def reaches(objects: GitObjects, tips: Iterable[Id], key: Id) -> bool:
    return objects.commit(key) is not None and not diverged(objects, [key], tips).ours


def parents_first(commits: Iterable[Commit]) -> list[Commit]:
    waiting = {commit.id: commit for commit in commits}
    ordered: dict[Id, Commit] = {}
    pending = list(waiting.values())
    while pending:
        commit = pending[-1]
        if earlier := [waiting[key] for key in commit.parents if key in waiting]:
            pending += earlier
        else:
            ordered.setdefault(commit.id, waiting.pop(commit.id, commit))
            pending.pop()
    return list(ordered.values())


class _Walk:
    def __init__(self, objects: GitObjects) -> None:
        self._objects = objects
        self._sides: dict[Id, int] = {}
        self._commits: dict[Id, Commit] = {}
        self._queue: list[tuple[int, int, Id]] = []
        self._walked: set[Id] = set()
        self._open: set[Id] = set()  # queued, and so far only ours

    def mark(self, key: Id, side: int) -> None:
        pending = [key]
        while pending:
            if (commit := self._objects.commit(pending.pop())) is None:
                continue
            known = self._sides.get(commit.id, 0)
            if known & side == side:
                continue
            self._sides[commit.id], self._commits[commit.id] = known | side, commit
            (self._open.add if known | side == _OURS else self._open.discard)(commit.id)
            if commit.id in self._walked:
                pending += commit.parents
            elif not known:
                heapq.heappush(self._queue, (-commit.time, len(self._sides), commit.id))

    def run(self) -> None:
        oldest, patience = float("inf"), _SKEW
        while self._queue and patience:
            commit = self._commits[heapq.heappop(self._queue)[2]]
            self._walked.add(commit.id)
            self._open.discard(commit.id)
            if self._sides[commit.id] == _OURS:
                oldest = min(oldest, commit.time)
            for parent in commit.parents:
                self.mark(parent, self._sides[commit.id])
            patience = _SKEW if self._open or commit.time >= oldest else patience - 1

    def only(self, side: int) -> list[Commit]:
        commits = [self._commits[key] for key, sides in self._sides.items() if sides == side]
        return sorted(parents_first(commits), key=lambda commit: commit.time)[::-1]
