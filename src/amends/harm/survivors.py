"""Where content still exists: copied, moved and edited, compressed or archived."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, partial

from amends.core.paths import Path
from amends.core.redaction import holds_secrets, may_hold_secrets
from amends.core.snapshots import Entry, Kind, ObjectId, Snapshot
from amends.folder.places import Places
from amends.harm.byproducts import is_build_output, is_byproduct
from amends.harm.content_index import ContentIndex
from amends.harm.world import World
from amends.resources.archives.members import all_files, members, named_as_archive
from amends.resources.files.changes import Changes
from amends.resources.files.history import Passage
from amends.resources.git.checkouts import Repositories
from amends.resources.git.layout import repository_of
from amends.resources.git.packs import LARGEST_OBJECT
from amends.resources.secrets.vault import Secret, Vault
from amends.resources.sqlite.versions import Databases
from amends.resources.text.reading import distinct_lines, share_found, wording_of
from amends.store.objects import identify
from amends.store.store import Store

MOST_SEARCHED = 500  # of the files written last, for edited copies
_MOST_TEXT = 32 * 10**6
_ENOUGH = 0.7
PATCHES = (b".patch", b".diff")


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
        self.members = lru_cache(maxsize=None)(partial(members, trees.objects))
        self.all_files = lru_cache(maxsize=64)(partial(all_files, trees.objects))
        self.wording = lru_cache(maxsize=16)(partial(wording_of, trees.objects))
        self.prints = lru_cache(maxsize=MOST_SEARCHED + 100)(self._prints)
        self.lasting: dict[Path, bool] = {}
        self._secrets: tuple[int, Mapping[bytes, Secret]] = -1, {}
        self._eras: dict[int, int] = {}  # for each step, how many earlier ones changed a secret
        self._era = 0
        self._changed_secret_files: dict[Path, None] = {}
        self._present = history[0].changes.before
        for passage in history:
            self.extend(passage)

    def extend(self, passage: Passage) -> None:
        changes = passage.changes
        paths = [p for p, _, _ in changes.visible if not repository_of(p) and may_hold_secrets(p)]
        self._eras[id(changes)] = self._era
        self._changed_secret_files |= dict.fromkeys(paths)
        has_new_root = changes.after.roots.keys() != self._present.roots.keys()
        if has_new_root:  # which no step's changes show
            self.__dict__.pop("_index", None)
        self._era += bool(paths) or has_new_root
        self._present = changes.after

    def forget_texts(self) -> None:
        for cache in (self.members, self.all_files, self.wording, self.prints):
            cache.cache_clear()

    @property
    def secret_files(self) -> list[Path]:
        """Those of any snapshot: each is there now, or changed in some step."""
        return list(dict.fromkeys([*self._index.secret_files, *self._changed_secret_files]))

    def secrets_before(self, changes: Changes) -> Mapping[bytes, Secret]:
        """The user's secrets as a step found them. They are read again only once one changes."""
        era = self._eras.get(id(changes), -1)
        if era < 0 or era != self._secrets[0]:
            self._secrets = era, self.vault.secrets(changes.before, self.secret_files)
        return self._secrets[1]

    @cached_property
    def _index(self) -> ContentIndex:
        return ContentIndex(self.trees, self._present)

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
        return self._index.paths_of(content, snapshot)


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
        if named_as_archive(path[-1]) and (unpacked := self._unpacked(file)):
            return unpacked
        return self._in_archives.get(file.content) or self._edited_copies(path, file)

    def has_beside(self, path: Path, file: Entry) -> bool:
        """Whether a recovery has put that version next to the path, for the user to compare."""
        copies = self.contents.paths_of(file.content, self.snapshot)[:50]
        return any(each[:-1] == path[:-1] and b".recovered" in each[-1] for each in copies)

    def holding(self, lines: frozenset[bytes]) -> list[Path]:
        """The written files that between them have most of these lines, perhaps as a patch."""
        found = {
            path: lines & (_patched_in(has) if path[-1].endswith(PATCHES) else has)
            for path, has in self._texts.items()
        }
        enough = lines and share_found(lines, set().union(*found.values())) >= _ENOUGH
        return [path for path, shared in found.items() if shared] if enough else []

    def _unpacked(self, archive: Entry) -> list[Path]:
        """Where an archive's files are, if every one of them is somewhere."""
        found = []
        for key in self.contents.all_files(archive) - {identify(b"")}:
            copies = self.contents.paths_of(key, self.snapshot)[:50]
            if not (kept := [copy for copy in copies if self._will_last(copy)]):
                return []
            found += kept
        return found

    def _will_last(self, path: Path) -> bool:
        known, where = self.contents.lasting, (self.contents.trees, self.snapshot, path)
        if path not in known:
            known[path] = not is_byproduct(*where) and not is_build_output(*where)
        return known[path]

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


def _patched_in(lines: frozenset[bytes]) -> set[bytes]:
    return {line[1:].lstrip() for line in lines if line.startswith(b"+")}


def _without_layout(text: bytes) -> bytes:
    return identify(b"".join(text.split()))
