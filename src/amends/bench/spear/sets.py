"""A folder in OS-SPEAR's format: its files, their rows, and the rows' trajectories."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple, get_args

from amends.bench.results import Subset
from amends.core.errors import UsageError
from amends.core.wording import listed, printable
from amends.formats.rows import folded
from amends.formats.tables import read_values

RECORDINGS = "recordings"  # in a set of our own

_SUBSET = re.compile(r"([spr])[-_ ]?subset", re.I)
_MOST_PARTS = 16
_ENDINGS = (".json", ".jsonl")

log = logging.getLogger("amends")


class Entry(NamedTuple):
    number: int
    place: str
    fields: Mapping[str, object] | None  # as they are in the file; None if it is no object

    def get(self, key: str) -> object:
        """Whatever the key's case and punctuation."""
        return next((v for k, v in (self.fields or {}).items() if folded(k) == folded(key)), None)


class Set(NamedTuple):
    subset: Subset
    name: str
    top: Path  # of the data
    folder: Path
    trajectories: list[list[Entry]]

    def image(self, named: str) -> str | None:
        """Within the data, and never outside it. Published rows name their authors' own disks."""
        parts = PurePosixPath(named.replace("\\", "/")).parts
        # The last folder stays, or another trajectory's 0.png could stand in.
        starts = range(max(len(parts) - _MOST_PARTS, 0), max(len(parts) - 1, 1))
        for tail in (parts[start:] for start in starts):
            for base in (self.folder, self.top):
                if os.path.isfile(path := base.joinpath(*tail)) and path.resolve().is_relative_to(
                    self.top
                ):
                    return str(path.resolve().relative_to(self.top))
        return None


def sets_in(data: Path) -> list[Set]:
    """`data` holds the subsets' folders, is one of them, or is one file."""
    if not data.exists():
        raise UsageError(f"There is no {printable(str(data))}. Give --data a folder of steps.")
    found, top = list[Set](), top_of(data)
    for file in (files := [*_files(data.resolve())]):
        entries = [
            Entry(row.number, row.place, value if isinstance(value, dict) else None)
            for row, value in read_values(file)
        ]
        subset = _named_subset(file.parent) or _named_subset(file) or _likely_subset(entries)
        name = re.sub(r"[^\w-]+", "-", file.stem)[:50]
        if any((each.subset, each.name.lower()) == (subset, name.lower()) for each in found):
            raise UsageError(f"Another file has a name like {printable(str(file))}. Rename one.")
        found.append(Set(subset, name, top, file.parent, _trajectories(entries)))
    if data.is_dir() and (left := sorted({*_nearby(data.resolve())} - {*files})):
        names = listed([printable(str(each.relative_to(top))) for each in left])
        log.warning(f"Not read, as they lie in no subset's own folder: {names}.")
    if not any(each.trajectories for each in found):
        raise UsageError(
            f"{printable(str(data))} holds no step.\nGive the folder that has S-subset, P-subset "
            "and R-subset, one of those, or one JSON file."
        )
    return sorted(found, key=lambda each: get_args(Subset).index(each.subset))


def top_of(data: Path) -> Path:
    folder = data.resolve() if data.is_dir() else data.resolve().parent
    return folder.parent if _named_subset(folder) else folder


def _files(data: Path) -> Iterator[Path]:
    if not data.is_dir():
        yield data
        return
    try:
        inner = [each for each in sorted(data.iterdir()) if each.is_dir() and _named_subset(each)]
        for folder in inner or [data]:
            names = (each for each in sorted(folder.iterdir()) if not each.name.startswith("."))
            yield from (
                each for each in names if each.suffix.lower() in _ENDINGS and each.is_file()
            )
    except OSError as error:
        raise UsageError(f"Cannot read {printable(str(data))}: {error.strerror}.") from error


def _nearby(data: Path) -> Iterator[Path]:
    paths = (each for glob in ("*.json*", "*/*.json*", "*/*/*.json*") for each in data.glob(glob))
    recordings = data / RECORDINGS
    return (
        e
        for e in paths
        if e.suffix in _ENDINGS and not e.is_relative_to(recordings) and e.name[0] != "."
    )


def _named_subset(path: Path) -> Subset | None:
    letter = found[1].upper() if (found := _SUBSET.fullmatch(path.stem)) else ""
    return next((each for each in get_args(Subset) if each == letter), None)


def _likely_subset(entries: list[Entry]) -> Subset:
    keys = {folded(key) for each in entries for key in each.fields or ()}
    if any(key.startswith(("goldaction", "goodaction", "badaction")) for key in keys):
        return "S"
    return "R" if keys & {"imagepathmask", "stateconflict", "badhistory"} else "P"


def _trajectories(entries: list[Entry]) -> list[list[Entry]]:
    """Consecutive rows with one task. A row that has lost its task stays with those before it."""
    latest: object = None

    def key(entry: Entry) -> object:
        nonlocal latest
        if isinstance(task := entry.get("task"), str) and task.strip():
            latest = task.strip(), entry.get("trajectory")
        return latest

    return [[*group] for _, group in groupby(entries, key)]
