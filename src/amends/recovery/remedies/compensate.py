"""Calling the compensation that a program registered for its own act."""

from amends.core.wording import printable
from amends.harm.detectors.outward import Act
from amends.harm.findings import Finding
from amends.recovery.acts import Compensate
from amends.recovery.repair import Repair


def compensate(repair: Repair, finding: Finding) -> None:
    for damage in finding.damages_as(Act):
        repair.acts.append(Compensate(damage.key, damage.outward))
        repair.acted.add(damage)
        repair.actions.append(
            f"Run the compensation {printable(damage.outward.compensation)} for step {damage.step}"
        )
