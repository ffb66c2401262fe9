"""A snapshot being edited in memory."""

from msgspec.structs import replace

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Entry, Snapshot, Tree, is_folder
from amends.store.trees import Trees


class Draft:
    def __init__(self, trees: Trees, start: Snapshot) -> None:
        self.trees = trees
        self._roots = dict(start.roots)
        self._edited: dict[Path, dict[bytes, Entry]] = {}

    def watches(self, path: Path) -> bool:
        return path[0] in self._roots

    def get(self, path: Path) -> Entry | None:
        """The entry at a path. An edited folder's `content` is stale until `snapshot`."""
        if len(path) == 1:
            return self._roots.get(path[0])
        return self.children(path[:-1]).get(path[-1])

    def children(self, path: Path) -> Tree:
        edited = self._edited.get(path)
        return self.trees.children(self.get(path)) if edited is None else edited

    def set(self, path: Path, entry: Entry | None) -> None:
        """Put an entry, with all that it holds, in a folder that exists. None removes it."""
        self._forget(path)
        self.amend(path, entry)

    def amend(self, path: Path, entry: Entry | None) -> None:
        """Like `set`, but edits already made inside a folder stay."""
        if len(path) == 1:
            self._roots[path[0]] = entry
            return
        for folder in ancestors(path):
            if folder not in self._edited:
                if not is_folder(self.get(folder)):
                    raise LookupError(f"not a folder in this draft: {folder!r}")
                self._edited[folder] = dict(self.children(folder))
        if entry is None:
            self._edited[path[:-1]].pop(path[-1], None)
        else:
            self._edited[path[:-1]][path[-1]] = entry

    def make_folder(self, path: Path, like: Entry) -> None:
        self.set(path, replace(like, content=self.trees.hold({})))

    def snapshot(self) -> Snapshot:
        return Snapshot(
            {root: entry and self._built((root,), entry) for root, entry in self._roots.items()}
        )

    def _built(self, path: Path, entry: Entry) -> Entry:
        if path not in self._edited:
            return entry
        tree = {
            name: self._built((*path, name), child) for name, child in self._edited[path].items()
        }
        return replace(entry, content=self.trees.hold(tree))

    def _forget(self, path: Path) -> None:
        for name in self._edited.pop(path, ()):
            self._forget((*path, name))
