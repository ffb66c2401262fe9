"""Drafting a correction, which is never sent."""

import time

from amends.core.paths import shown_folder
from amends.core.snapshots import Entry, Kind
from amends.core.wording import listed
from amends.harm.detectors.mail import SentMessage, drafts_of
from amends.harm.findings import Finding
from amends.recovery.placing import blocker, make_parents, with_text
from amends.recovery.repair import Repair
from amends.resources.mail.maildir import PARTS, correction


def draft_correction(repair: Repair, finding: Finding) -> None:
    draft, source = repair.draft, repair.review.changes[finding.step].after
    for damage in finding.damages_as(SentMessage):
        box, like = (
            drafts_of(repair.review.now, damage.path),
            draft.trees.find(source, damage.path[:-1]),
        )
        place = (*box, b"cur", damage.message.correction_name + b":2,D")
        if like is None or blocker(draft, place):
            continue
        make_parents(draft, place, damage.path, source)
        for part in (each for each in PARTS if draft.get((*box, each)) is None):
            draft.make_folder((*box, part), like)
            repair.repaired.add((*box, part))
        empty = Entry(Kind.FILE, 0o600, like.uid, like.gid, time.time_ns())
        draft.set(place, with_text(draft.trees, empty, correction(damage.message)))
        repair.repaired.add(place)
        repair.answered.add(damage)
        people = listed(damage.message.recipients)
        repair.actions.append(
            f"Draft a correction to {people} in {shown_folder(box)}, and send nothing"
        )
