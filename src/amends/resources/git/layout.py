"""Recognising the parts of a repository by path."""

from amends.core.paths import Path

GIT = b".git"

# A bare repository is known by these, since any folder may be called `name.git`.
_INSIDE = {
    *(b"HEAD", b"ORIG_HEAD", b"FETCH_HEAD", b"COMMIT_EDITMSG", b"index", b"config", b"hooks"),
    *(b"objects", b"refs", b"packed-refs", b"logs", b"info", b"worktrees", b"modules"),
}
_STATE = {b"HEAD", b"refs", b"packed-refs", b"logs", b"objects", b"index", b"hooks", b"config"}


def repository_of(path: Path) -> Path | None:
    """The `.git` folder, or bare repository, that a path lies inside."""
    if len(path) > 1 and (path[0].endswith(b"/.git") or b".git/modules/" in path[0]):
        return path[:1]
    for length, name in enumerate(path[:-1], 1):
        if name.endswith(GIT) and (name == GIT or path[length] in _INSIDE):
            return path[:length]
    return None


def part_of(path: Path) -> tuple[Path, Path] | None:
    """The innermost repository around a path, which may be a submodule's, and the rest of it."""
    repository = repository_of(path)
    while repository and path[len(repository) :][:1] == (b"modules",):
        ends = [end for end in range(len(repository) + 2, len(path)) if path[end] in _STATE]
        if not ends:
            return None
        repository = path[: ends[0]]
    return (repository, path[len(repository) :]) if repository else None


def is_lock(path: Path) -> bool:
    return path[-1].endswith(b".lock") and repository_of(path) is not None


def is_hook(path: Path) -> bool:
    inside = (part_of(path) or ((), ()))[1]
    return len(inside) == 2 and inside[0] == b"hooks" and not inside[1].endswith(b".sample")


def is_gits_own(path: Path) -> bool:
    """Whether only git writes a file, so that a person has no use for its diff."""
    return repository_of(path) is not None and not is_hook(path)
