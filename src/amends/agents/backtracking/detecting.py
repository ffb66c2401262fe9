"""Telling a mistake by what anyone at the computer could see, with no knowledge of the task."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from amends.core import actions
from amends.core.action_rules import described
from amends.core.actions import Action
from amends.core.computers import Observation
from amends.core.records import Harm


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """An action that was done, and what came of it."""

    goal: str
    thought: str
    action: Action
    before: Observation
    after: Observation
    screen_changed: bool
    changed: tuple[str, ...]  # paths
    harms: tuple[Harm, ...]  # of `medium` or worse, that it did and that still stand


Detect = Callable[[Attempt], str | bool | None]  # why it was a mistake; nothing, if it was none

_MEANT_TO_SHOW = (actions.Click, actions.Drag, actions.Type, actions.Key, actions.Scroll)
# As bash and the usual tools word them. `;` and `|` hide the exit code of all but the last.
_COMPLAINT = re.compile(
    r"^(?:[\w./-]{1,80}: .{0,300}(?:command not found|No such file or directory|Not a directory"
    r"|Permission denied|syntax error|(?:invalid|unrecognized|unknown) (?:option|argument))"
    r"|fatal: |Traceback \(most recent call last\))",
    re.M,
)


def by_rule(attempt: Attempt) -> str:
    action, after = attempt.action, attempt.after
    if attempt.harms:
        return attempt.harms[0].summary
    if after.exit_code:
        command = described(action)[:100]
        return f"The command ended with exit code {after.exit_code}. It was `{command}`."
    if isinstance(action, actions.Shell) and _COMPLAINT.search(after.output):
        return "Part of the command printed an error."
    is_idle = after.settled and not attempt.changed
    if isinstance(action, _MEANT_TO_SHOW) and is_idle and not attempt.screen_changed:
        return "It had no effect on the screen or on any file."
    return ""
