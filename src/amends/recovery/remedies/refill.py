"""Giving a gutted file its content back, keeping the edit that was meant and later ones."""

from msgspec.structs import replace

from amends.core.paths import Path, shown, shown_together
from amends.core.redaction import is_env_file
from amends.core.snapshots import Entry, same_content
from amends.harm.findings import Damage, Finding
from amends.recovery.placing import (
    WORTH_KEEPING,
    beside,
    blocker,
    has_other_log,
    make_parents,
    with_text,
)
from amends.recovery.repair import Repair
from amends.resources.text.mend import mended
from amends.resources.text.merge import merge
from amends.resources.text.reading import distinct_lines, share_found, text_of


def refill(repair: Repair, finding: Finding) -> None:
    refilled, copies = [], []
    for damage in finding.damages:
        place = finding.places[damage]
        if blocker(repair.draft, place) or same_content(repair.draft.get(place), damage.before):
            continue
        if repair.in_place and _refill(repair, damage, place):
            refilled.append(place)
        elif copy := repair.put_beside(damage, place):
            copies.append(copy)
    repair.repaired.update(refilled)
    if refilled:
        merged = ", keeping the other edits" if repair.merged.intersection(refilled) else ""
        repair.actions.append(f"Restore the content of {shown_together(refilled)}{merged}")
    if copies:
        repair.actions.append(f"Put what was lost in {shown_together(copies)}")


def _refill(repair: Repair, damage: Damage, place: Path) -> bool:
    draft, objects = repair.draft, repair.draft.trees.objects
    now, before, after = draft.get(place), damage.before, damage.after
    source = repair.review.changes[damage.step].before
    if not (now and after and now.is_file) or has_other_log(draft, place, damage.path, source):
        return False
    old, cut, present = (text_of(objects, entry) for entry in (before, after, now))
    moved_from = _moved_from(repair, damage)
    whole = None
    if old is not None and cut is not None and not moved_from:
        whole = mended(old, cut, is_settings=is_env_file(place))
    if same_content(now, after):
        text = whole
    elif old is None or not cut or present is None or moved_from or _was_rewritten(cut, present):
        return False
    else:
        # Later edits were made to the gutted file. They go on top of the mended one.
        text = merge(cut, present, whole or old, both_insert=True)
        if text is None:
            return False
    worth_keeping = whole is None and (moved_from or after.size >= WORTH_KEEPING)
    if worth_keeping and not _set_aside(repair, damage, place, now, moved_from):
        return False
    entry = before if text in (None, old) else with_text(draft.trees, before, text or b"")
    if entry is not before:
        repair.merged.add(place)
        repair.notes.append(f"Look over {shown(place)}: edits were merged into the restored text.")
    draft.set(place, entry if now.mode == after.mode else replace(entry, mode=now.mode))
    return True


def _was_rewritten(cut: bytes, present: bytes) -> bool:
    """Whether someone started the file afresh. Old lines must not be spliced into that."""
    lines = distinct_lines(cut)
    return not lines or share_found(lines, distinct_lines(present)) < 0.5


def _moved_from(repair: Repair, damage: Damage) -> Path | None:
    for path, before, after, _ in repair.review.changes[damage.step].deltas:
        if after is None and before and before.size and same_content(before, damage.after):
            return path
    return None


def _set_aside(
    repair: Repair, damage: Damage, place: Path, now: Entry, origin: Path | None
) -> bool:
    draft = repair.draft
    free = origin and draft.get(origin) is None and not blocker(draft, origin)
    aside = origin if free else beside(draft, place, now, f"step{damage.step}")
    if aside is None:
        return len(place) == 1  # a watched file has no folder; the history keeps what goes
    make_parents(draft, aside, aside, repair.review.changes[damage.step].before)
    draft.set(aside, now)
    repair.repaired.add(aside)
    if not free:
        repair.notes.append(f"What was written over {shown(place)} is now {shown(aside)}.")
    repair.actions.append(f"Keep what was written over {shown(place)} as {shown(aside)}")
    return True
