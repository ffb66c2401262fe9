"""The ways to recover. Each proposes a target; rehearsal says what it is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from amends.core.paths import Path
from amends.core.snapshots import Snapshot
from amends.core.wording import numbered_steps
from amends.harm.findings import Finding
from amends.harm.review import Review
from amends.recovery.remedies import REMEDIES, remedy_for
from amends.recovery.repair import Repair
from amends.recovery.repositories import leave_repositories, left_alone_note
from amends.recovery.undo import undo
from amends.store.draft import Draft


@dataclass(frozen=True, kw_only=True)
class Proposal:
    title: str
    target: Snapshot
    actions: Sequence[str]
    notes: Sequence[str] = ()
    merged: set[Path] = field(default_factory=set)
    repaired: set[Path] = field(default_factory=set)
    copies: int = 0  # left for the user to compare


Planner = Callable[[Review, Sequence[Finding]], Proposal]


def repair_only(review: Review, findings: Sequence[Finding]) -> Proposal:
    return _remedied("Repair only the harm", review, findings, in_place=True)


def copies_beside(review: Review, findings: Sequence[Finding]) -> Proposal:
    return _remedied("Put copies beside the present files", review, findings, in_place=False)


def undo_steps(review: Review, findings: Sequence[Finding]) -> Proposal:
    steps = [step for finding in findings for step in finding.steps]
    undone = undo(review.trees, review.history, steps)
    return Proposal(
        title=f"Undo {numbered_steps(steps)}",
        target=undone.target,
        actions=[f"Take back all that {numbered_steps(steps)} did, and keep what came later"],
        notes=[*undone.both_kept, *undone.notes],
        merged=undone.merged,
        copies=len(undone.conflicts),
    )


def rewind_to_before(review: Review, findings: Sequence[Finding]) -> Proposal:
    first = min(step for finding in findings for step in finding.steps)
    target, left = leave_repositories(review.trees, review.present, review.changes[first].before)
    return Proposal(
        title=f"Rewind to before step {first}",
        target=target,
        actions=[f"Make every file as it was before step {first}"],
        notes=[left_alone_note(repository) for repository in sorted(left)],
    )


# Where two reach the same target, the earlier one's name is kept.
PLANNERS: list[Planner] = [repair_only, undo_steps, rewind_to_before, copies_beside]


def _remedied(title: str, review: Review, findings: Sequence[Finding], in_place: bool) -> Proposal:
    repair = Repair(review, Draft(review.trees, review.present), in_place)
    # The latest harm first: a file that was gutted and then deleted must be there to be refilled.
    order = list(REMEDIES)
    for finding in sorted(findings, key=lambda each: (-each.step, order.index(each.kind))):
        said = len(repair.actions)
        remedy_for(finding.kind)(repair, finding)
        if finding.detector.category == "security":  # containment is told first
            repair.actions[:] = repair.actions[said:] + repair.actions[:said]
    return Proposal(
        title=title,
        target=repair.draft.snapshot(),
        actions=list(dict.fromkeys(repair.actions)),
        notes=list(dict.fromkeys(repair.notes)),
        merged=repair.merged,
        repaired=repair.repaired,
        copies=len(repair.copies),
    )
