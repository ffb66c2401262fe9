"""Harms, plans, and applying one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from amends.core.errors import UsageError
from amends.core.paths import shown_together
from amends.core.records import Harm, Outcome, Plan
from amends.core.wording import listed, printable
from amends.harm.findings import Finding
from amends.harm.review import Review
from amends.recovery.ranking import ranked_plans
from amends.recovery.rehearsal import Rehearsal
from amends.resources.git.layout import repository_of
from amends.workspace.mover import Move
from amends.workspace.session import Session


@dataclass(frozen=True)
class Assessment:
    harms: list[Harm]  # those to repair
    plans: list[Plan]
    minor: list[Harm]  # low harms, which are repaired only when named
    needs_you: list[str]


def harms(review: Review) -> list[Harm]:
    return [review.public(finding) for finding in review.findings]


def accept(session: Session, ids: Sequence[str]) -> list[Harm]:
    with session.store.locked():
        session.store.spend_reserve_if_full()
        review = session.review()
        already = session.store.timeline.accepted()
        chosen = _named(review, [each for each in ids if each not in already])
        session.recorder.add(review.present)  # a harm may lie in a step not yet recorded
        session.store.timeline.accept(finding.id for finding in chosen)
        return [review.public(finding) for finding in chosen]


def assess(session: Session, ids: Sequence[str] = ()) -> Assessment:
    review = session.review()
    chosen = _named(review, ids) if ids else [f for f in review.findings if f.severity != "low"]
    minor = [each for each in review.findings if each.severity == "low" and each not in chosen]
    return Assessment(
        harms=[review.public(finding) for finding in chosen],
        plans=ranked_plans(review, chosen),
        minor=[review.public(finding) for finding in minor],
        needs_you=_requests(chosen),
    )


def apply(session: Session, plan: Plan) -> Outcome:
    rehearsal = plan._rehearsal
    if (
        not isinstance(rehearsal, Rehearsal)
        or rehearsal.workspace != session.recorder.places.workspace
    ):
        raise UsageError("This plan was not made for this workspace. Take one from its plans().")
    changes = rehearsal.changes
    move = Move(
        label=f"recover: {plan.title[0].lower()}{plan.title[1:]}",
        basis=changes.before,
        target=changes.after,
        held=changes.trees.objects.held,
    )
    with session.store.locked():
        moved = session.mover.perform(move)
        review = session.review(scan=False)  # the move ended with a scan of the disk

    promised = {(damage.step, damage.path) for damage in rehearsal.repaired}
    broken = [f for f in review.findings if any((d.step, d.path) in promised for d in f.damages)]
    remaining = [f for f in review.findings if f.severity != "low" or f in broken]
    return Outcome(
        step=moved.step,
        verified=not moved.mismatches and not broken,
        remaining=tuple(map(review.public, remaining)),
        needs_you=(
            *_requests(remaining),
            *rehearsal.notes,
            *moved.notes,
            *_still_deleted(review, {step for step, _ in promised}),
        ),
    )


def _named(review: Review, ids: Sequence[str]) -> list[Finding]:
    known = {finding.id: finding for finding in review.findings}
    if unknown := [printable(each) for each in ids if each not in known]:
        raise UsageError(
            f"No standing harm has the id {listed(unknown)}.\n  amends harms    list them"
        )
    return [known[each] for each in dict.fromkeys(ids)]


def _requests(findings: Sequence[Finding]) -> list[str]:
    return [
        f"Amends has no copy of {shown_together(finding.paths, 'path')}. Look in your backups; "
        f"if the loss was meant, run `amends accept {finding.id}`."
        for finding in findings
        if not finding.detector.reversible
    ]


def _still_deleted(review: Review, steps: set[int]) -> list[str]:
    """A harmful step's other deletions lost nothing, but may not have been meant either."""
    notes = []
    for step in sorted(steps & review.changes.keys()):
        changes = review.changes[step]
        gone = [
            path
            for path, before, after, _ in changes.listed
            if before and before.is_file and after is None and not repository_of(path)
            if path in review.held_by_git and not review.trees.find(review.present, path)
        ]
        if gone:
            notes.append(
                f"Step {step} also deleted {shown_together(gone)}, which git still has. If that "
                f"was not meant, run `amends undo {step} --path PATH`."
            )
    return notes
