"""Telling text from other bytes, and measuring how much of one text is in another."""

import codecs
import re
from collections.abc import Container, Iterable

from amends.core.snapshots import Entry
from amends.store.objects import Objects

LARGEST_TEXT = 8 * 10**6

_WORD = re.compile(rb"[a-z0-9]+|[\xc0-\xff][\x80-\xbf]*")
_KEY = re.compile(rb"\s*(?:export\s+)?([A-Za-z_][\w.]*)\s*=(?!=)")


def text_of(objects: Objects, entry: Entry | None) -> bytes | None:
    """A file's bytes, if it is text of a size that can be compared and merged."""
    if entry is None or not entry.is_file or entry.size > LARGEST_TEXT:
        return None
    pieces = objects.pieces(entry.content)
    start = next(pieces)
    return None if b"\0" in start[:8000] else b"".join([start, *pieces])


def wording_of(objects: Objects, entry: Entry | None) -> bytes | None:
    """Text for judging, never for writing back: UTF-16 is converted and a BOM is dropped."""
    if (text := text_of(objects, entry)) is not None:
        return text.removeprefix(codecs.BOM_UTF8)
    if entry and entry.is_file and entry.size <= LARGEST_TEXT:
        marked = objects.start(entry.content)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        if marked:
            return objects.get(entry.content).decode("utf-16", "replace").encode()
    return None


def distinct_lines(text: bytes) -> frozenset[bytes]:
    return frozenset(filter(None, map(bytes.strip, text.splitlines())))


def share_found(lines: Iterable[bytes], among: Container[bytes]) -> float:
    """The share of `lines` that `among` has, by length, so that a lone brace counts for little."""
    total = found = 0
    for line in lines:
        total += len(line)
        found += len(line) if line in among else 0
    return found / total if total else 1.0


def words(text: bytes) -> list[bytes]:
    return _WORD.findall(text.lower())


def key_of(line: bytes) -> bytes | None:
    """The name that a line of an environment file sets."""
    match = _KEY.match(line.removeprefix(codecs.BOM_UTF8))
    # The last line of a quoted base64 value looks like a name with no value.
    padding = match and not line[match.end() :].strip(b"\"' \r\n") and not match[1].isupper()
    return match[1] if match and not padding else None


def values(text: bytes) -> dict[bytes, bytes]:
    """The settings of an environment file."""
    pairs = ((key_of(line), line.partition(b"=")[2]) for line in text.splitlines())
    return {key: value.strip().strip(b"\"'") for key, value in pairs if key}
