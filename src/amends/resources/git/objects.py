"""A repository's commits, trees and blobs. Nothing here runs git, so no hook or setting acts."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from amends.resources.git.folders import GitFolder
from amends.resources.git.packs import GitObject, Pack, UnreadableError, inflated

Id = bytes  # in hexadecimal

TREE, SUBMODULE = 0o040000, 0o160000
_DEEPEST = 200


class Commit(NamedTuple):
    id: Id
    tree: Id
    parents: tuple[Id, ...]
    author: bytes  # with the time of writing, which a rebase keeps
    time: int
    message: bytes

    @property
    def subject(self) -> str:
        return self.message.partition(b"\n")[0][:72].decode(errors="replace")


class Leaf(NamedTuple):
    mode: int
    id: Id


class Edit(NamedTuple):
    name: bytes
    old: Leaf | None
    new: Leaf | None


@dataclass
class Parsed:
    """What has been parsed, shared by every state of every repository."""

    packs: dict[object, Pack] = field(default_factory=dict)
    commits: dict[Id, Commit] = field(default_factory=dict)
    trees: dict[Id, dict[bytes, Leaf]] = field(default_factory=dict)


class GitObjects:
    """The objects in any of several folders: two states of a repository can be read as one."""

    def __init__(self, folders: Sequence[GitFolder], algorithm: str, parsed: Parsed) -> None:
        self.algorithm = algorithm
        self.id_size = hashlib.new(algorithm).digest_size
        self._folders = folders
        self._parsed = parsed

    def __add__(self, other: "GitObjects") -> "GitObjects":
        return GitObjects([*self._folders, *other._folders], self.algorithm, self._parsed)

    def identify(self, kind: bytes, data: bytes) -> Id:
        return hashlib.new(self.algorithm, framed(kind, data)).hexdigest().encode()

    def has(self, key: Id) -> bool:
        loose = any(folder.has(loose_name(key)) for folder in self._folders)
        return loose or self._packed(key) is not None

    def read(self, key: Id) -> GitObject | None:
        """None if it is not there. Raises UnreadableError unless it matches its id."""
        found = None
        if packed := self._packed(key):
            found = packed[0].read(packed[1])
        elif holders := [folder for folder in self._folders if folder.has(loose_name(key))]:
            found = _loose(holders[0], key)
        if found and self.identify(*found) != key:
            raise UnreadableError(f"object {short(key)} is corrupt")
        return found

    def blob(self, leaf: Leaf | None) -> bytes | None:
        """None for what is absent, is no file, or is too large to read."""
        try:
            found = self.read(leaf.id) if leaf and leaf.mode not in (TREE, SUBMODULE) else None
        except UnreadableError:
            return None
        return found[1] if found else None

    def commit(self, key: Id | None) -> Commit | None:
        """The commit with this id, or the one that a tag with this id names."""
        while key and key not in self._parsed.commits:
            kind, data = self.read(key) or (b"", b"")
            if kind == b"tag":
                key = data.partition(b"\n")[0].removeprefix(b"object ")
            elif kind == b"commit":
                self._parsed.commits[key] = _commit(key, data)
            else:
                return None
        return self._parsed.commits[key] if key else None

    def tree(self, key: Id | None) -> dict[bytes, Leaf]:
        if key and key not in self._parsed.trees:
            if (found := self.read(key)) is None:
                return {}
            if len(self._parsed.trees) > 5000:
                self._parsed.trees.clear()
            self._parsed.trees[key] = _tree(found[1], self.id_size)
        return self._parsed.trees[key] if key else {}

    def leaf(self, commit: Commit | None, name: bytes) -> Leaf | None:
        leaf = Leaf(TREE, commit.tree) if commit else None
        for part in name.split(b"/"):
            leaf = self.tree(leaf.id).get(part) if leaf and leaf.mode == TREE else None
        return leaf if leaf and leaf.mode != TREE else None

    def edits(self, old: Commit | None, new: Commit | None) -> list[Edit]:
        """The files that differ between two commits."""
        return [
            Edit(name, *(leaf if leaf and leaf.mode != TREE else None for leaf in (was, now)))
            for name, was, now in self.differences(old and old.tree, new and new.tree)
            if any(leaf and leaf.mode != TREE for leaf in (was, now))
        ]

    def edits_of(self, commit: Commit) -> list[Edit]:
        return self.edits(self.commit(commit.parents[0]) if commit.parents else None, commit)

    def differences(self, old: Id | None, new: Id | None, prefix: bytes = b"") -> Iterator[Edit]:
        """Every entry that differs between two trees, the trees among them."""
        if prefix.count(b"/") > _DEEPEST:
            raise UnreadableError("a tree is nested too deeply")
        olds, news = self.tree(old), self.tree(new)
        for name in sorted(olds.keys() | news.keys()):
            if (was := olds.get(name)) != (now := news.get(name)):
                yield Edit(prefix + name, was, now)
                inner = [leaf.id if leaf and leaf.mode == TREE else None for leaf in (was, now)]
                if any(inner):
                    yield from self.differences(inner[0], inner[1], prefix + name + b"/")

    def _packed(self, key: Id) -> tuple[Pack, int] | None:
        try:
            name = bytes.fromhex(key.decode())
        except ValueError:
            return None
        for pack in self._packs if len(name) == self.id_size else ():
            if (offset := pack.find(name)) is not None:
                return pack, offset
        return None

    @cached_property
    def _packs(self) -> list[Pack]:
        packs, known = [], self._parsed.packs
        for folder in self._folders:
            for name in folder.names(b"objects/pack"):
                files = b"objects/pack/" + name, b"objects/pack/" + name[:-3] + b"pack"
                if not name.endswith(b".idx") or not all(map(folder.has, files)):
                    continue
                key = tuple(map(folder.identity, files))
                if key not in known:
                    if not ((index := folder.open(files[0])) and (data := folder.open(files[1]))):
                        continue
                    if len(known) > 64:
                        known.clear()
                    known[key] = Pack(index, data, self.id_size)
                packs.append(known[key])
        return list(dict.fromkeys(packs))


def short(key: Id) -> str:
    return key[:12].decode(errors="replace")


def framed(kind: bytes, data: bytes) -> bytes:
    return b"%s %d\0%s" % (kind, len(data), data)


def loose_name(key: Id) -> bytes:
    return b"objects/%s/%s" % (key[:2], key[2:])


def encoded_tree(leaves: dict[bytes, Leaf]) -> bytes:
    names = sorted(leaves, key=lambda name: name + b"/" * (leaves[name].mode == TREE))
    return b"".join(
        b"%o %s\0%s" % (leaves[name].mode, name, bytes.fromhex(leaves[name].id.decode()))
        for name in names
    )


def _loose(folder: GitFolder, key: Id) -> GitObject | None:
    if (file := folder.open(loose_name(key))) is None:
        return None
    try:
        header, _, data = inflated(file).partition(b"\0")
    except zlib.error as error:
        raise UnreadableError(f"object {short(key)} is corrupt") from error
    return header.partition(b" ")[0], data


def _commit(key: Id, data: bytes) -> Commit:
    header, _, message = data.partition(b"\n\n")
    lines = [line.partition(b" ")[::2] for line in header.split(b"\n")]
    fields = dict(reversed(lines))
    when = fields.get(b"committer", b"").rpartition(b"> ")[2].partition(b" ")[0][:20]
    return Commit(
        id=key,
        tree=fields.get(b"tree", b""),
        parents=tuple(value for name, value in lines if name == b"parent"),
        author=fields.get(b"author", b""),
        time=int(when) if when.isdigit() else 0,
        message=message,
    )


def _tree(data: bytes, id_size: int) -> dict[bytes, Leaf]:
    leaves, position = {}, 0
    try:
        while position < len(data):
            end = data.index(b"\0", position)
            mode, _, name = data[position:end].partition(b" ")
            position = end + 1 + id_size
            leaves[name] = Leaf(int(mode, 8), data[end + 1 : position].hex().encode())
    except ValueError as error:
        raise UnreadableError("a tree is corrupt") from error
    return leaves
