"""Verifying and pruning the store."""

from dataclasses import dataclass

from amends.folder.scan import Scan
from amends.store.audit import Audit, audit, discard_damaged
from amends.workspace import retention
from amends.workspace.session import Session


@dataclass(frozen=True)
class Pruned:
    kept: retention.Retention
    size_before: int
    size: int


def verify(session: Session, *, repair: bool) -> Audit:
    """With `repair`, whatever damaged content is still in the workspace is stored again."""
    store = session.store
    with store.locked():
        found = audit(store)
        if not repair or not found.problems:
            return found
        discard_damaged(store, found)
        store.trees.save(Scan(store, session.recorder.rules()).snapshot())
        store.database.commit()
        return audit(store)


def prune(
    session: Session, keep_days: float | None, max_size: int | None, *, dry_run: bool
) -> Pruned:
    store, settings, places = session.store, session.recorder.settings, session.recorder.places
    with store.locked():
        size = store.database.size()
        days = settings.keep_days if keep_days is None else keep_days
        cap = settings.max_size if max_size is None else max_size
        kept = retention.choose(store, places, days, cap)
        if not dry_run:
            store.release_reserve()
            retention.prune(store, places, kept)
            store.keep_reserve()
        return Pruned(kept, size, store.database.size())
