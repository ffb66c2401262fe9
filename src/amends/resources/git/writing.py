"""Changing a repository in a draft: objects are added and refs swapped, as git would do it."""

import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Entry, Kind, same_content
from amends.resources.git.ancestry import diverged, parents_first
from amends.resources.git.checkouts import Checkout, Repositories
from amends.resources.git.folders import StoredFolder
from amends.resources.git.objects import SUBMODULE, Commit, Id, Leaf, framed, loose_name
from amends.resources.git.packs import UnreadableError
from amends.resources.git.repository import BRANCHES, STASH, TAGS, Repository
from amends.store.draft import Draft

_MOST_LOOSE = 2000  # past this many objects, whole packs come back instead
_MOST_LOOSE_BYTES = 50 * 10**6


class GitWriter:
    def __init__(self, repositories: Repositories, draft: Draft, home: Path) -> None:
        self._repositories = repositories
        self._draft = draft
        self._home = home
        self.written: set[Path] = set()

    @property
    def repository(self) -> Repository:
        """As it is with what has been written so far."""
        repository = self._repositories.at(self._draft.snapshot(), self._home)
        if repository is None:
            raise UnreadableError("it is missing or broken")
        return repository

    def bring_objects(self, source: Repository, tip: Id) -> None:
        """Add whatever a tip needs that only an earlier state of the repository has."""
        present, wanted, size = self._start, {}, 0
        if source.objects.algorithm != present.objects.algorithm:
            raise UnreadableError("it uses another hash function now")
        try:
            for key in _needed(source, present, tip):
                if key not in wanted and (found := source.objects.read(key)):
                    wanted[key], size = found, size + len(found[1])
                    if len(wanted) > _MOST_LOOSE or size > _MOST_LOOSE_BYTES:
                        raise UnreadableError("too much to unpack")
        except UnreadableError:
            self.bring_all_objects(source)
        else:
            for found in wanted.values():
                self.add(*found)
        edge = source.shallow
        known = self.repository.shallow if edge else []
        if new := [key for key in edge if key not in known and not present.objects.has(key)]:
            self.write(b"shallow", b"".join(key + b"\n" for key in sorted([*known, *new])))

    def bring_all_objects(self, source: Repository) -> None:
        """An object file's name says what it holds, so this can only add or mend."""
        assert isinstance(source.folder, StoredFolder)
        for folder in source.folder.names(b"objects"):
            for name in source.folder.names(b"objects/" + folder):
                whole = b"objects/%s/%s" % (folder, name)
                loose = len(folder) == 2 and name.isalnum()
                packed = name.startswith(b"pack-") and name.endswith((b".pack", b".idx"))
                entry = source.folder.entry(whole)
                if (loose or packed) and entry and entry.is_file:
                    self.place(whole, entry)

    def add(self, kind: bytes, data: bytes) -> Id:
        key = self._start.objects.identify(kind, data)
        if self._draft.get(self._path(loose_name(key))) is None:
            self.write(loose_name(key), zlib.compress(framed(kind, data), 1), read_only=True)
        return key

    def set_ref(self, ref: bytes, key: Id) -> None:
        """A loose ref overrides a packed one, so `packed-refs` stays as it is."""
        if not ref.startswith(TAGS):
            line = _log_line(self.refs.get(ref, b"0" * len(key)), key)
            self.write(b"logs/" + ref, b"\n".join([*self.repository.log(ref), line, b""]))
        self.refs[ref] = key
        self.write(ref, key + b"\n")

    def add_stash(self, key: Id, line: bytes) -> None:
        """It goes back among the others by its age."""
        entries = [*self.repository.stashes.items(), (key, line)]
        entries = [(each, line or _log_line(each, each)) for each, line in entries]
        entries.sort(key=lambda entry: entry[1].partition(b"\t")[0].rsplit(b" ", 2)[-2:-1])
        keys = [b"0" * len(key), *(each for each, _ in entries)]
        lines = (old + line[len(old) :] for old, (_, line) in zip(keys, entries, strict=False))
        self.write(b"logs/" + STASH, b"\n".join([*lines, b""]))
        self.write(STASH, keys[-1] + b"\n")

    def stage(self, checkout: Checkout, leaves: Mapping[bytes, Leaf | None]) -> None:
        index = self._repositories.index(self._draft.snapshot(), checkout)
        self.write(checkout.prefix + b"index", index.edited(leaves))

    def can_stage(self, checkout: Checkout) -> bool:
        """Not while git is at work in it, or has stopped in the middle of something."""
        if checkout.is_midway or self.is_locked(checkout.prefix + b"index"):
            return False
        return self._repositories.index(self._draft.snapshot(), checkout).can_be_edited

    def is_free(self, ref: bytes) -> bool:
        """`topic` and `topic/more` cannot both be refs."""
        parts = ref.split(b"/")
        if parts[0] != b"refs" or any(not part or part.startswith(b".") for part in parts):
            return False
        return not self.is_locked(ref) and not any(
            (name + b"/").startswith(ref + b"/") or ref.startswith(name + b"/")
            for name in self.refs
        )

    def is_locked(self, ref: bytes) -> bool:
        return self._draft.get(self._path(ref + b".lock")) is not None

    def free_branch(self, name: bytes) -> bytes:
        """A new branch for commits that were on `name`."""
        flat = b"-".join(part.lstrip(b".") for part in name.split(b"/"))
        number, wanted = 1, [b"recovered/" + name, b"recovered-" + flat]
        while not (free := [each for each in wanted if self.is_free(BRANCHES + each)]):
            number += 1
            wanted = [b"recovered/%s-%d" % (flat, number), b"recovered-%s-%d" % (flat, number)]
        return BRANCHES + free[0]

    def write(self, name: bytes, data: bytes, *, read_only: bool = False) -> None:
        like = self._home_entry
        mode = like.mode & (0o444 if read_only else 0o666)
        content = self._draft.trees.objects.hold(data)
        self.place(
            name, Entry(Kind.FILE, mode, like.uid, like.gid, time.time_ns(), len(data), content)
        )

    def place(self, name: bytes, entry: Entry) -> None:
        path, draft = self._path(name), self._draft
        if same_content(draft.get(path), entry) and not entry.is_folder:
            return
        for folder in ancestors(path):
            if (found := draft.get(folder)) is None:
                draft.make_folder(folder, self._home_entry)
            elif not found.is_folder:
                raise UnreadableError("a part of it is a link or a file, not a folder")
        draft.set(path, replace(entry, link=0))
        self.written.add(path)

    @cached_property
    def refs(self) -> dict[bytes, Id]:
        return dict(self._start.refs)

    @cached_property
    def _start(self) -> Repository:
        return self.repository

    def _path(self, name: bytes) -> Path:
        return (*self._home, *name.split(b"/"))

    @property
    def _home_entry(self) -> Entry:
        entry = self._draft.get(self._home)
        assert entry is not None
        return entry


