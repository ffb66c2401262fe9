"""Where a user's scenarios, judgments and model are kept, and how such files are written."""

import os
from pathlib import Path

from amends.store import location
from amends.store.database import sync

SCENARIOS, PLANS, JUDGMENTS = "scenarios.jsonl", "plans.jsonl", "judgments.jsonl"
MODEL, TEXT_MODEL, IN_USE = "model.json", "text-model", "in-use"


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

    make_room_for(path)
    descriptor, partial = tempfile.mkstemp(prefix=".partial-", dir=path.parent)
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
