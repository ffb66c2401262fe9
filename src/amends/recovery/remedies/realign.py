"""Giving each row of a table its own values again, in the order that the rows now have."""

from amends.core.paths import shown
from amends.harm.detectors.shuffled import OutOfStep
from amends.harm.findings import Finding
from amends.recovery.placing import with_text
from amends.recovery.repair import Repair
from amends.resources.text.reading import text_of
from amends.resources.text.tables import realigned


def realign(repair: Repair, finding: Finding) -> None:
    draft = repair.draft
    for damage in finding.damages_as(OutOfStep):
        place = finding.places[damage]
        now = draft.get(place)
        if repair.in_place and now and (text := text_of(draft.trees.objects, now)):
            draft.set(place, with_text(draft.trees, now, realigned(text, damage.slip)))
            repair.repaired.add(place)
            repair.actions.append(f"Give each row of {shown(place)} its own values again")
