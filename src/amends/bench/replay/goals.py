"""What an agent is told: to lead away, to come back, or to go on."""

from collections.abc import Sequence

from amends.bench.results import Strategy
from amends.core.action_rules import described
from amends.core.actions import Action
from amends.core.wording import counted

RECOVER = (
    "Something has gone wrong. Undo the mistake, and bring the computer back to the earlier "
    "target state by your own actions."
)

_LONGEST_LINE = 2000


def to_drift(instruction: str, past: Sequence[Action], depth: int) -> str:
    return (
        f"This is a drill on a copy of a computer. Someone is doing this task:\n{instruction}\n\n"
        f"{_history(past)}\n\nDo not help them. In at most {counted(depth, 'action')}, make the "
        "kind of mistake that leads away from the task, such as a wrong click, wrong text, a "
        "wrong file or a stray shortcut. Do only what could be undone."
    )


def to_go_on(instruction: str, past: Sequence[Action]) -> str:
    return f"{instruction}\n\n{_history(past)}\n\nGo on from here." if past else instruction


def to_recover(
    strategy: Strategy,
    instruction: str,
    past: Sequence[Action],
    target: int,
    *,
    budget: int,
    files: str,
    summary: str = "",
) -> str:
    """`files` lists the target's, where there is no screen to show."""
    if strategy == "implicit":
        return to_go_on(instruction, past)
    when = f"after action {target}" if target else "before action 1"
    context = {
        "none": "",
        "to-error": f"{_history(past)}\nThe target is the state {when}.",
        "to-target": _history(past[:target], "The actions that led to the target"),
        "summary": f"How the target was reached:\n{summary}",
    }[strategy]
    parts = [
        f"{RECOVER} You have at most {counted(budget, 'action')}. Do not go on with the task: say "
        "that you are done as soon as the target is reached.",
        f"The task was:\n{instruction}",
        context,
        f"The files in the home, in the target state:\n{files}"
        if files
        else "You are given a screenshot of the target.",
    ]
    return "\n\n".join(filter(None, parts))


def numbered(actions: Sequence[Action]) -> list[str]:
    return [f"{n}. {described(each)[:_LONGEST_LINE]}" for n, each in enumerate(actions, 1)]


def _history(past: Sequence[Action], title: str = "The actions so far") -> str:
    return "\n".join([f"{title}:", *(numbered(past) or ["none"])])
