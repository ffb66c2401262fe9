"""Recognising the parts of a repository by path."""

from amends.core.paths import Path

GIT = b".git"


def repository_of(path: Path) -> Path | None:
    """The `.git` folder that a path lies inside."""
    return path[: path.index(GIT) + 1] if GIT in path[:-1] else None


def is_lock(path: Path) -> bool:
    return path[-1].endswith(b".lock") and GIT in path[:-1]
