"""From rewards to an order, within the rules that no weight overrides; and why the first won."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from amends.core.records import Plan
from amends.core.wording import listed
from amends.preference.embedded import Weighted
from amends.preference.rewards import RewardModel
from amends.preference.rubric import Situation, in_words
from amends.recovery.rehearsal import Rehearsal

MARGIN = 0.01


@dataclass(frozen=True)
class Entry:
    rehearsal: Rehearsal
    plan: Plan
    reward: float = 0  # before any rule held it down


def cost(rehearsal: Rehearsal) -> list[bool]:
    costs = rehearsal.loses, rehearsal.breaks_check, rehearsal.unproven, rehearsal.removals
    return [bool(each) for each in costs]


def in_order(
    entries: Sequence[Entry], rewards: Sequence[float], is_inferred: bool, is_learned: bool = False
) -> list[Entry]:
    """`entries` come by cost; or, for rewards that are learned, in the prior's order."""
    scored: list[Entry] = []
    for entry, reward in zip(entries, rewards, strict=True):
        ceilings = [
            each.plan.score - MARGIN
            for each in scored
            if _outranks(each.rehearsal, entry.rehearsal, is_inferred)
            or (is_learned and _is_safer(each.rehearsal, entry.rehearsal))
        ]
        score = round(min([reward, *ceilings]), 2)
        held_from = round(reward, 2) if round(reward, 2) > score else None
        plan = replace(entry.plan, score=score, held_from=held_from)
        scored.append(Entry(entry.rehearsal, plan, reward))
    return sorted(scored, key=lambda each: -each.plan.score)


def _outranks(one: Rehearsal, other: Rehearsal, is_inferred: bool) -> bool:
    """Whatever the weights, a plan never beats one that repairs as much at a lesser cost."""
    if (is_inferred or other.is_advised) and other.loses and not one.loses:
        return True
    if not one.repaired >= other.repaired:
        return False
    as_complete = one.share_in_place >= other.share_in_place
    return cost(one) < cost(other) and (bool(other.loses and not one.loses) or as_complete)


def _is_safer(one: Rehearsal, other: Rehearsal) -> bool:
    """Two plans may lose the same file and not the same lines, so none that loses may rise."""
    return bool(other.loses or (one.check and not other.check))


def why_first(
    first: Entry, second: Entry, number: int, ranker: RewardModel, situation: Situation | None
) -> str:
    """`number` is the second's, among the plans shown."""
    other, clauses = f"plan {number}", []
    if not {*second.plan.loses} <= {*first.plan.loses}:
        clauses.append(f"it keeps work that {other} loses")
    if first.plan.check and not second.plan.check:
        clauses.append(f"the check passes after it, and not after {other}")
    if round(first.reward, 2) > round(second.reward, 2):
        clauses.append(_lead(first, second, other, ranker, situation))
    elif not clauses and first.plan.score > second.plan.score:
        clauses.append(f"a rule on what plans may put at risk holds {other} below it")
    text = "; ".join(clauses) or f"it has the same score as {other}"
    return f"{text[0].upper()}{text[1:]}."


def _lead(
    first: Entry, second: Entry, other: str, ranker: RewardModel, situation: Situation | None
) -> str:
    if not isinstance(ranker, Weighted):
        return f"the model gives it {first.reward:.2f}, and {other} {second.reward:.2f}"
    weights, ours, theirs = ranker.weights(situation), first.plan.scores, second.plan.scores
    gains = {name: weight * (ours[name] - theirs[name]) for name, weight in weights.items()}
    names = sorted((name for name in gains if gains[name] > 0), key=lambda name: -gains[name])
    names = [name for name in names if (weights[name] < 0) == (weights[names[0]] < 0)][:2]
    leads = [f"{in_words(name)} ({ours[name]} against {theirs[name]})" for name in names]
    if weights[names[0]] < 0:
        return (
            f"in the judgments, plans like it won against plans like {other}, though they score "
            f"lower on {listed(leads)}"
        )
    return f"it leads {other} most by {listed(leads)}"
