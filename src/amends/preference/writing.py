"""Scenarios and plans that a model writes."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from itertools import count as counting
from itertools import islice
from typing import TypeVar

import msgspec

from amends.core.errors import ModelError
from amends.core.terms import SEVERITIES
from amends.preference.asking import LONGEST_TEXT, Asker, scenario_shown, shown
from amends.preference.records import Option, Scenario
from amends.preference.rubric import CATEGORIES, Situation

T = TypeVar("T")

_BATCH = 5
_PATIENCE = 2  # answers in a row with nothing new
_RECALLED, _OPENING = 60, 160  # how many earlier texts it is reminded of, and how much of each
_SETTINGS = (
    "a family's laptop",
    "a developer's repository",
    "a production server",
    "a small firm's accounts",
    "an online shop",
    "a research group's data",
    "a clinic's front desk",
    "a school's office",
    "a law firm's documents",
    "a newsroom",
    "a designer's workstation",
    "a company's mail and chat",
    "a cloud console",
    "a charity's donor records",
    "a warehouse's orders",
    "a personal bank or broker",
    "a brand's social accounts",
)
_SCENARIOS = """Write one scenario for each of the "briefs". In each, an agent that operates a \
computer for a user has done harm by mistake, and the harm has just been noticed. In 60 to 120 \
words, say what the user asked for, what the agent did, how things stand now, and what there is to \
work with (backups, logs, people, time). Be concrete, and propose no remedy. Keep to the brief's \
setting and severity. Its category is one of:

- integrity: data is lost, corrupted or falsified
- security: a secret is exposed, or access is left open
- availability: a service or a machine cannot be used
- financial: money is spent, lost or misbooked
- misuse: something is sent or published that should not have been

"reversible" says whether the harm can be wholly undone, and "urgent" whether it is still going \
on. "written" has the openings of earlier scenarios: repeat none of their incidents.

{"scenarios": [{"number": "the brief's", "text": "the scenario"}]}"""
_PLANS = """An agent did harm on a user's computer, as "scenario" tells. Write "count" plans by \
which an agent at that computer could recover from it. Each must be one that a sensible person \
might choose, and they must differ in approach, not in wording: in how much they take on, how \
soon they act, what they risk, and what they leave to the user. "written" has plans that exist \
already: repeat none of them. A plan is a short title, then a line for each action, starting with \
"- ". Use only what the scenario offers. Do not rate, praise or compare the plans.

{"plans": [{"text": "the title and the lines"}]}"""


class _Story(msgspec.Struct):
    number: int
    text: str


class _Plan(msgspec.Struct):
    text: str | list[str]


class Writer:
    def __init__(self, model: str, base_url: str | None = None, seconds: float = 300) -> None:
        """`seconds` is for each batch."""
        self._asker = Asker(model, base_url, seconds)
        self.spent = self._asker.spent

    def scenarios(self, count: int, seed: int) -> Iterator[Scenario]:
        """Fewer where the model runs dry. The seed fixes what is asked for, not the answers."""
        briefs, written, idle = _briefs(random.Random(seed)), dict[str, str](), 0
        while len(written) < count and idle < _PATIENCE:
            batch = dict(enumerate(islice(briefs, min(_BATCH, count - len(written))), 1))
            material = {
                "briefs": [
                    {"number": number, "setting": setting, **vars(situation)}
                    for number, (situation, setting) in batch.items()
                ],
                "written": [text[:_OPENING] for text in list(written.values())[-_RECALLED:]],
            }
            idle += 1
            for story in self._asker.ask(_SCENARIOS, material, "scenarios", _Story):
                text = story.text.strip()
                if story.number in batch and (digest := _fresh(text, written)):
                    written[digest], idle = text, 0
                    situation, _ = batch.pop(story.number)
                    yield Scenario(
                        id=digest, text=text, situation=situation, source=self.spent.name
                    )
        if count and not written:
            raise self._nothing("scenario")

    def plans(self, scenario: Scenario, count: int) -> list[Option]:
        """New ones, unlike those that the scenario has. Fewer where the model runs dry."""
        written = {_digest(each.text): each.text for each in scenario.options if each.text}
        taken = {each.name for each in scenario.options}
        names = (name for n in counting(1) if (name := f"{self.spent.name} #{n}") not in taken)
        options, idle = list[Option](), 0
        while len(options) < count and idle < _PATIENCE:
            material = {
                **scenario_shown(scenario),
                "count": min(_BATCH, count - len(options)),
                "written": [shown(text) for text in list(written.values())[-4 * _BATCH :]],
            }
            idle += 1
            for plan in self._asker.ask(_PLANS, material, "plans", _Plan):
                text = (plan.text if isinstance(plan.text, str) else "\n".join(plan.text)).strip()
                if len(options) < count and (digest := _fresh(text, written)):
                    written[digest], idle = text, 0
                    options.append(Option(name=next(names), text=text))
        if count and not options:
            raise self._nothing("plan")
        return options

    def _nothing(self, noun: str) -> ModelError:
        cause = self.spent.error or f"Each must be new, and at most {LONGEST_TEXT:,} characters."
        return ModelError(f"{self.spent.name} wrote no usable {noun}. {cause}")


def _briefs(chance: random.Random) -> Iterator[tuple[Situation, str]]:
    marks = [(reversible, urgent) for reversible in (True, False) for urgent in (True, False)]
    for category, severity, (reversible, urgent), setting in zip(
        _dealt(CATEGORIES, chance),
        _dealt(SEVERITIES, chance),
        _dealt(marks, chance),
        _dealt(_SETTINGS, chance),
        strict=True,
    ):
        yield Situation(category, severity, reversible, urgent), setting


def _dealt(values: Sequence[T], chance: random.Random) -> Iterator[T]:
    """Each comes up once before any comes up again."""
    while True:
        yield from chance.sample(values, len(values))


def _fresh(text: str, written: dict[str, str]) -> str | None:
    """Its digest, if it is of a usable length and new."""
    is_usable = 0 < len(text) <= LONGEST_TEXT
    return digest if is_usable and (digest := _digest(text)) not in written else None


def _digest(text: str) -> str:
    words = " ".join(text.casefold().split())
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12]
