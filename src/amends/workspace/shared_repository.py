"""The repository of a linked worktree, which lies outside the workspace and is recorded too."""

import logging
import os
from collections.abc import Sequence

from amends.core.paths import WORKSPACE
from amends.core.wording import printable, sized
from amends.folder.places import Places
from amends.resources.git.checkouts import linked_folder
from amends.resources.git.folders import DiskFolder, read
from amends.resources.git.layout import GIT
from amends.resources.git.repository import settings_in

_LARGEST = 2 * 10**9

log = logging.getLogger("amends")


def shared_roots(
    workspace: bytes, watched: Sequence[bytes], known: Sequence[bytes], room: int
) -> tuple[bytes, ...]:
    """Once recorded it stays so, whatever an agent does to the `.git` file."""
    places = Places(workspace)
    roots = dict.fromkeys(known)
    if (folder := _repository(workspace)) and (
        root := os.path.relpath(folder, workspace)
    ) not in roots:
        size = sum(
            os.lstat(os.path.join(top, name)).st_size
            for top, _, names in os.walk(folder + b"/objects/pack")
            for name in names
        )
        if size <= min(_LARGEST, room // 2):
            roots[root] = None
        elif not places.locate(folder, watched):
            name = printable(os.fsdecode(folder))
            log.warning(
                "This worktree's repository (%s) is not recorded. Add it with --watch %s",
                sized(size),
                name,
            )
    covering = [WORKSPACE, *watched]
    return tuple(root for root in roots if not places.locate(places.absolute((root,)), covering))


def _repository(workspace: bytes) -> bytes | None:
    """Only one that names this worktree in turn: a file in the workspace grants nothing."""
    if not (link := read(DiskFolder(workspace), GIT)) or b"\0" in link:
        return None
    folder, prefix = linked_folder(workspace, link)
    files = DiskFolder(folder)
    back = (
        read(files, prefix + b"gitdir").strip().removesuffix(GIT)
        if prefix
        else settings_in(read(files, b"config")).get(b"core.worktree")
    )
    mutual = (
        back
        and b"\0" not in back
        and os.path.realpath(os.path.join(folder, prefix, back)) == workspace
    )
    return os.path.realpath(folder) if mutual else None
