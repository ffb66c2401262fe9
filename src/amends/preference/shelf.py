"""Where a user's scenarios, judgments and model are kept, and how such files are written."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.store import location
from amends.store.database import sync

SCENARIOS, PLANS, JUDGMENTS = "scenarios.jsonl", "plans.jsonl", "judgments.jsonl"
MODEL, EARLIER_MODEL, TEXT_MODEL = "model.json", "earlier-model.json", "text-model"
IN_USE = "in-use"


def place(name: str) -> Path:
    return location.homes()[0] / location.PREFERENCES / name


def make_room_for(path: Path) -> None:
    """Make its folder. The shelf is for its owner alone."""
    if path.parent == place(path.name).parent:
        location.prepare_home(path.parents[1])
        path.parent.mkdir(0o700, exist_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    """After a kill, the file is as it was or as it is meant to be."""
    import tempfile  # it would slow the start of each recovery

    try:
        make_room_for(path)
        path = path.resolve()  # a link stays a link
        descriptor, partial = tempfile.mkstemp(prefix=".partial-", dir=path.parent)
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    except BaseException:
        os.unlink(partial)
        raise
    sync(path.parent)


@contextmanager
def appending(path: Path) -> Iterator[int]:
    """The file, made if need be, for one writer at a time."""
    shown = printable(str(path))
    try:
        make_room_for(path)
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        if not path.is_file():
            raise UsageError(f"{shown} is not a plain file. Give a .jsonl file.")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
        sync(path.resolve().parent)
    except OSError as error:
        raise AmendsError(
            f"Cannot write to {shown}: {error.strerror}. What is already there is kept."
        ) from error
    finally:
        os.close(descriptor)


def append_lines(descriptor: int, data: bytes) -> None:
    size = os.fstat(descriptor).st_size
    if data and size and os.pread(descriptor, 1, size - 1) != b"\n":
        data = b"\n" + data  # a torn line is kept, on a line of its own
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        os.fsync(descriptor)
    except OSError:
        os.ftruncate(descriptor, size)
        raise


def _unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot write to {printable(str(path))}: {error.strerror}. Give another.")
