"""Giving commits their branch, tag or stash back, without costing any later commit."""

import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from amends.core.paths import Path
from amends.core.snapshots import Entry, Kind, same_content
from amends.core.wording import listed, printable
from amends.recovery.placing import blocker, make_parents, with_text
from amends.resources.files.changes import Changes
from amends.resources.git.ancestry import reaches
from amends.resources.git.checkouts import Checkout, Repositories
from amends.resources.git.objects import SUBMODULE, Edit, GitObjects, Id, Leaf, short
from amends.resources.git.reach import blob_ids
from amends.resources.git.repository import BRANCHES, STASH, TAGS, Repository, short_name
from amends.resources.git.rewinds import Rewind
from amends.resources.git.writing import GitWriter
from amends.resources.text.merge import merge
from amends.resources.text.reading import text_of
from amends.store.draft import Draft

_SYMLINK, _EXECUTABLE = 0o120000, 0o100755


class _InTheWayError(Exception):
    """Later work in the files or the index keeps a branch from moving."""


@dataclass
class RefRepair:
    """Repairs one repository. `step` is the change that is being taken back."""

    repositories: Repositories
    draft: Draft
    home: Path
    source: Repository  # as it was before the step
    step: Changes
    may_move: bool = True  # False: no ref that exists is moved, and no file changed
    is_undo: bool = False  # a ref that is as the step left it goes back; the files are seen to
    actions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    written: set[Path] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._writer = GitWriter(self.repositories, self.draft, self.home)
        self.written = self._writer.written
        self._tags: list[str] = []

    def restore(self, rewind: Rewind) -> None:
        ref, tip, _ = rewind
        writer = self._writer
        if writer.refs.get(ref) == tip:
            return
        swaps = self.is_undo and rewind.now is not None and writer.refs.get(ref) == rewind.now
        if ref.startswith(TAGS):
            self._tag(ref, tip, swaps)
            return
        if tip in (now := writer.repository).stashes:
            return
        objects = self.source.objects + now.objects
        is_safe = reaches(objects, now.tips, tip)
        named = ref == STASH or (ref.startswith(BRANCHES) and ref not in now.refs)
        if is_safe and not named and not swaps:
            return
        writer.bring_objects(self.source, tip)
        if ref == STASH and not writer.is_locked(STASH):
            writer.add_stash(tip, self.source.stashes[tip])
            self.actions.append(f"Put stash {short(tip)} back in the list of stashes")
            self._pop_again(objects, tip)
        elif (
            not (ref.startswith(BRANCHES) and self._rejoin(objects, ref, tip, swaps))
            and not is_safe
        ):
            self.give_own_branch(ref, tip)

    def give_own_branch(self, ref: bytes, tip: Id) -> None:
        name = (
            ref.split(b"/", 2)[2] if ref.count(b"/") > 1 and ref.startswith(b"refs/") else tip[:8]
        )
        branch = self._writer.free_branch(name)
        self._writer.bring_objects(self.source, tip)
        self._writer.set_ref(branch, tip)
        self.actions.append(f"Put the commits up to {short(tip)} on a new branch, {_name(branch)}")
        self.notes.append(
            f"Branch {_name(branch)} has the commits that were lost. Merge it to bring them into "
            "your work."
        )

    def _tag(self, ref: bytes, tip: Id, swaps: bool) -> None:
        if not (self._writer.is_free(ref) or (swaps and not self._writer.is_locked(ref))):
            ref = TAGS + b"recovered-%s-%s" % (ref.rpartition(b"/")[2].lstrip(b"."), tip[:8])
        self._writer.bring_objects(self.source, tip)
        self._writer.set_ref(ref, tip)
        if self._tags:  # one line for them all
            self.actions.remove(_tags_restored(self._tags))
        self._tags.append(_name(ref))
        self.actions.append(_tags_restored(self._tags))

    def _rejoin(self, objects: GitObjects, ref: bytes, tip: Id, swaps: bool) -> bool:
        writer = self._writer
        present = writer.repository.refs.get(ref)
        forward = present is not None and reaches(objects, [tip], present)
        if not (writer.is_free(ref) if present is None else self.may_move and (swaps or forward)):
            return False
        if writer.is_locked(ref):
            return False
        snapshot = self.draft.snapshot()
        checkouts = [c for c in self.repositories.checkouts(snapshot, self.home) if c.branch == ref]
        edits = objects.edits(objects.commit(present), objects.commit(tip)) if checkouts else []
        try:
            plans = [(each, self._checked_out(each, objects, edits)) for each in checkouts]
        except _InTheWayError:
            return False
        for checkout, files in plans:
            self._write(files)
            writer.stage(checkout, {name: new for name, _, new in edits})
        writer.set_ref(ref, tip)
        verb = "Restore branch {} at" if present is None else "Move branch {} back to"
        self.actions.append(f"{verb.format(_name(ref))} {short(tip)}")
        return True

    def _checked_out(
        self, checkout: Checkout, objects: GitObjects, edits: list[Edit]
    ) -> dict[Path, Entry | None]:
        """The files that follow a branch which is checked out."""
        snapshot = self.draft.snapshot()
        index = self.repositories.index(snapshot, checkout)
        staged_since = any(index.get(name) not in (old, new) for name, old, new in edits)
        staying = index.names - {name for name, _, new in edits if new is None}
        coming = {name for name, _, new in edits if new}
        clash = _folders(staying) & coming or _folders(coming) & staying
        if staged_since or clash or not self._writer.can_stage(checkout):
            raise _InTheWayError
        earlier = self.repositories.checkouts(self.step.before, self.home)
        was_here = any(
            (each.top, each.branch) == (checkout.top, checkout.branch) for each in earlier
        )
        files = {}
        for edit in edits:
            if any(leaf and leaf.mode == SUBMODULE for leaf in (edit.old, edit.new)):
                continue
            if (path := self.repositories.path_of(snapshot, checkout, edit.name)) is None:
                raise _InTheWayError
            if not (self.is_undo and was_here):
                files[path] = self._file(objects, path, edit, was_here)
        return files

    def _file(self, objects: GitObjects, path: Path, edit: Edit, was_here: bool) -> Entry | None:
        trees, now = self.draft.trees, self.draft.get(path)
        was, left = (trees.find(each, path) for each in (self.step.before, self.step.after))
        if was_here and same_content(was, left):
            return now  # as after `reset --soft`
        # What the disk had is right even where git filters a file, as it does line endings.
        wanted = was if was_here else self._from_git(objects, edit.new, now)
        if same_content(now, wanted):
            return now
        if blocker(self.draft, path) or any(
            e and (e.is_folder or e.left_out) for e in (now, wanted)
        ):
            raise _InTheWayError
        if self._is(objects, now, edit.old):
            return wanted
        base, ours, theirs = (
            objects.blob(edit.old),
            text_of(trees.objects, now),
            text_of(trees.objects, wanted),
        )
        text = merge(base, ours, theirs) if base is not None and ours and theirs else None
        if text is None or now is None:
            raise _InTheWayError
        return with_text(trees, now, text)

    def _pop_again(self, objects: GitObjects, tip: Id) -> None:
        """A stash that the step popped and then wiped was meant to be in the files."""
        stash, snapshot = objects.commit(tip), self.draft.snapshot()
        touched = {each.path for each in self.step.visible}
        edits = objects.edits_of(stash) if stash and self.may_move and not self.is_undo else []
        for checkout in self.repositories.checkouts(snapshot, self.home):
            paths = [self.repositories.path_of(snapshot, checkout, edit.name) for edit in edits]
            rewritten = [(p, edit) for p, edit in zip(paths, edits, strict=True) if p and edit.old]
            if (
                self._was_reset(checkout)
                and rewritten
                and all(
                    path in touched and same_content(*self._sides(path)) for path, _ in rewritten
                )
            ):
                try:
                    pairs = ((p, edit) for p, edit in zip(paths, edits, strict=True) if p)
                    self._write(
                        {path: self._file(objects, path, edit, False) for path, edit in pairs}
                    )
                except _InTheWayError:
                    break
                self.actions.append(
                    "Put its edits back in the files, where the step had popped them"
                )
                return
        if not self.is_undo:
            self.notes.append(
                f"`git stash apply {short(tip)}` puts the stash's edits in your files."
            )

    def _was_reset(self, checkout: Checkout) -> bool:
        after, head = self.repositories.at(self.step.after, self.home), (b"HEAD", checkout.prefix)
        log, earlier = after.log(*head) if after else [], self.source.log(*head)
        return log[: len(earlier)] == earlier and any(
            b"\treset: " in line for line in log[len(earlier) :]
        )

    def _sides(self, path: Path) -> tuple[Entry | None, Entry | None]:
        return self.step.trees.find(self.step.before, path), self.step.trees.find(
            self.step.after, path
        )

    def _write(self, files: dict[Path, Entry | None]) -> None:
        for path, entry in files.items():
            if entry != self.draft.get(path):
                make_parents(self.draft, path, path, self.step.before)
                self.draft.set(path, entry)
                self.written.add(path)

    def _is(self, objects: GitObjects, entry: Entry | None, leaf: Leaf | None) -> bool:
        if entry is None or leaf is None:
            return entry is None and leaf is None
        if entry.kind is Kind.SYMLINK:
            return objects.identify(b"blob", entry.content) == leaf.id
        return entry.is_file and leaf.id in blob_ids(
            self.draft.trees.objects, entry, objects.algorithm
        )

    def _from_git(self, objects: GitObjects, leaf: Leaf | None, like: Entry | None) -> Entry | None:
        if leaf is None:
            return None
        data, home = objects.blob(leaf), self.draft.get(self.home)
        if data is None or home is None or data.startswith(b"version https://git-lfs"):
            raise _InTheWayError
        if leaf.mode == _SYMLINK:
            return Entry(Kind.SYMLINK, 0o777, home.uid, home.gid, time.time_ns(), 0, data)
        mode = (like if like and like.is_file else home).mode & 0o666
        mode |= (mode & 0o444) >> 2 if leaf.mode == _EXECUTABLE else 0
        return with_text(
            self.draft.trees, replace(home, kind=Kind.FILE, mode=mode, xattrs=()), data
        )


def _tags_restored(names: list[str]) -> str:
    return f"Restore {'tags' if len(names) > 1 else 'tag'} {listed(names)}"


def _folders(names: set[bytes]) -> set[bytes]:
    parents = {name.rpartition(b"/")[0] for name in names} - {b""}
    return parents | _folders(parents) if parents else set()


def _name(ref: bytes) -> str:
    return printable(short_name(ref))
