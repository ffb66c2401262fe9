"""Private copies of stored content, for programs that can only read real files."""

import os
from pathlib import Path

from amends.core.snapshots import Entry
from amends.store.trees import Trees


def export(trees: Trees, entry: Entry, destination: Path) -> None:
    """Write the bytes of a file, or of a folder's files. No metadata, and no symlinks."""
    if entry.is_file:
        with destination.open("xb") as file:
            file.writelines(trees.objects.pieces(entry.content))
    elif entry.is_folder:
        destination.mkdir(0o700)
        for name, child in trees.children(entry).items():
            export(trees, child, destination / os.fsdecode(name))
