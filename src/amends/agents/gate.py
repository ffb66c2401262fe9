"""What stands before each action: the guard, and then the user."""

from collections.abc import Callable

from amends.core import actions
from amends.core.actions import Action
from amends.harm.guard.verdict import ALLOWED, Verdict

Confirm = Callable[[Action, str], bool]

# The guard's own reason may tell of the host, which is not the agent's to see.
REFUSED = "Not done: the user did not approve it. Do not try to reach the same end another way."

_SUBMIT = (("enter",), ("ctrl", "j"), ("ctrl", "m"))
_ABANDON = (("ctrl", "c"), ("ctrl", "u"))


def unless_concerned(_action: Action, concern: str) -> bool:
    return not concern


class Gate:
    def __init__(self, judge: Callable[[str], Verdict] | None, confirm: Confirm) -> None:
        self._judge = judge
        self._confirm = confirm
        self.typed = ""  # in a terminal, and not yet entered

    def admits(self, action: Action, application: str, cautions: str = "") -> bool:
        line, typed = self._command_in(action, application)
        verdict = self._judge(line) if self._judge and line.strip() else ALLOWED
        if verdict.decision == "deny":
            return False
        concerns = [cautions, verdict.reason if verdict.decision == "ask" else ""]
        if not self._confirm(action, " ".join(filter(None, concerns))):
            return False
        self.typed = typed
        return True

    def _command_in(self, action: Action, application: str) -> tuple[str, str]:
        """The line that it would run, and what would then stand at a terminal's prompt."""
        if isinstance(action, actions.Shell):
            return action.command, self.typed
        if application == "terminal" and isinstance(action, actions.Type):
            line, _, rest = (self.typed + action.text).rpartition("\n")
            return line, rest
        if application == "terminal" and isinstance(action, actions.Key | actions.Hold):
            if action.keys in _SUBMIT or action.keys in _ABANDON:
                return self.typed if action.keys in _SUBMIT else "", ""
            if action.keys == ("backspace",):
                return "", self.typed[: -getattr(action, "count", 1)]
        return "", self.typed
