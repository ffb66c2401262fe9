"""What is on the disk, read with the standard library alone. It shares no code with Amends."""

import hashlib
import os
import stat
from typing import NamedTuple


class Node(NamedTuple):
    kind: str
    mode: int
    owner: tuple
    mtime: int | None
    content: str | bytes | None
    xattrs: tuple
    linked_with: tuple


def state_of(root, *, folder_times=True):
    """Every path under `root`, as bytes, with all that Amends promises to bring back."""
    root = os.fsencode(root)
    if not os.path.lexists(root):
        return {}
    paths = [root]
    for folder, folders, files in os.walk(root):
        paths += [os.path.join(folder, name) for name in folders + files]
    statuses = {os.path.relpath(path, root): os.lstat(path) for path in paths}
    names = {}
    for name, status in sorted(statuses.items()):
        names.setdefault(status.st_ino, []).append(name)
    return {
        name: Node(
            kind=stat.filemode(status.st_mode)[0],
            mode=stat.S_IMODE(status.st_mode),
            owner=(status.st_uid, status.st_gid),
            mtime=status.st_mtime_ns if folder_times or not stat.S_ISDIR(status.st_mode) else None,
            content=_content(os.path.join(root, name), status),
            xattrs=_xattrs(os.path.join(root, name)),
            linked_with=tuple(names[status.st_ino]),
        )
        for name, status in statuses.items()
    }


def _content(path, status):
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(path)
    if not stat.S_ISREG(status.st_mode):
        return None
    with open(path, "rb") as file:
        data = file.read()
    return data if len(data) < 4096 else hashlib.sha256(data).hexdigest()


def _xattrs(path):
    if not hasattr(os, "listxattr") or os.path.islink(path):
        return ()
    return tuple(sorted((name, os.getxattr(path, name)) for name in os.listxattr(path)))
