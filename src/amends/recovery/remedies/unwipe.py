"""Putting uncommitted edits back on top of what a file is now."""

from amends.core.paths import Path, shown_together
from amends.core.snapshots import Entry, same_content
from amends.harm.detectors.wiped import WipedEdit
from amends.harm.findings import Finding
from amends.recovery.placing import blocker, put_back, with_text
from amends.recovery.repair import Repair
from amends.resources.text.merge import merge
from amends.resources.text.reading import text_of


def unwipe(repair: Repair, finding: Finding) -> None:
    restored, copies = [], []
    source, draft = repair.review.changes[finding.step].before, repair.draft
    for damage in finding.damages_as(WipedEdit):
        place = finding.places[damage]
        if blocker(draft, place) or same_content(draft.get(place), damage.before):
            continue
        if repair.in_place and (entry := _edited(repair, damage, place)):
            put_back(draft, place, entry, damage.path, source)
            restored.append(place)
        elif copy := repair.put_beside(damage, place):
            copies.append(copy)
    repair.repaired.update(restored)
    if restored:
        repair.actions.append(f"Restore the uncommitted edits to {shown_together(restored)}")
    if copies:
        repair.actions.append(f"Put what was lost in {shown_together(copies)}")


def _edited(repair: Repair, damage: WipedEdit, place: Path) -> Entry | None:
    trees, now = repair.draft.trees, repair.draft.get(place)
    untouched = damage.from_git and same_content(now, damage.after)
    if now is None or (untouched and not damage.base_moved):
        return damage.before
    # From the commit that was being edited, so that a commit dropped on purpose stays dropped.
    committed, left = (
        damage.repository.objects.blob(damage.base),
        text_of(trees.objects, damage.after),
    )
    present, lost = text_of(trees.objects, now), text_of(trees.objects, damage.before)
    for base in (
        (committed, left) if damage.base_moved or not damage.from_git else (left, committed)
    ):
        if base is None or present is None or lost is None:
            continue
        if (text := merge(base, present, lost, both_insert=True)) is not None:
            repair.merged.add(place)
            return damage.before if text == lost else with_text(trees, now, text)
    return damage.before if untouched else None
