"""Finding repositories in snapshots, and the folders that they are checked out in."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Entry, Snapshot
from amends.resources.files.changes import Changes
from amends.resources.git.folders import StoredFolder, read
from amends.resources.git.index import Index
from amends.resources.git.layout import GIT, part_of
from amends.resources.git.objects import Commit, Parsed
from amends.resources.git.packs import UnreadableError
from amends.resources.git.repository import Repository
from amends.resources.text.reading import text_of
from amends.store.trees import Trees

_MIDWAY = {b"MERGE_HEAD", b"CHERRY_PICK_HEAD", b"REVERT_HEAD", b"rebase-merge", b"rebase-apply"}
_SHORTENED = (4).to_bytes(4)  # the version of an index that does not spell its names out


class Geography(Protocol):
    def absolute(self, path: Path) -> bytes: ...

    def locate(self, absolute: bytes, roots: Iterable[bytes]) -> Path | None: ...


@dataclass(frozen=True)
class Checkout:
    """A worktree. A linked one has its HEAD and index under `worktrees/NAME/`."""

    home: Path  # of its repository
    repository: Repository
    top: bytes
    prefix: bytes = b""

    @property
    def head(self) -> Commit | None:
        return self.repository.head(self.prefix + b"HEAD")

    @property
    def branch(self) -> bytes | None:
        return self.repository.heads.get(self.prefix + b"HEAD")

    @property
    def is_midway(self) -> bool:
        """Whether git has stopped in a merge, a rebase or the like."""
        return not _MIDWAY.isdisjoint(self.repository.folder.names(self.prefix.rstrip(b"/")))

    @property
    def index_path(self) -> Path:
        return (*self.home, *(self.prefix + b"index").split(b"/"))


class Repositories:
    def __init__(self, trees: Trees, places: Geography) -> None:
        self.trees = trees
        self.places = places
        self._parsed = Parsed()
        self._opened = lru_cache(maxsize=32)(self._open)
        self._bytes = lru_cache(maxsize=4)(trees.objects.get)
        self._index = lru_cache(maxsize=4)(self._parse_index)

    def at(self, snapshot: Snapshot, home: Path) -> Repository | None:
        """None where there is no repository, or none that can be read."""
        entry = self.trees.find(snapshot, home)
        found = self._opened(entry) if entry and entry.is_folder else None
        return found if isinstance(found, Repository) else None

    def fault(self, snapshot: Snapshot, home: Path) -> str | None:
        entry = self.trees.find(snapshot, home)
        found = self._opened(entry) if entry and entry.is_folder else None
        return found if isinstance(found, str) else None

    def changed(self, changes: Changes, *parts: bytes) -> list[Path]:
        """The repositories in which anything changed, or one of these parts did."""
        found = (part_of(path) for path, _, _ in changes.visible if _may_be_in_git(path))
        wanted = (each for each in found if each and (not parts or {*each[1]} & {*parts}))
        return list(dict.fromkeys(home for home, _ in wanted))

    def checkouts(self, snapshot: Snapshot, home: Path) -> list[Checkout]:
        if (repository := self.at(snapshot, home)) is None:
            return []
        folder, found = self.places.absolute(home), {}
        if repository.settings.get(b"core.bare") != b"true":
            found[b""] = os.path.join(folder, repository.settings.get(b"core.worktree", b".."))
        for name in repository.folder.names(b"worktrees"):
            prefix = b"worktrees/%s/" % name
            if link := read(repository.folder, prefix + b"gitdir").rstrip(b"\r\n"):
                found[prefix] = os.path.join(folder, prefix, link, b"..")
        return [Checkout(home, repository, os.path.normpath(top), p) for p, top in found.items()]

    def checkout_of(self, snapshot: Snapshot, path: Path) -> tuple[Checkout, bytes] | None:
        """The worktree that a file is in, and the file's name there."""
        absolute = self.places.absolute(path)
        for checkout in self._nearest(snapshot, path):
            if absolute.startswith(checkout.top + b"/"):
                return checkout, absolute[len(checkout.top) + 1 :]
        return None

    def path_of(self, snapshot: Snapshot, checkout: Checkout, name: bytes) -> Path | None:
        """None for a file that is not recorded, or whose name git would refuse."""
        if {b"", b".", b"..", GIT} & {*name.lower().split(b"/")}:
            return None
        return self.places.locate(os.path.join(checkout.top, name), snapshot.roots)

    def index(self, snapshot: Snapshot, checkout: Checkout) -> Index:
        entry = self.trees.find(snapshot, checkout.index_path)
        content = entry.content if entry and entry.is_file else None
        return self._index(content, checkout.repository.objects.algorithm)

    def newly_tracked(self, changes: Changes, endings: re.Pattern[bytes]) -> Iterator[Path]:
        """The files with such an ending that a step staged. The pattern ends in a NUL."""
        sides = changes.before, changes.after
        for home in self.changed(changes, b"index"):
            for checkout in self.checkouts(changes.after, home):
                old, new = (self._index_bytes(each, checkout) for each in sides)
                if new[4:8] != _SHORTENED and len(endings.findall(new)) <= len(
                    endings.findall(old)
                ):
                    continue  # spares a large parse
                with suppress(UnreadableError):
                    had, has = (self.index(each, checkout).names for each in sides)
                    names = (name for name in sorted(has - had) if endings.search(name + b"\0"))
                    yield from filter(
                        None, (self.path_of(changes.after, checkout, n) for n in names)
                    )

    def tracks(self, snapshot: Snapshot, path: Path) -> bool:
        """Whether the next commit will hold a file."""
        if not (found := self.checkout_of(snapshot, path)):
            return False
        data = self._index_bytes(snapshot, found[0])
        if data[4:8] != _SHORTENED and found[1] + b"\0" not in data:  # spares a large parse
            return False
        with suppress(UnreadableError):
            return self.index(snapshot, found[0]).get(found[1]) is not None
        return False

    def _index_bytes(self, snapshot: Snapshot, checkout: Checkout) -> bytes:
        entry = self.trees.find(snapshot, checkout.index_path)
        return self._bytes(entry.content) if entry and entry.is_file else b""

    def _nearest(self, snapshot: Snapshot, path: Path) -> list[Checkout]:
        for folder in reversed(list(ancestors(path))):
            entry = self.trees.find(snapshot, (*folder, GIT))
            if entry and entry.is_folder:
                return self.checkouts(snapshot, (*folder, GIT))[:1]
            if link := text_of(self.trees.objects, entry):
                return self._linked(snapshot, self.places.absolute(folder), link)
        watched = sorted((root for root in snapshot.roots if root.endswith(b"/.git")), key=len)
        return [each for root in watched for each in self.checkouts(snapshot, (root,))]

    def _linked(self, snapshot: Snapshot, top: bytes, link: bytes) -> list[Checkout]:
        folder, prefix = linked_folder(top, link)
        home = self.places.locate(folder, snapshot.roots)
        repository = self.at(snapshot, home) if home else None
        return [Checkout(home, repository, top, prefix)] if home and repository else []

    def _open(self, entry: Entry) -> Repository | str:
        try:
            return Repository(StoredFolder(self.trees, entry), self._parsed)
        except UnreadableError as error:
            return str(error)

    def _parse_index(self, content: bytes | None, algorithm: str) -> Index:
        return Index(self.trees.objects.get(content) if content else b"", algorithm)


def linked_folder(top: bytes, link: bytes) -> tuple[bytes, bytes]:
    """The repository that a `.git` file points to, and the worktree's prefix in it."""
    folder = os.path.normpath(os.path.join(top, link.removeprefix(b"gitdir:").strip()))
    above, name = os.path.split(folder)
    if os.path.basename(above) == b"worktrees":
        return os.path.dirname(above), b"worktrees/%s/" % name
    return folder, b""


def _may_be_in_git(path: Path) -> bool:
    return GIT in b"".join(path)
