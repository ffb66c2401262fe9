"""Bending a target so that applying it never destroys, or invents, what was not recorded."""

from msgspec.structs import replace

from amends.core.paths import Path, shown
from amends.core.snapshots import Entry, LeftOut, Snapshot, alike, is_folder
from amends.resources.git.layout import is_lock
from amends.store.trees import Trees


def spare_left_out(trees: Trees, present: Snapshot, target: Snapshot) -> tuple[Snapshot, list[str]]:
    """The target as it can really be reached, and a note for each place where that differs."""
    sparing = _Sparing(trees)
    roots = {
        root: sparing.reachable((root,), now, target.roots.get(root, now))
        for root, now in present.roots.items()
    }
    return Snapshot(roots), sparing.notes


class _Sparing:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self.notes: list[str] = []

    def reachable(self, path: Path, now: Entry | None, wanted: Entry | None) -> Entry | None:
        if now == wanted or (wanted and is_lock(path)):
            return now
        if now and now.left_out:
            return self._over_left_out(path, now, wanted)
        if wanted and wanted.left_out:
            if (now is None or wanted.left_out is LeftOut.DAMAGED) and wanted.left_out.unprotected:
                self._note(path, f"cannot come back: there is no copy of it ({wanted.left_out})")
            # A copy of an open database holds its log, so a log left on the disk must go.
            return None if wanted.left_out is LeftOut.SIDECAR else now
        if not is_folder(now) and not is_folder(wanted):
            return wanted
        old, new = self._trees.children(now), self._trees.children(wanted)
        kept = {
            name: entry
            for name in sorted(old.keys() | new.keys())
            if (entry := self.reachable((*path, name), old.get(name), new.get(name)))
        }
        if wanted and wanted.is_folder:
            return wanted if kept == new else replace(wanted, content=self._trees.hold(kept))
        if now is None or not kept:
            return wanted
        self._note(path, "stays, because it holds something that is not recorded")
        return replace(now, content=self._trees.hold(kept))

    def _over_left_out(self, path: Path, now: Entry, wanted: Entry | None) -> Entry:
        unreadable = now.left_out is LeftOut.UNREADABLE
        if unreadable and wanted and now.kind is wanted.kind and now.mode != wanted.mode:
            again = "Run the command again for what is inside"
            self._note(path, f"only gets its mode back, since it could not be read. {again}")
            return replace(now, mode=wanted.mode)
        if wanted is None or wanted.left_out:
            if now.left_out and now.left_out.unprotected and not alike(now, wanted):
                self._note(path, f"was left alone: it is not recorded ({now.left_out})")
        elif now.left_out is not LeftOut.SIDECAR:
            self._note(path, f"was left alone: it is no longer recorded ({now.left_out})")
        return now

    def _note(self, path: Path, what: str) -> None:
        self.notes.append(f"{shown(path)} {what}.")
