"""Content-addressed bytes. An object's id is the BLAKE3 hash of its content."""

import bisect
import io
import itertools
import os
import struct
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from blake3 import blake3

from amends.core.errors import DamagedStoreError
from amends.core.snapshots import ObjectId
from amends.store.database import Database

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RAW, COMPRESSED, CHUNKED = 0, 1, 2
LARGEST_CHUNK = 256 * 1024
_AVERAGE_CHUNK = 64 * 1024
_CHUNK = struct.Struct(">32sI")
_BATCH = 32 * 1024 * 1024

Packed = tuple[ObjectId, int, bytes]  # an object as it is stored: id, encoding and data


class Source(Protocol):
    def read(self, size: int, /) -> bytes: ...


def identify(data: bytes) -> ObjectId:
    return blake3(data).digest()


class Packer:
    def __init__(self) -> None:
        self._compressor = zstd.ZstdCompressor(level=1)

    def pack(self, data: bytes, key: ObjectId | None = None) -> Packed:
        compressed = self._compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
        key = key or identify(data)
        return (key, COMPRESSED, compressed) if len(compressed) < len(data) else (key, RAW, data)


class HeldFile:
    """Content too large to hold in memory. It has no name, and goes with this object."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(self._descriptor).st_size
        path.unlink()

    def piece(self, index: int) -> bytes:
        return os.pread(self._descriptor, LARGEST_CHUNK, index * LARGEST_CHUNK)

    def pieces(self) -> Iterator[bytes]:
        return itertools.takewhile(bool, map(self.piece, itertools.count()))


Held = dict[ObjectId, bytes | HeldFile]


class Objects:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._packer = Packer()
        self._unbatched = 0
        self.held: Held = {}
        self.added = 0
        self.after_batch: Callable[[], None] = database.commit

    def hold(self, data: bytes) -> ObjectId:
        """Make bytes readable without storing them. Rehearsal writes nothing to the disk."""
        key = identify(data)
        self.held[key] = data
        return key

    def hold_file(self, path: Path) -> ObjectId:
        """Like `hold`, for a private file that is not empty. It takes the file over."""
        file, whole = HeldFile(path), blake3()
        for piece in file.pieces():
            whole.update(piece)
        self.held[whole.digest()] = file
        return whole.digest()

    def put_held(self, key: ObjectId) -> None:
        if isinstance(data := self.held[key], bytes):
            self.put(data)
        elif not self.has(key):
            self.put_stream(self.open(key))

    def put(self, data: bytes) -> ObjectId:
        if len(data) > LARGEST_CHUNK:
            return self.put_stream(io.BytesIO(data))[0]
        key = identify(data)
        if not self.has(key):
            self.put_packed([self._packer.pack(data, key)])
        return key

    def put_stream(self, source: Source) -> tuple[ObjectId, int]:
        """Store content of any size in chunks, so that a small edit stores little."""
        from pyfastcdc import FastCDC

        whole, size, chunks = blake3(), 0, bytearray()
        for chunk in FastCDC(_AVERAGE_CHUNK, max_size=LARGEST_CHUNK).cut_stream(source):
            data = bytes(chunk.data)
            whole.update(data)
            size += len(data)
            chunks += _CHUNK.pack(self.put(data), len(data))
        if not size:
            return self.put(b""), 0
        key = whole.digest()
        if not self.has(key):
            self.put_packed([(key, CHUNKED, bytes(chunks))])
        return key, size

    def has(self, key: ObjectId) -> bool:
        return bool(self._database.rows("SELECT 1 FROM objects WHERE id = ?", [key]))

    def get(self, key: ObjectId) -> bytes:
        return b"".join(self.pieces(key))

    def pieces(self, key: ObjectId) -> Iterator[bytes]:
        """An object's content, each piece checked against its hash before it is given out."""
        if isinstance(held := self.held.get(key), HeldFile):
            yield from held.pieces()
            return
        encoding, data = self._row(key)
        if encoding != CHUNKED:
            yield _unpacked(key, encoding, data)
            return
        whole = blake3()
        for chunk, _ in _chunk_list(key, data):
            piece = _unpacked(chunk, *self._row(chunk))
            whole.update(piece)
            yield piece
        if whole.digest() != key:
            raise _damaged(key)

    def check(self, key: ObjectId) -> None:
        for _ in self.pieces(key):
            pass

    def chunks(self, key: ObjectId) -> list[tuple[ObjectId, int]]:
        """The id and length of each chunk; empty for an object stored whole."""
        encoding, data = self._row(key)
        return _chunk_list(key, data) if encoding == CHUNKED else []

    def open(self, key: ObjectId) -> BinaryIO:
        """A seekable reader that holds one chunk in memory."""
        if isinstance(held := self.held.get(key), HeldFile):
            starts = range(0, held.size, LARGEST_CHUNK)
            lengths = [min(LARGEST_CHUNK, held.size - start) for start in starts]
            return io.BufferedReader(_ChunkReader(held.piece, lengths))
        if chunks := self.chunks(key):
            lengths = [length for _, length in chunks]
            return io.BufferedReader(
                _ChunkReader(lambda index: self.get(chunks[index][0]), lengths)
            )
        return io.BytesIO(self.get(key))

    def start(self, key: ObjectId) -> bytes:
        """The first piece: enough to tell what kind of file this is."""
        return next(self.pieces(key))

    def _row(self, key: ObjectId) -> tuple[int, bytes]:
        if (held := self.held.get(key)) is not None:
            return RAW, held if isinstance(held, bytes) else b""
        rows = self._database.rows("SELECT encoding, data FROM objects WHERE id = ?", [key])
        if not rows:
            raise DamagedStoreError(f"object {key.hex()[:12]} is missing")
        encoding, data = rows[0]
        if not isinstance(data, bytes):
            raise _damaged(key)
        return encoding, data

    def put_packed(self, rows: Sequence[Packed]) -> None:
        self._database.write_many("INSERT OR IGNORE INTO objects VALUES (?, ?, ?)", rows)
        size = sum(len(data) for _, _, data in rows)
        self.added += size
        self._unbatched += size
        if self._unbatched > _BATCH:
            self._unbatched = 0
            self.after_batch()


def _unpacked(key: ObjectId, encoding: int, data: bytes) -> bytes:
    if encoding == COMPRESSED:
        try:
            data = zstd.ZstdDecompressor().decompress(data, LARGEST_CHUNK + 1)
        except zstd.ZstdError as error:
            raise _damaged(key) from error
    if identify(data) != key:
        raise _damaged(key)
    return data


def _chunk_list(key: ObjectId, data: bytes) -> list[tuple[ObjectId, int]]:
    if not data or len(data) % _CHUNK.size:
        raise _damaged(key)
    return list(_CHUNK.iter_unpack(data))


def _damaged(key: ObjectId) -> DamagedStoreError:
    return DamagedStoreError(f"object {key.hex()[:12]} does not match its hash")


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunk: Callable[[int], bytes], lengths: Sequence[int]) -> None:
        self._chunk = chunk
        self._starts = [0, *itertools.accumulate(lengths)]
        self._position = 0
        self._loaded = (-1, b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = bisect.bisect_right(self._starts, self._position) - 1
        if index >= len(self._starts) - 1:
            return 0
        if self._loaded[0] != index:
            self._loaded = (index, self._chunk(index))
        offset = self._position - self._starts[index]
        data = self._loaded[1][offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
