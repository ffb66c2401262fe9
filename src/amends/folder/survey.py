"""Quick looks at the live folder that read no file's content."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from amends.core.paths import Path
from amends.folder.places import listing, opened_folder
from amends.folder.reader import stamp
from amends.folder.rules import Rules


@dataclass
class Estimate:
    files: int = 0
    size: int = 0
    by_top_name: Counter[Path] = field(default_factory=Counter)


def estimate(rules: Rules, roots: Iterable[bytes]) -> Estimate:
    """How much a first snapshot of these roots would read."""
    total = Estimate()
    linked: set[int] = set()
    for folder, name, status in _recorded(rules, roots):
        total.files += not stat.S_ISDIR(status.st_mode)
        if stat.S_ISREG(status.st_mode) and status.st_ino not in linked:
            total.size += status.st_size
            total.by_top_name[(*folder, name)[:2]] += status.st_size
            if status.st_nlink > 1:
                linked.add(status.st_ino)
    return total


def fingerprint(rules: Rules) -> int:
    """A number that changes whenever something recorded does."""
    return sum(stamp(status) for _, _, status in _recorded(rules, rules.roots))


def _recorded(rules: Rules, roots: Iterable[bytes]) -> Iterator[tuple[Path, bytes, os.stat_result]]:
    rules.refresh()
    for root in roots:
        with suppress(OSError):
            status = rules.places.status((root,))
            if status is None or rules.for_file(status):
                continue
            yield (), root, status
            if stat.S_ISDIR(status.st_mode):
                with rules.places.folder((root,)) as folder:
                    yield from _below(rules, (root,), folder)


def _below(rules: Rules, path: Path, folder: int) -> Iterator[tuple[Path, bytes, os.stat_result]]:
    for name, status, reason in rules.judge(path, folder, listing(folder)):
        if not reason:
            yield path, name, status
            if stat.S_ISDIR(status.st_mode):
                with suppress(OSError), opened_folder(folder, name) as inner:
                    yield from _below(rules, (*path, name), inner)
