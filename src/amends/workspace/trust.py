"""Deciding which settings a recording uses, given that an agent can edit `amends.toml`."""

import logging
import os
from pathlib import Path

from msgspec.structs import replace

from amends.core.paths import WORKSPACE
from amends.core.snapshots import Entry
from amends.store.store import Store
from amends.workspace.settings import FILE, Flags, Settings, combine, read_file

_PATH = (WORKSPACE, FILE.encode())

log = logging.getLogger("amends")


def adopt(store: Store, workspace: Path, flags: Flags, *, checkpoint: bool) -> Settings:
    """Store and return the settings for what is about to be recorded."""
    before = store.database.get("settings", Settings)
    adopted = store.database.get("file settings", Settings)
    runs = store.timeline.open_runs()
    if before and any(map(store.is_alive, runs)):
        # While a run goes on, settings can only add to what is recorded.
        watching = combine(workspace, before, Flags(watch=flags.watch), before.watch)
        store.database.set("settings", watching)
        return watching

    file = read_file(workspace)
    trusted = before is None or before.exclusions_are_trusted
    if adopted and (file != adopted or not trusted):
        editor = _last_editor(
            store, workspace, "run" if runs else "checkpoint" if checkpoint else ""
        )
        if editor == "run" and file != adopted:
            log.warning(
                "%s changed while an agent ran, so the earlier settings still hold.\n"
                "  touch %s    use it as it is now",
                FILE,
                FILE,
            )
            file = adopted
        elif editor == "checkpoint":
            trusted = trusted and set(file.exclude) <= set(adopted.exclude)
        else:
            trusted = trusted or not editor
    settings = combine(workspace, file, flags, before.watch if before else ())
    settings = replace(settings, exclusions_are_trusted=trusted or bool(flags.exclude))
    store.database.set("file settings", file)
    store.database.set("settings", settings)
    return settings


def _last_editor(store: Store, workspace: Path, if_unrecorded: str) -> str:
    """`run` or `checkpoint` where an agent's step last changed the file; else nothing."""

    def entry_in(snapshot: bytes | None) -> Entry | None:
        return store.trees.find(store.trees.load(snapshot), _PATH) if snapshot else None

    recorded = entry_in(store.timeline.head())
    on_disk = os.lstat(workspace / FILE).st_mtime_ns if os.path.lexists(workspace / FILE) else None
    if on_disk != (recorded.mtime if recorded else None):
        return if_unrecorded
    for step in reversed(store.timeline.steps()):
        if step.before and entry_in(step.before) != entry_in(step.after):
            return "" if step.by != "agent" else "run" if step.run else "checkpoint"
    return ""
