"""Marking what cannot be read as left out, so that the rest of the history can be used."""

from msgspec.structs import replace

from amends.core.snapshots import Entry, LeftOut, ObjectId, Snapshot
from amends.store.store import Store


def salvage(store: Store, present: ObjectId) -> None:
    """Call it once damaged objects have been discarded: what is still stored is sound."""
    timeline, rewriter = store.timeline, _Rewriter(store)
    steps = timeline.steps()
    for step in steps:
        before, after = rewriter.snapshot(step.before), rewriter.snapshot(step.after)
        if after is None and step is not steps[-1]:
            timeline.drop([step.id])
        elif (before, after) != (step.before, step.after):
            timeline.put(replace(step, before=after and before, after=after or present))
    timeline.set_head(rewriter.snapshot(timeline.head()) or timeline.steps()[-1].after)
    if journal := timeline.journal():
        before, target = rewriter.snapshot(journal.before), rewriter.snapshot(journal.target)
        whole = (before, target) == (journal.before, journal.target)
        timeline.set_journal(journal if whole else None)


class _Rewriter:
    def __init__(self, store: Store) -> None:
        self._trees = store.trees
        self._rewritten: dict[ObjectId, ObjectId] = {}

    def snapshot(self, key: ObjectId | None) -> ObjectId | None:
        if key is None or not self._trees.objects.has(key):
            return None
        roots = self._trees.load(key).roots
        return self._trees.save(Snapshot({root: e and self._entry(e) for root, e in roots.items()}))

    def _entry(self, entry: Entry) -> Entry:
        if (entry.is_file or entry.is_folder) and not self._trees.objects.has(entry.content):
            return replace(entry, content=b"", link=0, holes=(), left_out=LeftOut.DAMAGED)
        if not entry.is_folder:
            return entry
        if entry.content not in self._rewritten:
            tree = {name: self._entry(e) for name, e in self._trees.read(entry.content).items()}
            self._rewritten[entry.content] = self._trees.put(tree)
        return replace(entry, content=self._rewritten[entry.content])
