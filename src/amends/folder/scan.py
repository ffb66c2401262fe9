"""Taking a snapshot of the live folder. It writes only in the store."""

import errno
import os
import stat
import time
from collections.abc import Callable

from msgspec.structs import replace

from amends.core.paths import Path
from amends.core.snapshots import Entry, LeftOut, Snapshot
from amends.folder import xattrs
from amends.folder.places import GONE, listing, opened_folder
from amends.folder.read_ahead import Ahead, nothing_ahead
from amends.folder.reader import (
    Reader,
    could_be_database,
    described,
    has_settled,
    left_out,
    stamp,
    stamps_of,
)
from amends.folder.rules import Listing, Rules
from amends.resources.sqlite.layout import LOGS, SIDECARS, database_of, is_database, sidecars_of
from amends.store.store import Store

# These say that Amends is in trouble, not that the path is unreadable.
_OUR_TROUBLE = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.EDQUOT)


class Scan:
    def __init__(
        self,
        store: Store,
        rules: Rules,
        on_read: Callable[[int], None] = lambda _: None,
        has_room: Callable[[Path, os.stat_result], bool] = lambda *_: True,
        read_ahead: Ahead = nothing_ahead,
    ) -> None:
        self._store = store
        self._rules = rules
        self._on_read = on_read
        self._has_room = has_room
        self._read_ahead = read_ahead
        self._reader = Reader(store, rules.places)
        self._started = time.time_ns()
        self._copied: set[Path] = set()
        self._read_as_bytes: set[Path] = set()  # databases

    def snapshot(self) -> Snapshot:
        self._rules.refresh()
        return Snapshot({root: self._root((root,)) for root in self._rules.roots})

    def _root(self, path: Path) -> Entry | None:
        status = self._rules.places.status(path)
        if status is None:
            return None
        with self._rules.places.parent(path) as parent:
            return self._entry(path, parent, status, self._rules.for_file(status))

    def _entry(
        self, path: Path, parent: int, status: os.stat_result, reason: LeftOut | None
    ) -> Entry | None:
        try:
            if reason is LeftOut.EXCLUDED and stat.S_ISDIR(status.st_mode):
                with opened_folder(parent, path[-1]) as folder, os.scandir(folder) as names:
                    return replace(left_out(status, reason), size=int(any(names)))
            if reason:
                return left_out(status, reason)
            if stat.S_ISDIR(status.st_mode):
                with opened_folder(parent, self._rules.places.name(path)) as folder:
                    return self._folder(path, folder)
            return self._file(path, parent, status)
        except OSError as error:
            if error.errno in _OUR_TROUBLE:
                raise
            return None if error.errno in GONE else left_out(status, reason or LeftOut.UNREADABLE)

    def _file(self, path: Path, parent: int, status: os.stat_result) -> Entry:
        if not self._has_room(path, status):
            return left_out(status, LeftOut.NO_ROOM)
        reader, where = self._reader, (path, parent, status)
        live = could_be_database(status) and (
            reader.is_open_database(*where) or reader.is_busy_database(*where)
        )
        if live and (copy := self._copy(*where)):
            return copy
        entry = reader.read(*where)
        self._on_read(entry.size)
        if not live and could_be_database(status) and is_database(self._store.objects, entry):
            if stamp(status) != stamp(
                reader.family(path, parent).get(self._rules.places.name(path), status)
            ):
                return self._copy(*where) or entry
            self._read_as_bytes.add(path)
        return entry

    def _copy(self, path: Path, parent: int, status: os.stat_result) -> Entry | None:
        if copy := self._reader.read_open_database(path, parent, status):
            self._copied.add(path)
        return copy

    def _folder(self, path: Path, folder: int) -> Entry:
        status = os.fstat(folder)
        names = listing(folder)
        known_tree, known_stamps = self._store.stamps.get(path)
        known = self._store.trees.read(known_tree) if known_tree else {}
        tree: dict[bytes, Entry] = {}
        stamps: dict[bytes, int] = {}
        for name, child, reason in self._rules.judge(path, folder, names):
            if reason or stat.S_ISDIR(child.st_mode):
                entry = self._entry((*path, name), folder, child, reason)
            elif known_stamps.get(name) == (now := stamp(child)) and name in known:
                entry, stamps[name] = known[name], now
            elif (ahead := self._read_ahead(child.st_ino, now)) and self._can_trust_stamp(child):
                entry, stamps[name] = described(child, *ahead), now
                self._on_read(child.st_size)
            else:
                entry = self._entry((*path, name), folder, child, None)
                if entry and not entry.left_out and self._can_trust_stamp(child):
                    stamps[name] = now
            if entry:
                tree[name] = entry
        self._join_databases(path, folder, names, tree, stamps)

        key = known_tree if known_tree and tree == known else self._store.trees.put(tree)
        if (key, stamps) != (known_tree, known_stamps):
            self._store.stamps.put(path, key, stamps)
        return described(status, key, xattrs.read(folder))

    def _join_databases(
        self,
        path: Path,
        folder: int,
        names: Listing,
        tree: dict[bytes, Entry],
        stamps: dict[bytes, int],
    ) -> None:
        """An open database is one consistent copy: its sidecars are already in it."""
        databases = {database_of(name, tree) for name in names if name.endswith(SIDECARS)}
        databases |= {each[-1] for each in self._read_as_bytes if each[:-1] == path}
        for name in filter(None, databases):
            where = (*path, name), folder, names[name]
            if where[0] in self._copied or not is_database(self._store.objects, tree.get(name)):
                continue
            # A write to the log leaves the database's own stamp as it was.
            reader, listed = (
                self._reader,
                {n: names[n] for n in (name, *(name + e for e in LOGS)) if n in names},
            )
            in_use = reader.is_open_database(*where) or (
                len(listed) > 1 and reader.is_busy_database(*where)
            )
            if in_use or stamps_of(listed) != stamps_of(reader.family(where[0], folder)):
                tree[name] = self._copy(*where) or tree[name]
        for here in [each for each in self._copied if each[:-1] == path]:
            stamps.pop(here[-1], None)
            for sidecar in tree.keys() & sidecars_of(here[-1]):
                tree[sidecar] = left_out(names[sidecar], LeftOut.SIDECAR)
                stamps.pop(sidecar, None)

    def _can_trust_stamp(self, status: os.stat_result) -> bool:
        return has_settled(status, self._started) and not self._reader.may_be_mapped(status)
