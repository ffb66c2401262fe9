"""Rewriting commits that have not been pushed, so that they no longer hold a secret."""

from collections.abc import Sequence

from amends.core.paths import shown_folder
from amends.core.wording import counted, listed, printable
from amends.harm.detectors.committed_secret import InHistory
from amends.harm.detectors.leaked import names_of
from amends.harm.findings import Finding
from amends.recovery.remedies.withdraw import scrubbed
from amends.recovery.repair import Repair
from amends.resources.git.ancestry import diverged, parents_first
from amends.resources.git.objects import TREE, Commit, Id, Leaf, encoded_tree
from amends.resources.git.packs import UnreadableError
from amends.resources.git.repository import BRANCHES, REMOTES, short_name
from amends.resources.git.writing import GitWriter
from amends.resources.secrets.vault import is_for_secrets


def rewrite(repair: Repair, finding: Finding) -> None:
    damages = finding.damages_as(InHistory)
    home = finding.places[damages[0]]
    writer = GitWriter(repair.review.contents.repositories, repair.draft, home)
    try:
        repository, rewriter = writer.repository, _Rewriter(writer, damages)
        pushed = [*repository.tips_under(REMOTES)]
        tainted = {damage.commit for damage in damages}
        for commit in parents_first(
            diverged(repository.objects, repository.tips_under(BRANCHES), pushed).ours
        ):
            if commit.id in tainted or any(parent in rewriter.new for parent in commit.parents):
                rewriter.commit(commit)
        moved = {
            ref: rewriter.new[key]
            for ref, key in repository.refs.items()
            if ref.startswith(BRANCHES) and key in rewriter.new and not writer.is_locked(ref)
        }
        for ref, key in moved.items():
            writer.set_ref(ref, key)
    except UnreadableError as error:
        repair.notes.append(f"{shown_folder(home)} cannot be rewritten, because {error}.")
        return
    repair.repaired |= writer.written
    branches = printable(listed([short_name(ref) for ref in moved]))
    repair.actions.append(
        f"Rewrite {counted(len(rewriter.new), 'commit')} of {branches} without "
        f"{names_of(rewriter.secrets)}"
    )
    repair.notes.append(
        "The rewritten commits have new ids and no signatures. Tags and stashes were left alone."
    )


class _Rewriter:
    def __init__(self, writer: GitWriter, damages: Sequence[InHistory]) -> None:
        self._writer = writer
        self._objects = writer.repository.objects
        self.secrets = [secret for damage in damages for secret in damage.secrets]
        self._swaps: dict[tuple[bytes, Id], Id | None] = {}  # None: the file is left out
        self.new: dict[Id, Id] = {}

    def commit(self, commit: Commit) -> None:
        header, _, message = (self._objects.read(commit.id) or (b"", b""))[1].partition(b"\n\n")
        kept = (
            line
            for line in header.split(b"\n")
            if line.startswith((b"author ", b"committer ", b"encoding "))
        )
        parents = (b"parent " + self.new.get(parent, parent) for parent in commit.parents)
        lines = [b"tree " + self._tree(commit.tree, commit), *parents, *kept]
        self.new[commit.id] = self._writer.add(
            b"commit", b"\n".join([*lines, b"", scrubbed(message, self.secrets)])
        )

    def _tree(self, key: Id, commit: Commit) -> Id:
        for edit in self._objects.edits_of(commit):
            text = self._objects.blob(edit.new) or b""
            if edit.new and (clean := scrubbed(text, self.secrets)) != text:
                never_tracked = (
                    edit.old is None or self._swaps.get((edit.name, edit.old.id), b"") is None
                )
                whole = never_tracked and is_for_secrets((b".", *edit.name.split(b"/")))
                self._swaps[edit.name, edit.new.id] = (
                    None if whole else self._writer.add(b"blob", clean)
                )
        swaps = {
            name: Leaf(leaf.mode, new) if new else None
            for (name, old), new in self._swaps.items()
            if (leaf := self._objects.leaf(commit, name)) and leaf.id == old
        }
        return self._swapped(key, swaps) or self._writer.add(b"tree", b"")

    def _swapped(self, key: Id, swaps: dict[bytes, Leaf | None]) -> Id | None:
        leaves = dict(self._objects.tree(key))
        for top in {name.partition(b"/")[0] for name in swaps}:
            leaf = swaps.get(top)
            if top not in swaps:
                inner = {
                    n[len(top) + 1 :]: each for n, each in swaps.items() if n.startswith(top + b"/")
                }
                leaf = Leaf(TREE, tree) if (tree := self._swapped(leaves[top].id, inner)) else None
            del leaves[top]
            leaves |= {top: leaf} if leaf else {}
        return self._writer.add(b"tree", encoded_tree(leaves)) if leaves else None
