"""Giving a gutted file its content back, keeping the edit that was meant and later ones."""

from msgspec.structs import replace

from amends.core.paths import Path, shown, shown_together
from amends.core.redaction import is_env_file
from amends.core.snapshots import Entry, same_content
from amends.harm.findings import Damage, Finding
from amends.recovery.placing import beside, blocker, make_parents, with_text
from amends.recovery.repair import Repair
from amends.resources.sqlite.layout import sidecars_of
from amends.resources.text.mend import mend, mend_settings
from amends.resources.text.merge import merge
from amends.resources.text.reading import distinct_lines, share_found, text_of

_WORTH_KEEPING = 200  # bytes of other content, written over the user's file


def refill(repair: Repair, finding: Finding) -> None:
    refilled, copies = [], []
    for damage in finding.damages:
        place = finding.places[damage]
        if blocker(repair.draft, place):
            continue
        if repair.in_place and _refill(repair, finding, damage, place):
            refilled.append(place)
        elif copy := beside(repair.draft, place, damage.before):
            make_parents(repair.draft, copy, damage.path, repair.review.changes[damage.step].before)
            repair.draft.set(copy, damage.before)
            copies.append(copy)
            repair.notes.append(
                f"Compare {shown(place)} with {shown(copy)}, and keep what you want."
            )
    repair.repaired.update(refilled)
    repair.copies.update(copies)
    if refilled:
        merged = ", keeping the other edits" if repair.merged.intersection(refilled) else ""
        repair.actions.append(f"Restore the content of {shown_together(refilled)}{merged}")
    if copies:
        repair.actions.append(f"Restore {shown_together(copies)}")


def _refill(repair: Repair, finding: Finding, damage: Damage, place: Path) -> bool:
    draft, objects = repair.draft, repair.draft.trees.objects
    now, before, after = draft.get(place), damage.before, damage.after
    if now is None or after is None or not now.is_file or _has_log(repair, place):
        return False
    old, cut, present = (text_of(objects, entry) for entry in (before, after, now))
    moved_from = _moved_from(repair, damage)
    whole = None if moved_from or old is None or cut is None else _mended(finding, place, old, cut)
    if same_content(now, after):
        text = whole
    elif old is None or cut is None or present is None or moved_from:
        return False
    else:
        # Later edits were made to the gutted file. They go on top of the mended one.
        text = merge(cut, present, whole or old, both_insert=True)
        if text is None:
            return False
    worth_keeping = whole is None and (moved_from or after.size >= _WORTH_KEEPING)
    if worth_keeping and not _set_aside(repair, damage, place, now, moved_from):
        return False
    entry = before if text in (None, old) else with_text(draft.trees, before, text or b"")
    if entry is not before:
        repair.merged.add(place)
    draft.set(place, entry if now.mode == after.mode else replace(entry, mode=now.mode))
    return True


def _mended(finding: Finding, place: Path, old: bytes, cut: bytes) -> bytes | None:
    """None where what was written is no edit of the old text."""
    if is_env_file(place):
        return mend_settings(old, cut)
    related = share_found(distinct_lines(cut), distinct_lines(old)) >= 0.3
    return mend(old, cut) if related or finding.kind == "placeholder" else None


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
    repair.actions.append(f"Keep what was written over {shown(place)} as {shown(aside)}")
    return True


def _has_log(repair: Repair, place: Path) -> bool:
    """An old database under a newer write-ahead log would be corrupt."""
    logs = (repair.draft.get((*place[:-1], name)) for name in sidecars_of(place[-1]))
    return len(place) > 1 and any(log and log.is_file and log.size for log in logs)
