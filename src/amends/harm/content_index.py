"""Which paths hold which content."""

from collections import defaultdict
from collections.abc import Sequence

from amends.core.paths import Path
from amends.core.redaction import holds_secrets, secret_names_among
from amends.core.snapshots import Entry, Kind, ObjectId, Snapshot
from amends.resources.git.layout import GIT
from amends.store.trees import Trees


class ContentIndex:
    """Making it is a review's only walk of a whole snapshot, so it notes the secret files too."""

    def __init__(self, trees: Trees, snapshot: Snapshot) -> None:
        self.trees = trees
        self.secret_files: list[Path] = []
        self._indexed = snapshot
        self._paths: dict[ObjectId, list[Path]] = defaultdict(list)
        for root, entry in snapshot.roots.items():
            if entry and entry.is_folder:
                self._add_folder((root,), entry, holds_secrets((root,)))
            elif entry and entry.is_file and entry.size:
                self._paths[entry.content].append((root,))
                self.secret_files += [(root,)] * holds_secrets((root,))

    def _add_folder(self, path: Path, folder: Entry, is_secret: bool) -> None:
        tree, paths = self.trees.read(folder.content), self._paths
        secret = () if GIT in path else tree if is_secret else secret_names_among(tree)
        for name, entry in tree.items():
            if entry.left_out:
                continue
            if entry.kind is Kind.FOLDER:
                self._add_folder((*path, name), entry, name in secret)
            elif entry.size:
                paths[entry.content].append((*path, name))
                if name in secret:
                    self.secret_files.append((*path, name))

    def paths_of(self, content: ObjectId, snapshot: Snapshot) -> Sequence[Path]:
        """The index moves from snapshot to snapshot, which costs what changed."""
        if snapshot is not self._indexed:
            roots = dict.fromkeys([*self._indexed.roots, *snapshot.roots])
            old, new = Snapshot(roots | self._indexed.roots), Snapshot(roots | snapshot.roots)
            gone: dict[ObjectId, set[Path]] = defaultdict(set)
            for path, before, after in self.trees.diff(old, new):
                was = before.content if before and before.is_file and before.size else None
                now = after.content if after and after.is_file and after.size else None
                if was and was != now:
                    gone[was].add(path)
                if now and was != now:
                    self._paths[now].append(path)
            for key, paths in gone.items():
                self._paths[key] = [path for path in self._paths[key] if path not in paths]
            self._indexed = snapshot
        return self._paths.get(content, ())
