"""Reading, comparing and writing the immutable trees of snapshots."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from amends.core.paths import Path
from amends.core.snapshots import Entry, ObjectId, Snapshot, Tree, alike
from amends.store.database import decode, encode
from amends.store.objects import Objects

_MOST_KEPT = 300_000  # entries, at about 400 bytes each


class Difference(NamedTuple):
    path: Path
    before: Entry | None
    after: Entry | None

    @property
    def visible(self) -> bool:
        return not alike(self.before, self.after)


class Trees:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self._cached = lru_cache(maxsize=1024)(self.read)
        self._kept: dict[ObjectId, Tree] = {}
        self._room = 0

    def read(self, key: ObjectId) -> Tree:
        if (tree := self._kept.get(key)) is None:
            tree = decode(self.objects.get(key), dict[bytes, Entry])
            if self._room > 0:
                self._kept[key], self._room = tree, self._room - len(tree)
        return tree

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Decode each tree only once, for work that walks a snapshot more than once."""
        if self._room or self._kept:
            yield
            return
        self._room = _MOST_KEPT
        try:
            yield
        finally:
            self._kept, self._room = {}, 0

    def put(self, tree: Tree) -> ObjectId:
        return self.objects.put(_encoded(tree))

    def hold(self, tree: Tree) -> ObjectId:
        return self.objects.hold(_encoded(tree))

    def children(self, entry: Entry | None) -> Tree:
        """What a folder holds. Anything else holds nothing."""
        return self._cached(entry.content) if entry and entry.is_folder else {}

    def load(self, key: ObjectId) -> Snapshot:
        return decode(self.objects.get(key), Snapshot)

    def save(self, snapshot: Snapshot) -> ObjectId:
        """Store a snapshot, and whatever it needs that is only held in memory."""
        pending = [entry for entry in snapshot.roots.values() if entry]
        while pending:
            entry = pending.pop()
            if entry.content in self.objects.held:
                self.objects.put_held(entry.content)
                pending.extend(self.children(entry).values())
        return self.objects.put(encode(Snapshot(dict(sorted(snapshot.roots.items())))))

    def find(self, snapshot: Snapshot, path: Path) -> Entry | None:
        entry = snapshot.roots.get(path[0])
        for name in path[1:]:
            entry = self.children(entry).get(name)
        return entry

    def walk(self, snapshot: Snapshot) -> Iterator[tuple[Path, Entry]]:
        for root, entry in snapshot.roots.items():
            if entry:
                yield from self.walk_from((root,), entry)

    def walk_from(self, path: Path, entry: Entry) -> Iterator[tuple[Path, Entry]]:
        yield path, entry
        for name, child in self.children(entry).items():
            if child.is_folder:
                yield from self.walk_from((*path, name), child)
            else:
                yield (*path, name), child

    def diff(self, before: Snapshot, after: Snapshot) -> Iterator[Difference]:
        """Every entry that differs, folders before what they hold, in roots that both watch."""
        # A watched folder that holds the workspace comes before it.
        roots = before.roots.keys() & after.roots.keys()
        for root in sorted(roots, key=lambda root: (not root.endswith(b".."), root)):
            if before.roots[root] != after.roots[root]:
                yield from self._diff((root,), before.roots[root], after.roots[root])

    def _diff(self, path: Path, before: Entry | None, after: Entry | None) -> Iterator[Difference]:
        yield Difference(path, before, after)
        old, new = self.children(before), self.children(after)
        changed = [name for name, entry in new.items() if old.get(name) != entry]
        for name in sorted([*changed, *old.keys() - new.keys()]):
            yield from self._diff((*path, name), old.get(name), new.get(name))


def _encoded(tree: Tree) -> bytes:
    return encode(dict(sorted(tree.items())))
