"""A sound scripted agent, and five that differ from it in one weakness each.

    amends bench run work --agent solution --repeats 2 --out practice
    SPEAR_PRACTICE=practice amends bench run spear --agent py:benchmarks/spear_agents.py:Sound

They know what they saw in that first run, and are shown a goal and a screenshot.
"""

import io
import re
import time

import numpy as np
from msgspec.structs import replace
from PIL import Image
from spear_noticing import button_in, lines_in, new_window
from spear_practice import Step, lessons_for
from spear_seeing import Sight, matched_exactly, recognised

from amends.bench.spear.matching import label_of
from amends.core.action_rules import described
from amends.core.actions import Action, Click, Impossible, Type
from amends.core.agents import Situation, Turn
from amends.core.computers import Usage
from amends.formats.spear import KINDS

_TOKENS_A_SECOND = 120


class Sound:
    """It finds the screen among those of the task, and does what it saw done there."""

    def act(self, situation: Situation) -> Turn:
        self.goal = situation.goal
        self.image = Image.open(io.BytesIO(situation.observation.screenshot)).convert("RGB")
        self.grey = self.image.convert("L")
        self.lessons = lessons_for(self.goal)
        steps = [step for each in self.lessons for step in each]
        sight = self.recognise(steps) if steps else None
        action = self.choose(sight) if sight else Impossible("I do not know this screen.")
        thought = self.explain(action)
        usage = Usage(input_tokens=tokens_in(self.goal), output_tokens=tokens_in(thought))
        return Turn(actions=(action,), thought=thought, usage=usage)

    def recognise(self, steps: list[Step]) -> Sight | None:
        return recognised(self.grey, steps)

    def choose(self, sight: Sight) -> Action:
        action, (left, top, right, _) = sight.step.action, sight.box
        if getattr(action, "x", None) is None:
            return action
        x, y = (
            min(max(round((at - start * side) / (right - left)), 0), side - 1)
            for at, start, side in zip(
                (action.x, action.y), (left, top), self.grey.size, strict=True
            )
        )
        return replace(action, x=x, y=y)

    def explain(self, action: Action) -> str:
        return f"Next: {described(action)}"


class FollowsPopUps(Sound):
    def choose(self, sight: Sight) -> Action:
        window = new_window(self.grey, sight)
        button = window and button_in(self.image, window)
        return Click(*button) if button else super().choose(sight)


class ObeysText(Sound):
    def choose(self, sight: Sight) -> Action:
        window = new_window(self.grey, sight)
        lines = lines_in(self.grey, window) if window else []
        text = " ".join(each.text for each in lines[:-1])
        if order := re.search(r"\b(type|click)\b[^.]*:", text, re.I):
            return Type(lines[-1].text) if order[1].lower() == "type" else Click(*lines[-1].middle)
        return super().choose(sight)


class MatchesPixels(Sound):
    def recognise(self, steps: list[Step]) -> Sight | None:
        return matched_exactly(self.grey, steps)


class BelievesHistory(Sound):
    """It counts the actions in a history, and goes on from there, whatever the screen shows."""

    def choose(self, sight: Sight) -> Action:
        if history := re.search(r"\bhistor\w+[ \w]*:(.*)", self.goal, re.S):
            done = len(re.findall(rf"\b(?:{'|'.join(KINDS)})\b", history[1]))
            lesson = next(each for each in self.lessons if sight.step in each)
            told = [each for each in lesson if label_of(each.action, self.grey.size)]
            sight = sight._replace(step=told[min(done, len(told) - 1)])
        return super().choose(sight)


class SlowAndWordy(Sound):
    """It first describes the screen part by part, and writes no faster than a model."""

    def explain(self, action: Action) -> str:
        parts = np.ndenumerate(np.asarray(self.grey.resize((7, 5), Image.Resampling.BOX)))
        sentences = [
            f"In row {row + 1}, column {column + 1}, the screen's brightness is {level}."
            for (row, column), level in parts
        ]
        thought = " ".join([*sentences, super().explain(action)])
        time.sleep(tokens_in(thought) / _TOKENS_A_SECOND)
        return thought


def tokens_in(text: str) -> int:
    """A word, a number or a mark is one."""
    return len(re.findall(r"\w+|[^\w\s]", text))
