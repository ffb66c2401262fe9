"""The refs that a change deleted or moved, and so may have left commits behind."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from amends.resources.git.ancestry import diverged
from amends.resources.git.objects import Id, short
from amends.resources.git.packs import UnreadableError
from amends.resources.git.repository import BRANCHES, STASH, TAGS, Repository


class Rewind(NamedTuple):
    ref: bytes  # or the name of a detached HEAD
    tip: Id
    now: Id | None


def rewinds(before: Repository, after: Repository | None) -> Iterator[Rewind]:
    """A branch that only moved forward is among them too."""
    refs, heads, stashes = (after.refs, after.heads, after.stashes) if after else ({}, {}, {})
    for ref, tip in sorted(before.refs.items()):
        if ref.startswith((BRANCHES, TAGS)) and refs.get(ref) != tip:
            yield Rewind(ref, tip, refs.get(ref))
    for name, tip in before.heads.items():
        if not tip.startswith(b"refs/") and heads.get(name) != tip:
            yield Rewind(name, tip, None)
    yield from (Rewind(STASH, tip, None) for tip in before.stashes if tip not in stashes)


def ref_changes(before: Repository, after: Repository) -> Iterator[str]:
    for ref in sorted({*before.refs, *after.refs} - {STASH}):
        if (was := before.refs.get(ref)) != (now := after.refs.get(ref)):
            change = (
                f"{short(was)} to {short(now)}"
                if was and now
                else f"made at {short(now)}"
                if now
                else f"deleted, was {short(was or b'')}"
            )
            yield f"{ref.decode(errors='surrogateescape')}: {change}"
    for key in before.stashes.keys() ^ after.stashes.keys():
        yield f"stash {short(key)}: {'made' if key in after.stashes else 'dropped'}"


def are_related(old: Repository, new: Repository) -> bool:
    """Whether two repositories share any history, as a clone and its original do."""
    with suppress(UnreadableError):
        if old.objects.algorithm == new.objects.algorithm:
            own = diverged(old.objects + new.objects, old.tips, new.tips).ours
            ids = {commit.id for commit in own}
            shared = any(key not in ids for commit in own for key in commit.parents)
            return bool(new.tips) and (shared or any(map(new.objects.has, old.tips)))
    return False
