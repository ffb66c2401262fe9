"""Taking mail and files out of the trash."""

from amends.core.paths import Path, shown, shown_folder, shown_together
from amends.core.wording import counted
from amends.harm.detectors.binned import Discarded, item_of
from amends.harm.findings import Finding
from amends.recovery.placing import beside, blocker, make_parents
from amends.recovery.repair import Repair


def untrash(repair: Repair, finding: Finding) -> None:
    draft, moved, items = repair.draft, [], dict[Path, Path]()
    for damage in finding.damages_as(Discarded):
        place, home = finding.places[damage], damage.origin
        if not (now := draft.get(place)) or blocker(draft, home):
            continue
        is_file = finding.kind == "binned"
        if draft.get(home) and not (is_file and (home := beside(draft, home, now) or ())):
            continue
        make_parents(draft, home, home, repair.review.changes[damage.step].before)
        draft.set(home, now)
        draft.set(place, None)
        repair.repaired.update((home, place))
        moved.append(home)
        if is_file and (item := item_of(place)):
            items[item] = damage.origin[: len(damage.origin) - len(place) + len(item)]
    for item, origin in items.items():
        _bring_the_rest(repair, item, origin)
    if moved and finding.kind == "trashed":
        what = counted(len(moved), "message")
        repair.actions.append(f"Move {what} back to {shown_folder(finding.group)}")
    elif moved:
        repair.actions.append(f"Move {shown_together(moved)} back from the Trash")


def _bring_the_rest(repair: Repair, item: Path, origin: Path) -> None:
    """Empty folders and files, which show as no move. Then the note of where it was goes."""
    draft, staying = repair.draft, []
    entry = draft.trees.find(draft.snapshot(), item)
    left = dict(draft.trees.walk_from(item, entry)) if entry else {}
    for path, each in sorted(left.items()):
        home = (*origin, *path[len(item) :])
        there = draft.get(home)
        if (
            each.left_out
            or blocker(draft, home)
            or (there and not (there.is_folder and each.is_folder))
        ):
            staying.append(path)
            continue
        if each.is_folder and not there:
            draft.make_folder(home, each)
        elif not each.is_folder:
            draft.set(home, each)
            draft.set(path, None)
        repair.repaired.update((home, path))
    if staying:
        repair.notes.append(
            f"{shown_together(staying)} stays in the Trash. Move it to {shown(origin)} yourself."
        )
        return
    for path in filter(draft.get, (item, (*item[:-2], b"info", item[-1] + b".trashinfo"))):
        draft.set(path, None)
        repair.repaired.add(path)
