"""Commits that nothing reaches any more, and whether their work lives on in another form."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from amends.core.paths import Path
from amends.harm.authors import Authors
from amends.harm.survivors import View
from amends.resources.git.ancestry import diverged
from amends.resources.git.checkouts import Checkout
from amends.resources.git.layout import repository_of
from amends.resources.git.objects import Commit, GitObjects, Id, Leaf
from amends.resources.text.edits import Edit
from amends.resources.text.reading import distinct_lines, share_found
from amends.store.objects import identify

_MOST_COMMITS = 200  # that are compared; more than this are lost, whatever they hold
_MOST_RIVALS = 30
_MOST_FILES = 100
_SIZEABLE = 10  # lines
_TELLING = 40  # bytes of lines; less can be anywhere by chance


@dataclass(frozen=True)
class Orphans:
    commits: Sequence[Commit]  # newest first; empty if the tip is still reached
    lost: Sequence[Commit]  # those with work that exists nowhere
    heirs: Sequence[Path] = ()  # the working files that hold the rest
    rivals: Sequence[Commit] = ()  # the commits that may


def orphans(
    objects: GitObjects,
    tip: Id,
    keepers: Collection[Id],
    *,
    is_stash: bool = False,
    view: View | None = None,
    checkouts: Sequence[Checkout] = (),
) -> Orphans:
    """What `tip` has that `keepers` lack. With a view, working files can hold the work too."""
    commits, rivals = diverged(objects, [tip], keepers)
    if not commits:
        return Orphans([], [])
    if len(commits) > _MOST_COMMITS and not {c.author for c in commits} <= {
        c.author for c in rivals
    }:
        return Orphans(commits, commits)
    own = work_of(objects, commits, tip, is_stash)
    own = own if is_stash else [each for each in own if not _has_twin(objects, each, rivals)]
    roots = [each for each in own if not each.parents and not is_stash]
    if any(
        all(root.tree != rival.tree or root.author != rival.author for rival in rivals)
        for root in roots
    ):
        return Orphans(commits, own)  # a whole history is more than the files that it led to
    heads = [head for each in checkouts if (head := each.head)]
    search = _Search(objects, [*heads, *rivals[:_MOST_RIVALS]], view, checkouts)
    missing = {
        name
        for name, old, new in _net(objects, own, objects.commit(tip), is_stash)
        if not search.finds(name, old, new)
    }
    messages = b"".join(rival.message for rival in rivals)
    lost = [
        commit
        for commit in own
        if missing & (names := {edit.name for edit in objects.edits_of(commit)})
        or (not names and not is_stash and commit.message.strip() not in messages)
    ]
    merges = [each for each in commits[:_MOST_COMMITS] if len(each.parents) > 1 and not is_stash]
    lost += [
        m for m in merges if not all(search.finds_edit(*each) for each in _resolutions(objects, m))
    ]
    return Orphans(commits, lost, search.heirs, rivals[:_MOST_RIVALS])


def work_of(
    objects: GitObjects, commits: Sequence[Commit], tip: Id, is_stash: bool
) -> list[Commit]:
    """The commits that made changes of their own, as a merge does not."""
    if not is_stash:
        return [commit for commit in commits if len(commit.parents) < 2]
    stash = objects.commit(tip)
    parts = (tip, *stash.parents[1:]) if stash else ()
    # The second parent is the index, which the stash itself supersedes.
    return [c for c in commits if c.id not in parts[1:2] and (c.id == tip or len(c.parents) < 2)]


def holds_users_work(
    objects: GitObjects, home: Path, commits: Sequence[Commit], authors: Authors, view: View
) -> bool:
    """An agent's commit or stash is the user's work too, if it took in the user's edits."""
    contents = view.contents
    for commit in commits[:_MOST_COMMITS]:
        if (maker := authors.maker_of(home, commit.id)) is None:
            return True
        checkouts = contents.repositories.checkouts(maker.snapshot, home)
        for name, old, new in objects.edits_of(commit):
            for checkout in checkouts or contents.repositories.checkouts(view.snapshot, home):
                if path := contents.repositories.path_of(maker.snapshot, checkout, name):
                    then = contents.trees.find(maker.snapshot, path)
                    # The step itself may have moved the user's file here.
                    versions = {authors.users_version(path, maker.step + n, then) for n in (0, 1)}
                    edit = Edit(objects.blob(old), objects.blob(new))
                    if any(edit.owes_to(contents.bytes_of(each)) for each in versions if each):
                        return True
    return False


