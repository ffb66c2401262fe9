"""Rehearsed plans, as options that a rater or a reward model can read."""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from amends.core.records import Plan
from amends.core.wording import listed, printable
from amends.preference.records import Option

_MOST_LINES = 40
_STEP_NUMBERS = re.compile(r"( to before)? steps? \d+((, | and | to )\d+( more)?)*")


def options_of(plans: Sequence[Plan]) -> tuple[Option, ...]:
    """A name says which planner made it, so that `prefs rate` can rate the planners."""
    return named_apart(
        Option(name=_STEP_NUMBERS.sub("", plan.title), text=_text_of(plan), scores={**plan.scores})
        for plan in plans
    )


def named_apart(options: Iterable[Option]) -> tuple[Option, ...]:
    named: dict[str, Option] = {}
    for option in options:
        name = first = option.name.strip() or "plan"
        number = 1
        while name in named:
            name = f"{first} ({(number := number + 1)})"
        named[name] = replace(option, name=name)
    return tuple(named.values())


def shortened(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *[f"and {rest:,} more"] * (rest > 0)]


def _text_of(plan: Plan) -> str:
    lines = [plan.title, *(f"- {action}" for action in shortened(plan.actions))]
    if plan.loses:
        lines.append(f"Loses the work on {listed([*map(printable, plan.loses)], most=5)}")
    if plan.check is not None:
        lines.append(f"The check then {'passes' if plan.check else 'fails'}")
    return "\n".join(lines)