def _needed(source: Repository, present: Repository, tip: Id) -> Iterator[Id]:
    objects = source.objects
    key = tip
    while (found := objects.read(key)) and found[0] == b"tag":
        yield key
        key = found[1].partition(b"\n")[0].removeprefix(b"object ")
    if objects.commit(key) is None:
        raise UnreadableError("a tag names something other than a commit")
    if present.objects.has(key) and present.reaches(key):
        return
    for commit in parents_first(_absent_or_unreached(source, present, key)):
        parent = objects.commit(commit.parents[0]) if commit.parents else None
        leaves = (new for _, _, new in objects.differences(parent and parent.tree, commit.tree))
        keys = [commit.id, commit.tree, *(e.id for e in leaves if e and e.mode != SUBMODULE)]
        yield from (each for each in keys if not present.objects.has(each))


def _absent_or_unreached(source: Repository, present: Repository, tip: Id) -> Iterable[Commit]:
    """What nothing reaches may have been pruned in part; a shallow clone lacks even the rest."""
    both = source.objects + present.objects
    found = {commit.id: commit for commit in diverged(both, [tip], present.tips).ours}
    pending = [tip, *(parent for commit in found.values() for parent in commit.parents)]
    while pending:
        key = pending.pop()
        if key not in found and not present.objects.has(key) and (commit := both.commit(key)):
            found[key] = commit
            pending += commit.parents
    return found.values()


def _log_line(old: Id, new: Id) -> bytes:
    return b"%s %s Amends <amends@localhost> %d +0000\tamends: restore" % (old, new, time.time())
