"""Who can get at a file."""

import enum
import stat

from amends.core.paths import Path, ancestors
from amends.harm.survivors import View

_SERVED = {
    *(b"public", b"public_html", b"www", b"htdocs", b"wwwroot", b"webroot", b"static"),
    *(b"site", b"_site", b"gh-pages"),
}


class Exposure(enum.IntEnum):
    PRIVATE = 0
    READABLE = 1
    TRACKED = 2
    SERVED = 3

    @property
    def words(self) -> str:
        return (
            "is private",
            "every user of this machine can read",
            "git tracks",
            "is in a folder that is served",
        )[self]


def exposure(view: View, path: Path) -> Exposure:
    if view.get(path) is None:
        return Exposure.PRIVATE
    if any(name.rpartition(b"/")[2].lower() in _SERVED for name in path[:-1]):
        return Exposure.SERVED
    if view.contents.repositories.tracks(view.snapshot, path):
        return Exposure.TRACKED
    return Exposure.READABLE if is_readable(view, path) else Exposure.PRIVATE


def is_readable(view: View, path: Path) -> bool:
    """A root's own mode is left out of it: roots get copied, mounted and shared whole."""
    folders = (view.get(folder) for folder in ancestors(path) if len(folder) > 1)
    file = view.get(path)
    return bool(file and file.mode & stat.S_IROTH) and all(
        e and e.mode & stat.S_IXOTH for e in folders
    )
