"""Where content still exists: copied, moved and edited, compressed or archived."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial

from amends.core.paths import Path
from amends.core.redaction import holds_secrets
from amends.core.snapshots import Entry, Kind, ObjectId, Snapshot
from amends.folder.places import Places
from amends.harm.byproducts import is_build_output, is_byproduct
from amends.harm.world import World
from amends.resources.archives.members import members, named_as_archive
from amends.resources.files.history import Passage
from amends.resources.git.checkouts import Repositories
from amends.resources.git.layout import repository_of
from amends.resources.git.packs import LARGEST_OBJECT
from amends.resources.secrets.vault import Vault
from amends.resources.sqlite.versions import Databases
from amends.resources.text.reading import distinct_lines, share_found, wording_of
from amends.store.objects import identify
from amends.store.store import Store

MOST_SEARCHED = 500  # of the files written last, for edited copies
_MOST_TEXT = 32 * 10**6
_ENOUGH = 0.7


class Contents:
    """What is known about content, shared by all the snapshots that one review looks at."""

    def __init__(
        self, store: Store, places: Places, history: Sequence[Passage], world: World
    ) -> None:
        self.trees = trees = store.trees
        self.places = places
        self.world = world
        self.memos = store.memos
        self.repositories = Repositories(trees, places)
        self.databases = Databases(store)
        self.vault = Vault(trees)
        self.notes: dict[str, None] = {}  # what could be judged only as bytes
        self._history = history
        self.members = lru_cache(maxsize=None)(partial(members, trees.objects))
        self.wording = lru_cache(maxsize=16)(partial(wording_of, trees.objects))
        self.prints = lru_cache(maxsize=MOST_SEARCHED + 100)(self._prints)
        self._indexed = Snapshot({})
        self._paths: dict[ObjectId, list[Path]] = defaultdict(list)

    @cached_property
    def secret_files(self) -> list[Path]:
        """Those of any snapshot: each is there now, or went in some step."""
        changed = (each for passage in self._history for each in passage.changes.visible)
        gone = (
            p
            for p, was, now in changed
            if was and not now and holds_secrets(p) and not repository_of(p)
        )
        return list(dict.fromkeys([*self.vault.files(self._history[-1].changes.after), *gone]))

    def bytes_of(self, entry: Entry | None) -> bytes | None:
        """What git would store for a path; None if it is absent or too large to hold."""
        if entry and entry.kind is Kind.SYMLINK:
            return entry.content
        held = entry and entry.is_file and entry.size <= LARGEST_OBJECT
        return self.trees.objects.get(entry.content) if entry and held else None

    def _prints(self, file: Entry) -> frozenset[bytes]:
        """A text's lines, and one more for the whole of it, however it is laid out."""
        text = wording_of(self.trees.objects, file)
        return distinct_lines(text) | {_without_layout(text)} if text else frozenset()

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


class View:
    """One snapshot, searched for content. `written` gives what steps wrote, the latest first."""

    def __init__(
        self, contents: Contents, snapshot: Snapshot, written: Callable[[], list[Path]]
    ) -> None:
        self.contents = contents
        self.snapshot = snapshot
        self._written = written

    def get(self, path: Path) -> Entry | None:
        return self.contents.trees.find(self.snapshot, path)

    def heirs(self, path: Path, file: Entry) -> Sequence[Path]:
        """The files that hold what `file` held, apart from what is still at `path`."""
        copies = self.contents.paths_of(file.content, self.snapshot)
        if kept := [copy for copy in copies[:50] if self._will_last(copy)]:
            return kept
        return self._in_archives.get(file.content) or self._edited_copies(path, file)

    def holding(self, lines: frozenset[bytes]) -> list[Path]:
        """The written files that between them have most of these lines, perhaps as a patch."""
        for wanted in (lines, frozenset(b"+" + line for line in lines)):
            if wanted and share_found(wanted, self._unindented) >= _ENOUGH:
                return [
                    path
                    for path, has in self._texts.items()
                    if not wanted.isdisjoint(map(_unindent, has))
                ]
        return []

    def _will_last(self, path: Path) -> bool:
        where = self.contents.trees, self.snapshot, path
        return not is_byproduct(*where) and not is_build_output(*where)

    def _edited_copies(self, path: Path, file: Entry) -> list[Path]:
        if not self._texts or not (text := self.contents.wording(file)):
            return []
        wanted = frozenset({_without_layout(text)})
        if wanted.isdisjoint(self._lines):
            now = self.contents.wording(self.get(path)) or b""
            wanted = distinct_lines(text) - distinct_lines(now)
            enough = 1.0 if holds_secrets(path) else _ENOUGH
            if not wanted or share_found(wanted, self._lines) < enough:
                return []
        heirs = []
        for other, lines in self._texts.items():
            if not wanted.isdisjoint(lines):
                heirs.append(other)
                wanted -= lines
        return heirs

    @cached_property
    def recent(self) -> list[tuple[Path, Entry]]:
        return [
            (path, entry)
            for count, path in enumerate(self._written())
            if count < MOST_SEARCHED or named_as_archive(path[-1])
            if (entry := self.get(path)) and entry.is_file and entry.size and self._will_last(path)
        ]

    @cached_property
    def _in_archives(self) -> dict[ObjectId, list[Path]]:
        found = defaultdict(list)
        for path, entry in self.recent:
            for member in self.contents.members(entry):
                found[member].append(path)
        return found

    @cached_property
    def _texts(self) -> dict[Path, frozenset[bytes]]:
        texts, budget = {}, _MOST_TEXT
        for path, entry in self.recent[:MOST_SEARCHED]:
            if budget > 0 and (lines := self.contents.prints(entry)):
                texts[path] = lines
                budget -= entry.size
        return texts

    @cached_property
    def _lines(self) -> set[bytes]:
        return set().union(*self._texts.values())

    @cached_property
    def _unindented(self) -> set[bytes]:
        return set(map(_unindent, self._lines))


def _unindent(line: bytes) -> bytes:
    return b"+" + line[1:].lstrip() if line.startswith(b"+") else line


def _without_layout(text: bytes) -> bytes:
    return identify(b"".join(text.split()))
