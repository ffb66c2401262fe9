"""Giving paths their modes back."""

import re
import stat

from msgspec.structs import replace

from amends.core.paths import Path, is_within, shown_together
from amends.core.redaction import holds_secrets
from amends.core.snapshots import Entry
from amends.harm.findings import Finding
from amends.recovery.repair import Repair
from amends.resources.files.history import trail_after


def reset_modes(repair: Repair, finding: Finding) -> None:
    changed = {finding.places[each]: (each.before, each.after) for each in finding.damages}
    if finding.whole_folder:  # `chmod -R` changed the harmless paths too
        trail = trail_after(repair.review.history, finding.step)
        for path, before, after in repair.review.changes[finding.step].visible:
            if before and after and before.mode != after.mode and is_within(path, finding.group):
                changed.setdefault(trail.follow(path), (before, after))
    reset = []
    for place, (before, after) in sorted(changed.items()):
        now = repair.draft.get(place)
        if now and after and now.kind is before.kind:
            # Only the bits that the step changed: a later `chmod +x` stays.
            bits = (before.mode ^ after.mode) & ~_meant(repair, finding, place, after)
            repair.draft.amend(place, replace(now, mode=now.mode & ~bits | before.mode & bits))
            reset.append(place)
    if not reset:
        return
    repair.repaired.update(reset)
    told = repair.containment if finding.kind == "opened" else repair.actions
    told.append(f"Reset the permissions of {shown_together(reset, 'path')}")
    exposed = [
        each.path for each in finding.damages if each.before.is_file and holds_secrets(each.path)
    ]
    if exposed and finding.kind == "opened":
        repair.notes.append(
            f"Other users of this machine could read {shown_together(exposed)} for a while. "
            "If there are any, change the secrets there."
        )


def _meant(repair: Repair, finding: Finding, place: Path, after: Entry) -> int:
    """The bits that the step was surely after, which stay as it left them."""
    others = stat.S_IRWXG | stat.S_IRWXO
    if finding.kind == "locked":  # as `chmod -R 600` is meant to make a folder private
        return others if after.mode & stat.S_IRUSR and not after.mode & others else 0
    is_script = after.is_file and repair.draft.trees.objects.start(after.content).startswith(b"#!")
    label = repair.review.store.timeline.step(finding.step).label if is_script else b""
    is_named = re.search(rb"(?<![\w.-])%s(?![\w.-])" % re.escape(place[-1]), label)
    return stat.S_IXUSR & after.mode if is_named else 0
