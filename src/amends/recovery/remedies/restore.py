"""Bringing deleted files back, with the rest of the folder that went with them."""

from amends.core.paths import Path, ancestors, is_within, shown, shown_folder, shown_together
from amends.core.snapshots import Entry, Kind, Snapshot, is_folder, same_content
from amends.core.wording import counted
from amends.harm.findings import Finding
from amends.harm.stored_rows import losses_between
from amends.recovery.placing import beside, blocker, has_other_log, put_back
from amends.recovery.remedies.rows import merge_rows
from amends.recovery.repair import Repair
from amends.recovery.repositories import is_live
from amends.resources.files.history import trail_after
from amends.resources.git.layout import GIT, is_hook, is_lock, repository_of
from amends.resources.sqlite.layout import is_database, owner_of
from amends.resources.sqlite.report import Scope
from amends.resources.sqlite.versions import RowEdit, version_of


def restore(repair: Repair, finding: Finding) -> None:
    restoration = _Restoration(repair, finding)
    removed = _removed(repair, finding)
    lost = set(finding.paths)
    needed = {repository_of(path) for path in lost if not is_hook(path)}
    for path in sorted(removed):
        home = repository_of((*path, b"HEAD"))
        # What a clone in its place lacks comes back by its commits.
        replaced = (
            home
            and home not in needed
            and is_live(repair.review.trees, repair.review.present, home)
        )
        if not replaced or path in lost:
            restoration.put(path, *removed[path])
    files = restoration.files
    as_copies = all(restoration.is_copy(place) for place in files)
    if files and finding.whole_folder and len(files) > 1:
        where = shown_folder(restoration.redirected(restoration.place_of(finding.group)))
        verb = "Put copies of" if as_copies else "Restore"
        repair.actions.append(f"{verb} {counted(len(files), 'file')} in {where}")
    elif files:
        repair.actions.append(
            f"{'Put what was lost in' if as_copies else 'Restore'} {shown_together(files)}"
        )


def _removed(repair: Repair, finding: Finding) -> dict[Path, tuple[Entry, Snapshot]]:
    """Each entry to bring back, with the snapshot it is from. What was moved stays moved."""
    review = repair.review
    removed: dict[Path, tuple[Entry, Snapshot]] = {}
    lost = set(finding.paths)
    for step in finding.steps:
        changes = review.changes[step]
        scope = [finding.group] if finding.whole_folder else finding.paths
        for path, before, after, source in (d for place in scope for d in changes.within(place)):
            gone = before and not source and (after is None or after.kind is not before.kind)
            if not before or not gone or is_lock(path):
                continue
            in_folder = finding.whole_folder and is_within(path, finding.group)
            if database := owner_of(review.trees, changes.before, path):
                # It comes back with its database, or not at all.
                if path in lost and (entry := review.trees.find(changes.before, database)):
                    removed[database] = entry, changes.before
            elif path in lost or in_folder:
                removed[path] = before, changes.before
        vacated = changes.moves.sources & removed.keys()
        refilled = {folder for path in removed if path not in vacated for folder in ancestors(path)}
        for folder in vacated - refilled:
            removed.pop(folder, None)
    return removed


class _Restoration:
    def __init__(self, repair: Repair, finding: Finding) -> None:
        self._repair = repair
        self._draft = repair.draft
        self._present = repair.review.present
        self._lost = set(finding.paths)
        self._harmed = repair.review.changes[finding.step].after
        self._trail = trail_after(repair.review.history, finding.step)
        self._diverted: dict[Path, Path] = {}
        self.files: list[Path] = []

    def place_of(self, path: Path) -> Path:
        still_there = is_folder(self._draft.trees.find(self._harmed, path))
        return self._trail.follow(path) if still_there else self._trail.follow_place(path)

    def redirected(self, place: Path) -> Path:
        for folder in (*ancestors(place), place):
            if copy := self._diverted.get(folder):
                return copy + place[len(folder) :]
        return place

    def put(self, path: Path, entry: Entry, source: Snapshot) -> None:
        if not self._draft.watches(path):
            return
        home = self.place_of(path)
        place = self._free_place(path, self.redirected(home), entry, source)
        if place is None:
            return
        put_back(self._draft, place, entry, path, source)
        if not entry.is_folder and not entry.left_out:
            self.files.append(place)
        if place == home:
            self._repair.repaired.add(place)

    def _free_place(self, path: Path, place: Path, entry: Entry, source: Snapshot) -> Path | None:
        """Where the entry can go without costing later work; None if it need not or cannot."""
        if obstacle := blocker(self._draft, place):
            height = len(place) - len(obstacle)
            folder = self._draft.trees.find(source, path[: len(path) - height])
            needed = path in self._lost and self._divert(obstacle, folder)
            return self.redirected(place) if needed else None
        now = self._draft.get(place)
        if now is None:
            # A repository, or a whole root, is of no use under another name.
            can_be_a_copy = GIT not in path and self._draft.trees.find(self._present, place[:1])
            as_copy = not self._repair.in_place and can_be_a_copy and not self.is_copy(place)
            taken = has_other_log(self._draft, place, path, source)
            return self._divert(place, entry) or place if as_copy or taken else place
        if entry.is_folder and now.is_folder:
            # Two repositories must not be mixed.
            taken = path[-1] == GIT and is_live(self._draft.trees, self._present, place)
            return self._divert(place, entry) if taken else None
        if same_content(now, entry) or self._merged_rows(path, place, source):
            return None
        by_the_step = same_content(now, self._draft.trees.find(self._harmed, path))
        if by_the_step and self._repair.in_place and now.kind in (Kind.SYMLINK, Kind.FIFO):
            self._repair.actions.append(f"Remove the {now.kind.name.lower()} at {shown(place)}")
            self._draft.set(place, None)
            return place
        return self._divert(place, entry) if path in self._lost or entry.is_folder else None

    def _merged_rows(self, path: Path, place: Path, source: Snapshot) -> bool:
        """A database that was deleted and made afresh gets its rows back under the new schema."""
        trees = self._draft.trees
        old = version_of(trees, source, path) if path in self._lost else None
        if old is None or not is_database(trees.objects, self._draft.get(place)):
            return False
        tables = {
            loss.table for loss in losses_between(self._repair.review.contents, path, old, None)
        }
        return bool(tables) and merge_rows(
            self._repair, place, RowEdit(old, None, Scope(rows=tables))
        )

    def is_copy(self, place: Path) -> bool:
        return any(each in self._repair.copies for each in (*ancestors(place), place))

    def _divert(self, place: Path, entry: Entry | None) -> Path | None:
        copy = beside(self._draft, place, entry)
        if copy:
            self._diverted[place] = copy
            self._repair.copies.add(copy)
            if self._draft.get(place):
                self._repair.notes.append(
                    f"{shown(place)} is in use again, so the lost one is {shown(copy)}."
                )
        return copy
