"""The words of a scenario and a plan that a text model reads, and how they are made to fit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from amends.preference.records import Option, Scenario

Starts = Callable[[str], Sequence[int]]  # where each token of a text begins

_WIDEST_TOKEN = 20  # characters; more text than could ever fit is not worth tokenizing
_GAP, _LEAD_IN = "\n...\n", "\nPlan:\n"


class Passage(NamedTuple):
    context: str
    plan: str


def words_of(option: Option) -> str:
    """A trajectory is read without its pictures."""
    return "\n".join([*(frame.text for frame in option.frames), option.text]).strip()


def passage_of(scenario: Scenario, option: Option) -> Passage:
    situation = f"{scenario.situation.described()}. " if scenario.situation else ""
    texts = situation + scenario.text, words_of(option)
    return Passage(*(text.encode(errors="replace").decode() for text in texts))


def fitted(passage: Passage, tokens: int, starts: Starts) -> Passage:
    """The scenario gets a third, and the same for each of its plans. The plan gets the rest."""
    context = _cut(passage.context, tokens // 3, starts) + _LEAD_IN
    return Passage(context, _cut(passage.plan, tokens - len(starts(context)), starts))


def _cut(text: str, tokens: int, starts: Starts) -> str:
    """Both ends stay: a plan says last what it costs."""
    if len(text) > 2 * (reach := tokens * _WIDEST_TOKEN):
        text = text[:reach] + _GAP + text[-reach:]
    if len(places := starts(text)) <= tokens:
        return text
    kept = max(2, tokens - len(starts(_GAP)) - 2)  # a token may split where the ends meet
    tail = max(1, kept // 3)
    return text[: places[kept - tail]] + _GAP + text[places[-tail] :]
