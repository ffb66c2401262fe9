"""Cutting the flood out of a file, and keeping what came before and after it."""

import time

from msgspec.structs import replace

from amends.core.paths import shown
from amends.core.wording import sized
from amends.harm.findings import Finding
from amends.recovery.repair import Repair

_KEPT = 64 * 1024  # of each end of the flood, to show what it was
_LATER_WORK = 10**6  # more than this, added since, is more of the flood


def trim(repair: Repair, finding: Finding) -> None:
    draft, store = repair.draft, repair.review.store
    for damage in finding.damages:
        place = finding.places[damage]
        if not (now := draft.get(place)) or not now.is_file or not damage.after:
            continue
        ended = damage.after.size if 0 <= now.size - damage.after.size < _LATER_WORK else now.size
        reader, copy = store.objects.open(now.content), store.private.name(damage.before.size)
        with copy.open("wb") as file:
            while (left := damage.before.size - file.tell()) > 0 and (
                piece := reader.read(min(left, 1 << 20))
            ):
                file.write(piece)
            start = reader.read(_KEPT)
            file.write(start[: start.rfind(b"\n") + 1 or None])
            reader.seek(ended - _KEPT)
            end = reader.read()
            file.write(end[end.find(b"\n") + 1 :])
            size = file.tell()
        content = store.objects.hold_file(copy)
        draft.set(place, replace(now, content=content, size=size, mtime=time.time_ns(), holes=()))
        repair.repaired.add(place)
        repair.growing.add(place)
        repair.actions.append(f"Cut the repeats out of {shown(place)}, leaving {sized(size)}")
