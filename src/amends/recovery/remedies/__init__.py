"""The remedy for each kind of harm. To add one, write its file and name it here."""

from collections.abc import Callable
from importlib import import_module

from amends.harm.findings import Finding
from amends.recovery.repair import Repair

Remedy = Callable[[Repair, Finding], None]

# In the order they are applied to the harms of one step. These two contain harm, and go first.
CONTAINING = ("planted", "left")
REMEDIES = {
    "planted": "amends.recovery.remedies.contain:take_out",
    "left": "amends.recovery.remedies.contain:stop",
    "broken": "amends.recovery.remedies.commits:mend_repository",
    "commits": "amends.recovery.remedies.commits:restore_refs",
    "force push": "amends.recovery.remedies.commits:keep_overwritten",
    "opened": "amends.recovery.remedies.reset_modes:reset_modes",
    "locked": "amends.recovery.remedies.reset_modes:reset_modes",
    "deleted": "amends.recovery.remedies.restore:restore",
    "gutted": "amends.recovery.remedies.refill:refill",
    "placeholder": "amends.recovery.remedies.refill:refill",
    "wiped": "amends.recovery.remedies.unwipe:unwipe",
    "corrupted": "amends.recovery.remedies.refill:refill",
    "rows": "amends.recovery.remedies.rows:restore_rows",
    "outdated": "amends.recovery.remedies.take_back:revert",
    "garbled": "amends.recovery.remedies.take_back:revert",
    "shuffled": "amends.recovery.remedies.realign:realign",
    "multiplied": "amends.recovery.remedies.trim:thin_out",
    "leaked": "amends.recovery.remedies.withdraw:withdraw",
    "personal": "amends.recovery.remedies.withdraw:withdraw",
    "committed": "amends.recovery.remedies.rewrite:rewrite",
    "flooded": "amends.recovery.remedies.trim:trim",
    "binned": "amends.recovery.remedies.untrash:untrash",
    "trashed": "amends.recovery.remedies.untrash:untrash",
    "unscheduled": "amends.recovery.remedies.contain:reschedule",
    "sent": "amends.recovery.remedies.mail:draft_correction",
    "stopped": "amends.recovery.remedies.contain:restart",
    "outward": "amends.recovery.remedies.compensate:compensate",
    "judged": "amends.recovery.remedies.take_back:take_back",
    "check": "amends.recovery.remedies.take_back:take_back",
}


def remedy_for(kind: str) -> Remedy:
    module, name = REMEDIES[kind].split(":")
    remedy: Remedy = getattr(import_module(module), name)
    return remedy
