"""Reading one object out of a pack, as gitformat-pack(5) lays it out."""

import struct
import zlib
from bisect import bisect_left
from typing import BinaryIO

LARGEST_OBJECT = 100 * 10**6

_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_OFFSET_DELTA, _ID_DELTA = 6, 7
_INDEX_HEADER = b"\xfftOc\0\0\0\2"
_NAMES = 8 + 256 * 4
_LONGEST_CHAIN = 10_000
_REMEMBERED = 16 * 10**6

GitObject = tuple[bytes, bytes]  # its kind and its content


class UnreadableError(Exception):
    """A part of a repository is corrupt, too large, or in a format that Amends does not read."""


class Pack:
    def __init__(self, index: BinaryIO, data: BinaryIO, id_size: int) -> None:
        self._index, self._data, self._id_size = index, data, id_size
        header = index.read(_NAMES)
        if len(header) < _NAMES or not header.startswith(_INDEX_HEADER):
            raise UnreadableError("a pack's index is not of version 2")
        self._ends = (0, *struct.unpack(">256I", header[8:]))
        self._recent: dict[int, GitObject] = {}
        self._recent_size = 0

    def find(self, name: bytes) -> int | None:
        """The offset of the object with this id, in raw bytes."""
        size, count = self._id_size, self._ends[-1]

        def name_at(place: int) -> bytes:
            return self._from_index(_NAMES + place * size, size)

        start, end = self._ends[name[0] : name[0] + 2]
        place = bisect_left(range(end), name, start, key=name_at)
        if place >= end or name_at(place) != name:
            return None
        offsets = _NAMES + count * (size + 4)
        offset = int.from_bytes(self._from_index(offsets + place * 4, 4))
        if offset >> 31:
            return int.from_bytes(self._from_index(offsets + count * 4 + (offset - 2**31) * 8, 8))
        return offset

    def read(self, offset: int) -> GitObject:
        deltas: list[tuple[int, bytes]] = []
        try:
            while (found := self._recent.get(offset)) is None:
                kind, base, data = self._record(offset)
                if base is None:
                    found = self._remember(offset, _KINDS[kind], data)
                    break
                deltas.append((offset, data))
                offset = base
                if len(deltas) > _LONGEST_CHAIN:
                    raise UnreadableError("a pack's deltas form a loop")
            for offset, delta in reversed(deltas):
                found = self._remember(offset, found[0], _patched(found[1], delta))
        except (LookupError, ValueError, OverflowError, zlib.error) as error:
            raise UnreadableError("a pack is corrupt") from error
        return found

    def _record(self, offset: int) -> tuple[int, int | None, bytes]:
        self._data.seek(offset)
        header, length = self._data.read(64), 1
        while header[length - 1] & 0x80:
            length += 1
        kind, base = header[0] >> 4 & 7, None
        if kind == _OFFSET_DELTA:
            distance, length = offset_number(header, length)
            base = offset - distance
        elif kind == _ID_DELTA:
            base = self.find(header[length : length + self._id_size])
            length += self._id_size
        self._data.seek(offset + length)
        return kind, base, inflated(self._data)

    def _remember(self, offset: int, kind: bytes, data: bytes) -> GitObject:
        self._recent_size += len(data)
        if self._recent_size > _REMEMBERED:
            self._recent, self._recent_size = {}, len(data)
        self._recent[offset] = kind, data
        return kind, data

    def _from_index(self, offset: int, size: int) -> bytes:
        self._index.seek(offset)
        return self._index.read(size)


def inflated(file: BinaryIO) -> bytes:
    stream, data = zlib.decompressobj(), bytearray()
    while not stream.eof:
        if not (piece := file.read(max(1024, min(len(data), 65536)))):
            raise zlib.error("cut short")
        data += stream.decompress(piece)
        if len(data) > LARGEST_OBJECT:
            raise UnreadableError("an object is too large")
    return bytes(data)


def offset_number(data: bytes, position: int) -> tuple[int, int]:
    """A number in git's offset encoding, and the position after it."""
    number = data[position] & 0x7F
    while data[position] & 0x80:
        position += 1
        number = (number + 1) << 7 | data[position] & 0x7F
    return number, position + 1


def _patched(base: bytes, delta: bytes) -> bytes:
    position, result = 0, bytearray()
    for _size in ("of the base", "of the result"):
        while delta[position] & 0x80:
            position += 1
        position += 1
    while position < len(delta):
        order, position = delta[position], position + 1
        if order & 0x80:
            numbers = bytearray(7)
            for bit in range(7):
                if order >> bit & 1:
                    numbers[bit], position = delta[position], position + 1
            start = int.from_bytes(numbers[:4], "little")
            result += base[start : start + (int.from_bytes(numbers[4:], "little") or 0x10000)]
        else:
            result += delta[position : position + order]
            position += order
        if len(result) > LARGEST_OBJECT:
            raise UnreadableError("an object is too large")
    return bytes(result)
