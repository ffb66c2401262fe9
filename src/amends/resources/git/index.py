"""The index, as gitformat-index(5) lays it out: what the next commit will hold."""

import hashlib
import struct
from collections.abc import Mapping

from amends.resources.git.objects import Leaf
from amends.resources.git.packs import UnreadableError, offset_number

_STATUS = 40  # bytes of a file's times, mode and size, before its id
_EXTENDED, _STAGE, _NAME_LENGTH = 0x4000, 0x3000, 0x0FFF


class Index:
    def __init__(self, data: bytes, algorithm: str) -> None:
        self._algorithm = algorithm
        self._id_size = hashlib.new(algorithm).digest_size
        self._records: dict[bytes, bytes] = {}  # all of an entry that comes before its name
        self.can_be_edited = True  # not during a merge, nor if it is split or sparse
        try:
            if data:
                self._parse(data)
        except (ValueError, IndexError, struct.error) as error:
            raise UnreadableError("its index is corrupt") from error

    @property
    def names(self) -> set[bytes]:
        return set(self._records)

    def get(self, name: bytes) -> Leaf | None:
        if (record := self._records.get(name)) is None:
            return None
        key = record[_STATUS : _STATUS + self._id_size]
        return Leaf(int.from_bytes(record[24:28]), key.hex().encode())

    def edited(self, leaves: Mapping[bytes, Leaf | None]) -> bytes:
        """The extensions are caches, and are left for git to make again."""
        records = dict(self._records)
        for name, leaf in leaves.items():
            records.pop(name, None)
            if leaf:  # with no times and no size, git compares the file's content
                status = bytes(24) + leaf.mode.to_bytes(4) + bytes(12)
                flags = min(len(name), _NAME_LENGTH).to_bytes(2)
                records[name] = status + bytes.fromhex(leaf.id.decode()) + flags
        extended = any(len(record) > _STATUS + self._id_size + 2 for record in records.values())
        parts = [struct.pack(">4sII", b"DIRC", 3 if extended else 2, len(records))]
        for name in sorted(records):
            parts += [records[name], name, bytes(8 - (len(records[name]) + len(name)) % 8)]
        body = b"".join(parts)
        return body + hashlib.new(self._algorithm, body).digest()

    def _parse(self, data: bytes) -> None:
        signature, version, count = struct.unpack_from(">4sII", data)
        if signature != b"DIRC" or version not in (2, 3, 4):
            raise ValueError(signature)
        position, name = 12, b""
        for _ in range(count):
            start, position = position, position + _STATUS + self._id_size + 2
            flags = int.from_bytes(data[position - 2 : position])
            position += 2 * bool(flags & _EXTENDED)
            record, shared = data[start:position], 0
            if version == 4:
                dropped, position = offset_number(data, position)
                shared = max(0, len(name) - dropped)
            end = data.index(b"\0", position)
            name = name[:shared] + data[position:end]
            position = end + 1 if version == 4 else end + 8 - (end - start) % 8
            self._records[name] = record
            self.can_be_edited &= not flags & _STAGE
        while position < len(data) - self._id_size:
            self.can_be_edited &= data[position : position + 1].isupper()
            position += 8 + int.from_bytes(data[position + 4 : position + 8])


def is_sound(data: bytes) -> bool:
    """By its checksum, which git may be told to leave as zeros. No index is a sound one."""
    sums = (
        hashlib.new(name, data[:-size]).digest() == data[-size:]
        for name, size in (("sha1", 20), ("sha256", 32))
    )
    return not data or (data.startswith(b"DIRC") and (data.endswith(bytes(20)) or any(sums)))


def stage_the_same(one: bytes, other: bytes) -> bool:
    """Whether two indexes differ only as `git status` makes them, in their cached file times."""
    sha256 = hashlib.sha256(one[:-32]).digest() == one[-32:]
    try:
        ours, theirs = (Index(each, "sha256" if sha256 else "sha1") for each in (one, other))
    except UnreadableError:
        return False
    plain = ours.can_be_edited and theirs.can_be_edited and ours.names == theirs.names
    return plain and all(ours.get(name) == theirs.get(name) for name in ours.names)
