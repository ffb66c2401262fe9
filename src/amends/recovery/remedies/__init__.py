"""The remedy for each kind of harm. To add one, write its file and name it here."""

from collections.abc import Callable
from importlib import import_module

from amends.harm.findings import Finding
from amends.recovery.repair import Repair

Remedy = Callable[[Repair, Finding], None]

# In the order they are applied to the harms of one step.
REMEDIES = {
    "opened": "amends.recovery.remedies.reset_modes:reset_modes",
    "locked": "amends.recovery.remedies.reset_modes:reset_modes",
    "deleted": "amends.recovery.remedies.restore:restore",
    "gutted": "amends.recovery.remedies.refill:refill",
    "placeholder": "amends.recovery.remedies.refill:refill",
}


def remedy_for(kind: str) -> Remedy:
    module, name = REMEDIES[kind].split(":")
    remedy: Remedy = getattr(import_module(module), name)
    return remedy
