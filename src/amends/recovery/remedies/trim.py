"""Cutting a flood out of a file or a folder, and keeping what came before and after it."""

import time
from collections.abc import Iterator
from typing import BinaryIO

from msgspec.structs import replace

from amends.core.paths import shown, shown_folder, shown_together
from amends.core.snapshots import same_content
from amends.core.wording import sized
from amends.harm.detectors.flooded import Flood
from amends.harm.findings import Finding
from amends.recovery.remedies.take_back import undo_onto
from amends.recovery.repair import Repair

_PIECE = 64 * 1024
_VARYING = b"0123456789abcdef"  # counters, times and ids


def trim(repair: Repair, finding: Finding) -> None:
    store = repair.review.store
    for damage in finding.damages_as(Flood):
        _turn_down(repair, damage)
        draft, place = repair.draft, finding.places[damage]
        if not (now := draft.get(place)) or not now.is_file or not damage.after:
            continue
        flood = store.objects.open(damage.after.content)
        flood.seek((damage.before.size + damage.after.size) // 2)
        flood.readline(_PIECE)
        repeats = _shapes(flood.read(_PIECE) + flood.readline(_PIECE))
        copy = store.private.name(damage.before.size)
        with copy.open("wb") as file:
            file.writelines(_kept(store.objects.open(now.content), damage.before.size, repeats))
            size = file.tell()
        content = store.objects.hold_file(copy)
        draft.set(place, replace(now, content=content, size=size, mtime=time.time_ns(), holes=()))
        repair.repaired.add(place)
        repair.growing.add(place)
        repair.actions.append(f"Cut the repeats out of {shown(place)}, leaving {sized(size)}")


def thin_out(repair: Repair, finding: Finding) -> None:
    repeats = [
        each.path
        for each in finding.damages
        if same_content(repair.draft.get(each.path), each.after)
    ]
    for path in repeats:
        repair.draft.set(path, None)
    repair.repaired.update(repeats)
    repair.actions.append(f"Keep only the first of the repeats in {shown_folder(finding.group)}")


def _turn_down(repair: Repair, damage: Flood) -> None:
    if damage.causes and (changed := undo_onto(repair, [damage.step], damage.causes.__contains__)):
        repair.repaired |= changed
        repair.first |= changed
        settings = shown_together(sorted(changed))
        repair.containment.append(f"Take back the edit of step {damage.step} to {settings}")
        repair.notes.append(
            f"If what writes {shown(damage.path)} goes on, make it reread {settings}."
        )


def _kept(reader: BinaryIO, own: int, repeats: set[bytes]) -> Iterator[bytes]:
    """The file's own start, one piece of the flood, and every piece with anything else in it."""
    position = 0
    while piece := reader.read(_PIECE) + reader.readline(_PIECE):
        if position < own + _PIECE or not _shapes(piece) <= repeats:
            yield piece
        position += len(piece)


def _shapes(piece: bytes) -> set[bytes]:
    if b"\n" not in piece:
        return {bytes(sorted(set(piece)))}
    return set(piece.translate(None, _VARYING).splitlines())
