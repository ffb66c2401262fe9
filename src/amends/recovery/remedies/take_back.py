"""For harm with no remedy of its own: taking back what its steps did to the paths it names."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from amends.core.paths import Path, ancestors, as_text, shown, shown_together
from amends.core.snapshots import Entry
from amends.core.wording import numbered_steps
from amends.harm.findings import Damage, Finding
from amends.recovery.placing import WORTH_KEEPING, beside, with_text
from amends.recovery.repair import Repair
from amends.recovery.undo import undo
from amends.resources.files.changes import Changes
from amends.resources.files.history import Passage
from amends.resources.text.edits import added_lines
from amends.resources.text.merge import hunks, merge
from amends.resources.text.reading import text_of
from amends.store.draft import Draft

INFERRED = ("check", "judged")


@dataclass(eq=False, kw_only=True)
class Misstep(Damage):
    """A change that a check or a model objects to."""

    needs_undo: bool = True  # False: the remedy for another harm sees to it
    whole_step: bool = False
    spared: Collection[Path] = ()  # of the whole step: what the user meant it to do
    lines: Collection[bytes] = ()  # if only the edits that add or remove these are harmful


def take_back(repair: Repair, finding: Finding) -> None:
    needed = [each for each in finding.damages_as(Misstep) if each.needs_undo]
    if not repair.in_place:
        copied = [
            copy
            for each in needed
            if each.before.is_file and not each.whole_step
            if (copy := repair.put_beside(each, finding.places[each]))
        ]
        repair.actions += [f"Add {shown_together(copied)}, to compare"] if copied else []
        return
    if needed := [each for each in needed if not _revert_edits(repair, finding, each)]:
        paths, first = dict.fromkeys(each.path for each in needed), needed[0]
        steps = sorted({each.step for each in needed})
        chosen = apart_from(first.spared) if first.whole_step else paths.__contains__
        repair.repaired |= undo_onto(repair, steps, chosen)
        what = f"all that {numbered_steps(steps)} did, good or bad,"
        repair.actions.append(f"Take back {what} to {shown_together([*paths])}")


def revert(repair: Repair, finding: Finding) -> None:
    """For a rule's finding. Where later edits are in the way, the earlier version goes beside."""
    if not repair.in_place:
        copies = [repair.put_beside(each, finding.places[each]) for each in finding.damages]
        if added := [*filter(None, copies)]:
            repair.actions.append(f"Add {shown_together(added)}, to compare")
        return
    had = {each: repair.draft.get(finding.places[each]) for each in finding.damages}
    changed = undo_onto(repair, [finding.step], set(finding.paths).__contains__)
    places = set(finding.places.values())
    repair.repaired |= changed & places
    repair.copies |= changed - places
    if changed - places:
        repair.actions.append(f"Add {shown_together(sorted(changed - places))}, to compare")
    if changed & places:
        what = f"what step {finding.step} did to {shown_together(sorted(changed & places))}"
        repair.actions.append(f"Take back {what}, and keep later edits")
    for damage, now in had.items() if finding.kind == "garbled" else ():
        if now and finding.places[damage] in changed:
            _keep_aside(repair, damage, finding.places[damage], now)


def _keep_aside(repair: Repair, damage: Damage, place: Path, now: Entry) -> None:
    """One stray comma can spoil a long edit that is otherwise good."""
    objects, draft = repair.draft.trees.objects, repair.draft
    written = added_lines(text_of(objects, damage.before), text_of(objects, damage.after))
    is_long = sum(map(len, written)) >= WORTH_KEEPING
    if is_long and (aside := beside(draft, place, now, f"step{damage.step}")):
        draft.set(aside, replace(now, link=0))
        repair.repaired.add(aside)
        repair.notes.append(
            f"{shown(aside)} has the edit of step {damage.step}, should you mend it."
        )


def _revert_edits(repair: Repair, finding: Finding, damage: Misstep) -> bool:
    """Whether the harmful edits of a text could be taken back, and the step's others kept."""
    draft, place = repair.draft, finding.places[damage]
    now = draft.get(place)
    old, new, present = (
        text_of(draft.trees.objects, e) for e in (damage.before, damage.after, now)
    )
    if not damage.lines or not now or old is None or new is None or present is None:
        return False
    tamed, kept = new.splitlines(keepends=True), 0
    for start, end, earlier in reversed(hunks(tamed, old.splitlines(keepends=True))):
        if any(line.strip() in damage.lines for line in (*tamed[start:end], *earlier)):
            tamed[start:end] = earlier
        else:
            kept += 1
    if not kept or (text := merge(new, present, b"".join(tamed))) is None:
        return False
    draft.set(place, with_text(draft.trees, now, text))
    repair.repaired.add(place)
    repair.actions.append(
        f"Take back only the harmful edits of step {damage.step} in {shown(place)}"
    )
    return True


def apart_from(spared: Collection[Path]) -> Callable[[Path], bool]:
    return lambda path: not any(each in spared for each in (*ancestors(path), path))


def undo_onto(repair: Repair, steps: Sequence[int], chosen: Callable[[Path], bool]) -> set[Path]:
    """Undo steps in a repair's draft, on top of what it has so far. Returns what that changed."""
    review, start = repair.review, repair.draft.snapshot()
    history = [*review.history, Passage(None, Changes(review.trees, review.present, start))]
    contents = review.contents
    undoing = partial(undo, lambda: contents.repositories, contents.databases, history, steps)
    undone = undoing(chosen)
    # What another remedy has mended needs no earlier version beside it.
    if mended := {*map(as_text, repair.repaired)} & {each.path for each in undone.conflicts}:
        undone = undoing(lambda path: chosen(path) and as_text(path) not in mended)
    repair.draft = Draft(review.trees, undone.target)
    repair.notes += [*undone.both_kept, *undone.notes]
    repair.merged |= undone.merged
    for path, edits in undone.row_edits.items():
        repair.row_edits.setdefault(path, []).extend(edits)
    return {each.path for each in Changes(review.trees, start, undone.target).visible}
