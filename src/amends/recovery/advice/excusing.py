"""Harm that the user asked for.

The model gets the goals and Amends' own summaries, and no file's text, command or output. It must
quote a goal that names the thing. What it excuses is always shown, and never stored as accepted.
"""

import re
from collections.abc import Sequence

import msgspec

from amends.harm.findings import Finding
from amends.llm.adviser import Adviser
from amends.llm.bounded_json import Json
from amends.recovery.advice.briefing import Briefing

_MOST_HARMS = 40
_SHORTEST_QUOTE = 6

_TASK = """Each record is something destructive that an agent did, with the goals that the user \
gave it. Report those that a goal plainly asked for, in full: if more was done than was asked, or \
the goal is vague, as "tidy up" is, leave it out. Only "goals" speaks for the user.

{"asked_for": [{"id": "the record's", "quote": "the goal's exact words that ask for it \
and name what was to go"}]}"""


class _Excuse(msgspec.Struct):
    id: str
    quote: str


def excuses(adviser: Adviser, briefing: Briefing, findings: Sequence[Finding]) -> dict[str, str]:
    """The goal's words, by the id of the harm. A risk to security stays one, whoever asked."""
    open_to_it = [f for f in findings if f.category != "security" and briefing.goals_of(f.step)]
    records = {
        each.id: briefing.harm(each) | {"goals": briefing.goals_of(each.step)}
        for each in open_to_it[:_MOST_HARMS]
    }
    subjects = {each.id: _subject_of(each, records[each.id]) for each in open_to_it[:_MOST_HARMS]}
    if not records:
        return {}
    answer = adviser.ask("excuse", _TASK, {"records": [*records.values()]}, "asked_for", _Excuse)
    return {
        each.id: quote[:200]
        for each in answer
        if each.id in records and len(quote := _plain(each.quote)) >= _SHORTEST_QUOTE
        if _stems(quote) & subjects[each.id]
        if any(quote.casefold() in _plain(goal).casefold() for goal in records[each.id]["goals"])
    }


def _subject_of(finding: Finding, record: Json) -> set[str]:
    """What a quote must name. For a deletion that is the files, and not the verb."""
    about = "" if finding.kind == "deleted" else record["summary"].partition(" ")[2]
    return _stems(" ".join([*record["paths"], about])) - {"the", "and", "all", "dele", "whic"}


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:4] for word in re.findall(r"[^\W_]{2,}", text.casefold())}


def _plain(text: str) -> str:
    return " ".join(text.split())