def _has_twin(objects: GitObjects, commit: Commit, rivals: Sequence[Commit]) -> bool:
    """A rebase, an amend or a cherry-pick keeps the author and the time of writing."""
    names = {edit.name.rpartition(b"/")[2] for edit in objects.edits_of(commit)}
    for rival in rivals:
        if (rival.author, rival.message) == (commit.author, commit.message):
            theirs = {edit.name.rpartition(b"/")[2] for edit in objects.edits_of(rival)}
            if (names & theirs or names == theirs) and not _is_hollow(objects, commit, rival):
                return True
    return False


def _is_hollow(objects: GitObjects, commit: Commit, twin: Commit) -> bool:
    """Whether a rewrite kept little of a sizeable commit, as `rebase -X ours` may."""
    edits = [each for each in objects.edits_of(commit)[:_MOST_FILES] if each.new]
    if all(objects.leaf(twin, name) == new for name, _, new in edits):
        return False
    added = {
        line for _, old, new in edits for line in Edit(objects.blob(old), objects.blob(new)).added
    }
    names = {each.name for each in (*edits, *objects.edits_of(twin)[:_MOST_FILES])}
    kept = {
        line
        for name in names
        for line in distinct_lines(objects.blob(objects.leaf(twin, name)) or b"")
    }
    return len(added) >= _SIZEABLE and share_found(added, kept) < 0.3


def _resolutions(objects: GitObjects, merge: Commit) -> Iterator[tuple[bytes, Edit]]:
    """What someone wrote by hand in a merge: lines that are in neither parent."""
    parents = [objects.commit(key) for key in merge.parents]
    for name, _, new in objects.edits_of(merge)[:_MOST_FILES]:
        if new and new not in (sides := [objects.leaf(parent, name) for parent in parents]):
            edit = Edit(b"\n".join(objects.blob(side) or b"" for side in sides), objects.blob(new))
            if sum(map(len, edit.added)) >= _TELLING:
                yield name, edit


def _net(
    objects: GitObjects, commits: Sequence[Commit], tip: Commit | None, is_stash: bool
) -> Iterator[tuple[bytes, Leaf | None, Leaf | None]]:
    """Each file that the commits changed, from before the first to after the last."""
    first: dict[bytes, Leaf | None] = {}
    last: dict[bytes, Leaf | None] = {}
    for commit in reversed(commits):
        for name, old, new in objects.edits_of(commit):
            first.setdefault(name, old)
            last[name] = new if is_stash else objects.leaf(tip, name)
    return ((name, old, last[name]) for name, old in first.items() if old != last[name])


class _Search:
    def __init__(
        self,
        objects: GitObjects,
        commits: Sequence[Commit],
        view: View | None,
        checkouts: Sequence[Checkout],
    ) -> None:
        self._objects = objects
        self._commits = commits
        self._view = view
        self._checkouts = checkouts
        self.heirs: list[Path] = []

    def finds(self, name: bytes, old: Leaf | None, new: Leaf | None) -> bool:
        objects = self._objects
        leaves = {objects.leaf(commit, name) for commit in self._commits}
        if new in leaves:
            return True
        edit = Edit(objects.blob(old), objects.blob(new))
        if new and edit.edited is None:  # a submodule, or too large to compare
            return False
        return self.finds_edit(name, edit)

    def finds_edit(self, name: bytes, edit: Edit) -> bool:
        leaves = {self._objects.leaf(commit, name) for commit in self._commits}
        if any(edit.is_in(self._objects.blob(leaf)) for leaf in leaves if leaf):
            return True
        if self._view is None:
            return False
        view, contents = self._view, self._view.contents
        paths = (
            contents.repositories.path_of(view.snapshot, each, name) for each in self._checkouts
        )
        heirs = [path for path in paths if path and edit.is_in(contents.bytes_of(view.get(path)))]
        if not heirs and edit.edited:
            copies = contents.paths_of(identify(edit.edited), view.snapshot)
            heirs = [path for path in copies[:50] if not repository_of(path)]
        if not heirs and sum(map(len, edit.added)) >= _TELLING:
            heirs = view.holding(edit.added)
        self.heirs += heirs
        return bool(heirs)
