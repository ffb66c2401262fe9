"""A model in the place of the rule that tells mistakes. It reads text, and is shown no screen."""

from collections import deque

import msgspec

from amends.agents.backtracking.detecting import Attempt
from amends.agents.episodes import together
from amends.core import action_rules
from amends.core.computers import Usage
from amends.core.errors import ModelError
from amends.preference.asking import Asker, shown

_SECONDS = 120
_MOST_EARLIER = 10
_MOST_PATHS = 50
_TASK = """An agent works towards "goal" on a computer, and has just done "action". Say whether \
that was a mistake which should be taken back before it goes on: a slip, a wrong target, or damage \
that the goal does not ask for. Looking around, and a failure that it can learn from, are none.

{"verdicts": [{"mistake": true or false, "why": "one sentence"}]}"""


class _Verdict(msgspec.Struct):
    mistake: bool
    why: str = ""


class ModelDetector:
    def __init__(self, model: str, base_url: str | None = None) -> None:
        self._asker = Asker(model, base_url, _SECONDS)
        self._earlier: deque[str] = deque(maxlen=_MOST_EARLIER)
        self._billed = Usage(input_tokens=0, output_tokens=0)

    def __call__(self, attempt: Attempt) -> str:
        action, after = shown(action_rules.described(attempt.action)), attempt.after
        material = {
            "goal": shown(attempt.goal),
            "earlier_actions": [*self._earlier],
            "thought": shown(attempt.thought),
            "action": action,
            "exit_code": after.exit_code,
            "output": shown(after.output),
            "screen_changed": attempt.screen_changed if after.screenshot else None,
            "application": after.application,
            "changed_paths": [*map(shown, attempt.changed[:_MOST_PATHS])],
            "harms": [shown(each.summary) for each in attempt.harms],
        }
        try:
            verdicts = self._asker.ask(_TASK, material, "verdicts", _Verdict)
            if not verdicts:
                raise ModelError(self._asker.spent.error or "It gave no verdict.")
        except ModelError as error:
            raise ModelError(f"The detector could not judge an action. {error}") from error
        self._earlier.append(action)
        return (verdicts[0].why.strip() or "A model judged so.") * verdicts[0].mistake

    def billed(self, usage: Usage) -> Usage:
        """`usage`, and what the detector has taken since the last call."""
        spent, was = self._asker.spent, self._billed
        self._billed = Usage(
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            seconds=spent.seconds,
        )
        since = Usage(
            input_tokens=spent.input_tokens and spent.input_tokens - (was.input_tokens or 0),
            output_tokens=spent.output_tokens and spent.output_tokens - (was.output_tokens or 0),
            seconds=spent.seconds - was.seconds,
        )
        return together(usage, since)
