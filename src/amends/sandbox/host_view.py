"""A sandbox that sees this machine's files as they are, and can write only where it is let."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from amends.sandbox.scratch import PREFIX
from amends.sandbox.sockets import bound_paths
from amends.store import location

# Programs expect to write in /tmp/pytest-of-USER and its like, which may exist, read-only.
TEMPORARY = "/tmp/amends-sandbox"

MOST_BINDS = 500

_SHARED = ("/tmp", "/var/tmp")
_FROM_RUN = ("/run/current-system", "/run/media")  # NixOS's programs, and disks
_MOST_ENTRIES = 300  # each is a mount


class Bind(NamedTuple):
    outside: str
    inside: str
    writable: bool = False

    @property
    def arguments(self) -> tuple[str, str, str]:
        return "--bind" if self.writable else "--ro-bind", self.outside, self.inside


def in_order(binds: Sequence[Bind]) -> list[Bind]:
    return sorted(binds, key=lambda bind: Path(bind.inside).parts)


def host_mounts(binds: Sequence[Bind], *, sockets: bool) -> Iterator[str]:
    """As bubblewrap's arguments. Without `sockets`, no server can be reached by its file."""
    yield from ("--ro-bind", "/", "/")
    misfits = [Path(each.inside) for each in binds if _needs_place(each, binds)]
    holders = {next(filter(_is_folder, each.parents)) for each in misfits}
    for folder in sorted({*holders, *filter(_is_folder, map(Path, _SHARED))}):
        yield from _unfolded(folder, misfits)
    yield from ("--proc", "/proc", "--dev", "/dev", "--dir", TEMPORARY)
    if not sockets:
        yield from ("--tmpfs", "/run")
        for kept in _FROM_RUN:
            yield from ("--ro-bind-try", kept, kept)
    for bind in in_order(binds):
        yield from bind.arguments

    histories = [path for path in location.own_folders() if path.is_dir()]
    for path in histories:
        for place in _places_of(path, binds):
            yield from ("--tmpfs", place, "--remount-ro", place)
    for path in () if sockets else bound_paths():
        if not any(map(path.is_relative_to, [*histories, Path("/run"), Path("/dev")])):
            for place in _places_of(path, binds):
                yield from ("--ro-bind", os.devnull, place)


def _places_of(path: Path, binds: Sequence[Bind]) -> set[str]:
    """Where something of the host's shows inside."""
    places = set()
    for bind in (ordered := in_order([Bind("/", "/"), *binds])):
        if path.is_relative_to(bind.outside):
            place = Path(bind.inside, path.relative_to(bind.outside))
            if [each for each in ordered if place.is_relative_to(each.inside)][-1] is bind:
                places.add(str(place))
    return places


def _needs_place(bind: Bind, binds: Sequence[Bind]) -> bool:
    """Whether there is nothing to mount it on, as when the workspace has been deleted."""
    place = Path(bind.inside)
    if any(Path(other.inside) in place.parents for other in binds):
        return False
    is_plain = place.exists() and place.resolve() == place
    return not is_plain or place.is_dir() != os.path.isdir(bind.outside)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and path.resolve() == path


def _unfolded(folder: Path, without: Sequence[Path]) -> Iterator[str]:
    """A throw-away folder in its place, with what it holds now, read-only."""
    found: list[tuple[float, str, int]] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                status = entry.stat(follow_symlinks=False)
                found.append((status.st_mtime, entry.path, status.st_mode))
    yield from ("--tmpfs", str(folder))
    kept = [
        (path, mode)
        for _, path, mode in sorted(found, reverse=True)
        if path != TEMPORARY and not os.path.basename(path).startswith(PREFIX)
        if not any(each.is_relative_to(path) and not _is_above(path, each) for each in without)
    ]
    for path, mode in kept[:_MOST_ENTRIES]:
        if stat.S_ISLNK(mode):
            with suppress(OSError):
                yield from ("--symlink", os.readlink(path), path)
        elif stat.S_ISDIR(mode) or stat.S_ISREG(mode):
            yield from ("--ro-bind-try", path, path)


def _is_above(path: str, other: Path) -> bool:
    return Path(path) != other and _is_folder(Path(path))
