"""Taking mail and files out of the trash."""

from amends.core.paths import Path, shown_folder, shown_together
from amends.core.wording import counted
from amends.harm.detectors.binned import Discarded, item_of
from amends.harm.findings import Finding
from amends.recovery.placing import blocker, make_parents
from amends.recovery.repair import Repair


def untrash(repair: Repair, finding: Finding) -> None:
    draft, moved = repair.draft, {}
    for damage in finding.damages_as(Discarded):
        place, home = finding.places[damage], damage.origin
        if (now := draft.get(place)) and draft.get(home) is None and not blocker(draft, home):
            make_parents(draft, home, home, repair.review.changes[damage.step].before)
            draft.set(home, now)
            draft.set(place, None)
            repair.repaired.update((home, place))
            moved[place] = home
    if moved and finding.kind == "trashed":
        what = counted(len(moved), "message")
        repair.actions.append(f"Move {what} back to {shown_folder(finding.group)}")
    elif moved:
        for item in filter(None, set(map(item_of, moved))):
            _forget(repair, item)
        repair.actions.append(f"Move {shown_together([*moved.values()])} back from the Trash")


def _forget(repair: Repair, item: Path) -> None:
    """Once nothing but folders is left of it, those go, and so does the note of where it was."""
    draft = repair.draft
    entry = draft.trees.find(draft.snapshot(), item)
    left = dict(draft.trees.walk_from(item, entry)) if entry else {}
    if all(each.is_folder for each in left.values()):
        for path in filter(draft.get, (item, (*item[:-2], b"info", item[-1] + b".trashinfo"))):
            draft.set(path, None)
            repair.repaired.update((path, *left))
