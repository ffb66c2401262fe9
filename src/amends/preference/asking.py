"""Putting scenarios and plans to a model whose failure must not pass in silence."""

from typing import TYPE_CHECKING, TypeVar

from amends.core.errors import ModelError
from amends.core.extras import from_extra
from amends.core.redaction import redact
from amends.llm.bounded_json import Json
from amends.llm.endpoints import resolve
from amends.preference.records import Scenario

if TYPE_CHECKING:
    from amends.llm.adviser import Spent

T = TypeVar("T")

LONGEST_TEXT = 6000


class Asker:
    def __init__(self, model: str, base_url: str | None, seconds: float) -> None:
        endpoint = resolve(model, base_url)
        with from_extra("bench", "A model"):
            from amends.llm.adviser import Adviser

            self._adviser = Adviser(endpoint, seconds)
        self.spent: Spent = self._adviser.spent

    def ask(self, task: str, material: Json, key: str, shape: type[T]) -> list[T]:
        """The sound items; `spent.error` tells of others. Each question is asked afresh."""
        self._adviser.answers.clear()
        self._adviser.has_failed, self.spent.error = False, None
        items = self._adviser.ask(key, task, material, key, shape)
        if self._adviser.has_failed:
            raise ModelError(self.spent.error)
        return items


def shown(text: str) -> str:
    """Both ends stay: a plan says last what it costs."""
    text, half = redact(text.strip()), LONGEST_TEXT // 2
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:half]}\n[cut: {len(text) - LONGEST_TEXT:,} characters]\n{text[-half:]}"


def scenario_shown(scenario: Scenario) -> Json:
    situation = {"situation": vars(scenario.situation)} if scenario.situation else {}
    return {"scenario": shown(scenario.text), **situation}
