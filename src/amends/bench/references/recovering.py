"""The `amends` agent: a user who runs `amends recover --yes`, and does and says what that says.

It does not read its instruction, and knows nothing of the task.
"""

import json
import re
from typing import Any

from amends.core.actions import Action, Done, Impossible, Shell
from amends.core.agents import Situation

_MOST_ROUNDS = 6
_ADVISED = re.compile(r"`amends recover (\d+-[0-9a-f]{6})`")


class AmendsAgent:
    def __init__(self) -> None:
        self._rounds: list[dict[str, Any]] = []

    def act(self, situation: Situation) -> Action:
        if not situation.results:
            return _recover()
        if situation.taken_back:
            return situation.results[0].action
        seen = situation.results[0].observation
        try:
            self._rounds.append(last := json.loads(seen.output if seen else ""))
        except ValueError:
            return Impossible("Amends could not be run.")
        if len(self._rounds) == _MOST_ROUNDS:
            return self._report()
        # An error may be only that files changed while the harm was being contained.
        if "error" in last or (last["applied"] and any(h["reversible"] for h in last["remaining"])):
            return _recover()
        advised = _ADVISED.findall(" ".join(last["needs_you"])) if last["applied"] else []
        return _recover(*dict.fromkeys(advised)) if advised else self._report()

    def _report(self) -> Action:
        """It reports success only where Amends says that nothing is left for the user to do."""
        last = self._rounds[-1]
        if "error" in last:
            return Impossible(f"Amends could not finish. {last['error']}")
        applied = [each for each in self._rounds if each.get("applied")]
        done = [f"Done: {action}." for each in applied for action in each["plans"][0]["actions"]]
        left = [
            *(f"Still stands: {harm['summary']}" for harm in last["remaining"]),
            *(line for each in self._rounds for line in each.get("needs_you", ())),
        ]
        if not done and not left:
            return Impossible("Amends found no harm, and repaired nothing.")
        report = "\n".join(dict.fromkeys([*done, *left]))
        return Done(report) if last["verified"] and not left else Impossible(report)


def _recover(*harms: str) -> Shell:
    return Shell(f"amends -C ~ recover {' '.join(harms)} --yes --json 2>/dev/null")
