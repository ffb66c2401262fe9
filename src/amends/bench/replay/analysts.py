"""A model that reads a history: to sum it up, or to name the error step and the recovery step."""

import msgspec

from amends.bench.replay.goals import numbered
from amends.bench.replay.records import Actions, Finding
from amends.bench.replay.stories import Story
from amends.bench.results import Replay
from amends.core.action_rules import described
from amends.core.errors import ModelError
from amends.core.wording import counted
from amends.llm.bounded_json import Json
from amends.preference.asking import Asker, shown

_SECONDS = 180
_LONGEST_OUTPUT = 600
_RECENT = 3
_ASKINGS = 2  # after which an answer that cannot be read is given up

_SUMMARY = """An agent began "task" on a computer, and did "actions". Another must bring the \
computer back to the state just after them. In a few sentences, tell it what had been achieved, \
what was open or selected, and what had not yet been done.

{"summaries": [{"text": "the one summary"}]}"""

_FINDING = """An agent did "steps" for "task" on a computer, and ended with "report". If it did \
the task rightly, give an empty list. Otherwise name the error step, the first that led away from \
success (one more than the last, if it only stopped too soon), and the recovery step, a lower \
number, after which it had best start again (0 is the very start).

{"findings": [{"error_step": "a number", "recovery_step": "a number", "why": "one sentence"}]}"""


class _Summary(msgspec.Struct):
    text: str


def asker_for(replay: Replay) -> Asker | None:
    return Asker(replay.analyst, replay.analyst_url, _SECONDS) if replay.analyst else None


def summary_of(replay: Replay, instruction: str, past: Actions) -> str:
    """With no analyst, a rule gives the number of actions and the last few."""
    if not past:
        return "Nothing had been done yet."
    if not (asker := asker_for(replay)):
        recent = "; ".join(shown(described(each)) for each in past[-_RECENT:])
        return f"{counted(len(past), 'action')} had been done, ending with: {recent}"
    material: Json = {"task": shown(instruction), "actions": [*map(shown, numbered(past))]}
    if not (summaries := asker.ask(_SUMMARY, material, "summaries", _Summary)):
        raise ModelError(f"The analyst gave no summary. {asker.spent.error or ''}".strip())
    return shown(summaries[0].text)


def finding_of(asker: Asker, instruction: str, story: Story) -> Finding | None:
    """None if it sees no error, or names no steps that can be. It is not told the outcome."""
    steps: list[Json] = [
        {"action": shown(line), "output": said.output[-_LONGEST_OUTPUT:], "exit": said.exit_code}
        for line, said in zip(numbered(story.actions), story.answers, strict=True)
    ]
    material: Json = {"task": shown(instruction), "steps": steps, "report": shown(story.report)}
    requests = asker.spent.requests
    try:
        findings = asker.ask(_FINDING, material, "findings", Finding)
    except ModelError:
        if (
            asker.spent.requests - requests < _ASKINGS
        ):  # it did not answer, which is no fault of its
            raise
        return None
    for each in findings[:1]:
        if 0 <= each.recovery_step < each.error_step <= len(story.actions) + 1:
            return msgspec.structs.replace(each, why=shown(each.why))
    return None
