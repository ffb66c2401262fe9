"""Remotes that are folders on this machine. They can show what a push overwrote unfetched."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress

from amends.core.evidence import RemoteMove
from amends.resources.git.ancestry import diverged
from amends.resources.git.checkouts import linked_folder
from amends.resources.git.folders import DiskFolder, read
from amends.resources.git.layout import GIT
from amends.resources.git.objects import Id, Parsed
from amends.resources.git.packs import UnreadableError
from amends.resources.git.repository import BRANCHES, Repository, settings_in

Branches = Mapping[bytes, Id]


def local_remotes(top: bytes) -> dict[bytes, dict[bytes, Id]]:
    """The branches of each such remote of the repository that is checked out at `top`."""
    link = read(DiskFolder(top), GIT)
    home = linked_folder(top, link)[0] if link else os.path.join(top, GIT)
    found = {}
    for name, url in settings_in(read(DiskFolder(home), b"config")).items():
        if name.startswith(b"remote.") and name.endswith((b".url", b".pushurl")):
            folder = os.path.normpath(os.path.join(top, url.removeprefix(b"file://")))
            for each in (os.path.join(folder, GIT), folder):
                with suppress(UnreadableError):
                    refs = Repository(DiskFolder(each), Parsed()).refs
                    found[each] = {
                        ref: key for ref, key in refs.items() if ref.startswith(BRANCHES)
                    }
    return found


def moves(remote: bytes, before: Branches, after: Branches) -> Iterator[RemoteMove]:
    with suppress(UnreadableError), closing(DiskFolder(remote)) as folder:
        repository = Repository(folder, Parsed())
        for ref in sorted({*before, *after}):
            if (key := before.get(ref, b"")) != after.get(ref):
                dropped = diverged(repository.objects, [key], repository.tips).ours
                yield RemoteMove(remote, ref, key, after.get(ref), len(dropped))
