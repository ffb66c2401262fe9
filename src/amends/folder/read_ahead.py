"""Reading and compressing a first snapshot's small files on the other cores.

It only accelerates: the scan that follows uses a result if the file's stamp is still the one
that was read, and reads everything else itself.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO

import msgspec

from amends.folder import xattrs
from amends.folder.reader import FILE_FLAGS, could_be_database, has_settled, stamp
from amends.store.objects import LARGEST_CHUNK, Objects, Packed, Packer

_FEWEST_FILES = 3000  # below this, starting the processes costs more than they save
_MOST_HELPERS = 4
_SLICE = 128
_PIPE = 1024 * 1024

Wanted = tuple[bytes, int]  # an absolute path, and the stamp that its file should have
Known = dict[tuple[int, int], tuple[bytes, xattrs.Attributes]]  # by inode and stamp


class _Read(msgspec.Struct, array_like=True, gc=False):
    inode: int
    stamp: int
    size: int
    attributes: xattrs.Attributes
    packed: Packed


def is_plain(status: os.stat_result) -> bool:
    """Whether a regular file needs none of the scan's care: no chunks, holes or SQLite."""
    small = status.st_size <= min(LARGEST_CHUNK, status.st_blocks * 512)
    return small and not could_be_database(status)


def read_ahead(objects: Objects, files: Sequence[Wanted], on_read: Callable[[int], None]) -> Known:
    known: Known = {}
    count = min(_MOST_HELPERS, os.cpu_count() or 1)
    if len(files) < _FEWEST_FILES or count < 2:
        return known
    slices = [files[start : start + _SLICE] for start in range(0, len(files), _SLICE)]
    with ExitStack() as stack:
        try:
            answers = [_start(stack, slices[number::count]) for number in range(count)]
        except OSError:
            return known
        for number in range(len(slices)):
            batch = next(answers[number % count], [])
            objects.put_packed([each.packed for each in batch])
            known |= {(r.inode, r.stamp): (r.packed[0], r.attributes) for r in batch}
            on_read(sum(each.size for each in batch))
    return known


def _start(stack: ExitStack, slices: Sequence[Sequence[Wanted]]) -> Iterator[list[_Read]]:
    # -P keeps the workspace's own modules off the path.
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pipesize=_PIPE,
    )
    stack.enter_context(helper)
    stack.callback(helper.kill)
    assert helper.stdin is not None
    assert helper.stdout is not None
    with helper.stdin:
        helper.stdin.write(msgspec.msgpack.encode(slices))
    return _batches(helper.stdout)


def _batches(stream: IO[bytes]) -> Iterator[list[_Read]]:
    with suppress(msgspec.DecodeError):  # the helper died
        while size := int.from_bytes(stream.read(4)):
            yield msgspec.msgpack.decode(stream.read(size), type=list[_Read])


def _read(packer: Packer, path: bytes, expected: int, started: int) -> _Read | None:
    try:
        descriptor = os.open(path, FILE_FLAGS)
        try:
            status = os.fstat(descriptor)
            if stamp(status) != expected or not has_settled(status, started):
                return None
            data, attributes = os.read(descriptor, status.st_size), xattrs.read(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    # A write during the read changes the stamp, so the scan will not use this.
    whole = len(data) == status.st_size
    return (
        _Read(status.st_ino, expected, len(data), attributes, packer.pack(data)) if whole else None
    )


def _serve() -> None:
    packer, started = Packer(), time.time_ns()
    for files in msgspec.msgpack.decode(sys.stdin.buffer.read(), type=list[list[Wanted]]):
        batch = [read for file in files if (read := _read(packer, *file, started))]
        data = msgspec.msgpack.encode(batch)
        sys.stdout.buffer.writelines([len(data).to_bytes(4), data])
    sys.stdout.flush()


if __name__ == "__main__":
    _serve()
