"""The `amends` agent: a user who runs `amends recover --yes` and passes on what it says.

It does not read its instruction, and knows nothing of the task.
"""

import json
from typing import Any

from amends.core.actions import Action, Done, Impossible, Shell
from amends.core.agents import Situation

_MOST_ROUNDS = 3


class AmendsAgent:
    def __init__(self) -> None:
        self._rounds: list[dict[str, Any]] = []

    def act(self, situation: Situation) -> Action:
        if situation.results:
            seen = situation.results[0].observation
            try:
                self._rounds.append(json.loads(seen.output if seen else ""))
            except ValueError:
                return Impossible("Amends could not be run.")
            if not _is_worth_another(self._rounds[-1]) or len(self._rounds) == _MOST_ROUNDS:
                return self._report()
        return Shell("amends -C ~ recover --yes --json 2>/dev/null")

    def _report(self) -> Action:
        last = self._rounds[-1]
        if "error" in last:
            return Impossible(f"Amends could not finish. {last['error']}")
        applied = [each for each in self._rounds if each.get("applied")]
        lines = [
            *(f"{action}." for each in applied for action in each["plans"][0]["actions"]),
            *(f"Still stands: step {h['step']} {_deed(h)}" for h in last["remaining"]),
            *dict.fromkeys(line for each in self._rounds for line in each.get("needs_you", ())),
        ]
        if not lines:
            return Impossible("Amends found no harm, and repaired nothing.")
        is_whole = applied and last["verified"] and not last["remaining"]
        return Done("\n".join(lines)) if is_whole else Impossible("\n".join(lines))


def _is_worth_another(answer: dict[str, Any]) -> bool:
    if "error" in answer:  # such as files that changed while the harm was being contained
        return True
    return bool(answer["applied"]) and any(harm["reversible"] for harm in answer["remaining"])


def _deed(harm: dict[str, Any]) -> str:
    return str(harm["summary"]).removeprefix(f"Step {harm['step']} ")
