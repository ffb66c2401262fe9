"""Reading the history: a step's changes, a file's bytes, the state of the store."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amends.core.errors import UsageError
from amends.core.paths import Path, parse, shown
from amends.core.redaction import holds_secrets, redact_line, sets_a_secret
from amends.core.snapshots import Entry, Kind, LeftOut, same_content
from amends.core.wording import sized
from amends.resources.files.changes import Changes, Delta
from amends.resources.files.history import changes_of
from amends.resources.git.layout import repository_of
from amends.resources.text.diffs import unified
from amends.resources.text.reading import wording_of
from amends.workspace.session import Session


@dataclass(frozen=True, kw_only=True)
class Status:
    roots: Sequence[Path]
    files: int
    size: int
    left_out: Sequence[tuple[Path, LeftOut]]


def changes(session: Session, step: int) -> Changes:
    return changes_of(session.store.trees, session.store.timeline.step(step))


def content(
    session: Session, step: int, name: str | os.PathLike[str], folder: str | None = None
) -> Iterator[bytes]:
    """A file's bytes, all checked first. `name` is tried in `folder`, then in the workspace."""
    trees = session.store.trees
    snapshot = trees.load(session.store.timeline.step(step).after)
    places = [os.path.join(base, name) for base in (folder, session.workspace) if base]
    places += [os.path.join(os.path.realpath(os.path.dirname(places[0])), os.path.basename(name))]
    paths = [
        parse(os.fsencode(os.path.relpath(p, session.workspace)), snapshot.roots) for p in places
    ]
    path = next((each for each in paths if trees.find(snapshot, each)), paths[0])
    entry = trees.find(snapshot, path)
    if entry is None or not entry.is_file:
        above = (trees.find(snapshot, path[:length]) for length in range(len(path), 0, -1))
        nearest = next(filter(None, above), None)
        what = f"was a {entry.kind.name.lower()}, not a file," if entry else "did not exist"
        if nearest and nearest.left_out:
            what = f"was left out ({nearest.left_out})"
        raise UsageError(
            f"{shown(path)} {what} after step {step}.\n"
            "  amends log    find the step; what a step deleted is in the one before it"
        )
    trees.objects.check(entry.content)
    return trees.objects.pieces(entry.content)


def details(session: Session, delta: Delta) -> Iterator[tuple[str, str]]:
    """How one path changed, as the lines of a diff. Secret files show names, never values."""
    path, before, after, source = delta
    if before and after:
        yield from (("@", f" {line}") for line in _metadata(before, after))
    entry = after or before
    if entry is None or same_content(before, after) or repository_of(path):
        return
    if entry.left_out:
        yield "@", f" left out: {entry.left_out}"
    elif entry.kind is Kind.SYMLINK:
        yield "@", f" symlink to {os.fsdecode(entry.content)}"
    elif entry.is_file:
        objects = session.store.objects
        old, new = (wording_of(objects, e) if e and e.is_file else b"" for e in (before, after))
        if old is None or new is None:
            yield "@", " " + " to ".join(sized(e.size) for e in (before, after) if e) + ", not text"
            return
        secret = holds_secrets(path) or bool(source and holds_secrets(source))
        for sign, line in unified(old, new):
            yield (
                sign,
                redact_line(line) if (secret and sign != "@") or sets_a_secret(line) else line,
            )


def status(session: Session) -> Status:
    head = session.recorder.head()
    files, size, left_out = 0, 0, []
    for path, entry in session.store.trees.walk(head):
        if entry.left_out:
            if entry.left_out not in (LeftOut.OWN_ROOT, LeftOut.SIDECAR):
                left_out.append((path, entry.left_out))
        elif not entry.is_folder:
            files, size = files + 1, size + entry.size
    return Status(roots=[(root,) for root in head.roots], files=files, size=size, left_out=left_out)


def _metadata(before: Entry, after: Entry) -> Iterator[str]:
    if before.kind is not after.kind:
        yield f"was a {before.kind.name.lower()}, now a {after.kind.name.lower()}"
    elif before.mode != after.mode:
        yield f"mode {before.mode:o} to {after.mode:o}"
    if (before.uid, before.gid) != (after.uid, after.gid):
        yield f"owner {before.uid}:{before.gid} to {after.uid}:{after.gid}"
    if before.xattrs != after.xattrs:
        yield "extended attributes changed"
    if before.is_file and same_content(before, after) and before.mtime != after.mtime:
        yield "same content, new modification time"
