"""The user's own start-up files and crontab, which count even where they are not recorded."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from amends.resources.startup.kinds import CRONTAB, FOLDERS, KEY_FILES, LINK, SHELL_FILES

_LARGEST = 10**6
_PATIENCE = 5
_SPOOLS = (b"/var/spool/cron/crontabs", b"/var/spool/cron", b"/var/at/tabs")


def home_folder() -> bytes:
    return os.path.realpath(os.path.expanduser(b"~"))


def places() -> Iterator[bytes]:
    home = home_folder()
    yield from (os.path.join(home, name) for name in (*SHELL_FILES, *KEY_FILES))
    for name in FOLDERS:
        for folder, _, files in os.walk(os.path.join(home, name)):
            yield from (os.path.join(folder, file) for file in files[:500])
    yield CRONTAB


def read(place: bytes) -> bytes | None:
    """None for what is not there, or cannot be read."""
    with suppress(OSError, subprocess.SubprocessError):
        if place == CRONTAB:
            return _listed() if shutil.which("crontab") else None
        if _is_entry_by_link(place):
            return LINK + os.readlink(place)
        status = os.stat(place)
        if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST:
            with open(place, "rb") as file:
                return file.read(_LARGEST)
    return None


def telltales() -> Iterator[bytes]:
    """Paths of which one changes whenever any of the `places` does."""
    yield from (place for place in places() if place != CRONTAB)
    for top in (os.path.join(home_folder(), name) for name in FOLDERS):
        yield from {top, *(folder for folder, _, _ in os.walk(top))}
    yield from _SPOOLS  # installing a crontab renames a file there


def swap(place: bytes, expected: bytes, text: bytes | None) -> bool:
    """Replace or remove it in one go. False if it is no longer as expected."""
    if place == CRONTAB:
        try:
            return read(place) == expected and _crontab("-", given=text or b"") is not None
        except subprocess.SubprocessError:
            return False
    if text is None:
        if unchanged := read(place) == expected:
            os.unlink(place)
        return unchanged
    real = os.path.realpath(place)  # dotfiles are often links into a repository
    descriptor, scratch = tempfile.mkstemp(prefix=b".amends-", dir=os.path.dirname(real))
    try:
        with open(descriptor, "wb") as file:
            file.write(text)
            file.flush()
            shutil.copystat(real, scratch)
            os.utime(scratch)
            with suppress(PermissionError):
                os.fchown(descriptor, *os.stat(real)[4:6])
            os.fsync(descriptor)
        if unchanged := read(place) == expected:
            os.rename(scratch, real)
        return unchanged
    finally:
        with suppress(FileNotFoundError):
            os.unlink(scratch)


def _is_entry_by_link(place: bytes) -> bool:
    """`systemctl enable` makes a link. Elsewhere, a link stands for what it points to."""
    return os.path.dirname(place).endswith((b".wants", b".requires")) and os.path.islink(place)


def _listed() -> bytes | None:
    """Having no crontab is having an empty one. Any other failure tells nothing."""
    try:
        return _crontab("-l")
    except subprocess.CalledProcessError as error:
        return b"" if b"no crontab for" in error.stderr else None


def _crontab(flag: str, given: bytes = b"") -> bytes:
    command = ["crontab", flag]
    return subprocess.run(
        command, input=given, capture_output=True, timeout=_PATIENCE, check=True
    ).stdout
