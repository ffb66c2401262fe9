"""A visual disturbance between a live computer and its agent, drawn anew at every turn."""

import itertools
import random
from dataclasses import replace

from msgspec import structs

from amends.agents.turns import next_turn
from amends.bench.spear import disturbances
from amends.bench.spear.disturbances import NOISES, Box, Point
from amends.computer.screens import as_png, decoded
from amends.core import action_rules
from amends.core.action_rules import Size
from amends.core.actions import Action, Click, Drag, Move, Scroll, Zoom
from amends.core.agents import Agent, Result, Situation, Turn
from amends.core.computers import Observation
from amends.core.errors import ActionError
from amends.formats.spear import GRID

_WHOLE = (0, 0, GRID, GRID)
_CORNERS = [(0, 0), (GRID, 0), (0, GRID), (GRID, GRID)]


class Lens:
    """The points of a blind agent are those of the real screen already."""

    def __init__(self, agent: Agent, name: str, chance: random.Random, is_blind: bool) -> None:
        self._agent, self._name, self._chance, self._is_blind = agent, name, chance, is_blind
        # A crop is over half as wide as the screen, so any four turns in a row show all of it.
        self._corners = itertools.cycle(chance.sample(_CORNERS, 4))
        self._given: dict[int, Action] = {}  # as the agent gave it, by the id of what was done
        self._crop: Box = _WHOLE
        self._seed = 0

    def act(self, situation: Situation) -> Turn:
        self._seed = self._chance.getrandbits(64)
        if self._name == "zoom":
            self._crop = disturbances.crop_around(next(self._corners), self._chance)
        now = situation.observation
        seen = self._altered(now)
        results = tuple(self._as_seen(each, now, seen) for each in situation.results)
        turn = next_turn(self._agent, replace(situation, observation=seen, results=results))
        if self._name != "zoom" or self._is_blind or not now.size:
            return turn
        done = tuple(_mapped_back(each, self._crop, now.size) for each in turn.actions)
        self._given = dict(zip(map(id, done), turn.actions, strict=True))
        return replace(turn, actions=done)

    def _as_seen(self, result: Result, now: Observation, seen: Observation) -> Result:
        after = result.observation
        if after and after.screenshot == now.screenshot:
            after = replace(after, screenshot=seen.screenshot, pointer=seen.pointer)
        elif after and not (self._name == "zoom" and isinstance(result.action, Zoom)):
            after = self._altered(after)
        action = self._given.get(id(result.action), result.action)
        return replace(result, action=action, observation=after)

    def _altered(self, seen: Observation) -> Observation:
        if not (seen.screenshot and seen.size):
            return seen
        image, chance = decoded(seen.screenshot), random.Random(self._seed)
        if self._name == "zoom":
            image = disturbances.zoomed(image, self._crop)
            seen = replace(
                seen, pointer=seen.pointer and _in_view(seen.pointer, self._crop, seen.size)
            )
        elif self._name == "mask":
            image = disturbances.masked(image, chance)
        else:
            image = disturbances.noisy(image, NOISES[self._name], chance)
        return replace(seen, screenshot=as_png(image))


def _in_view(point: Point, crop: Box, size: Size) -> Point | None:
    left, top, right, bottom = disturbances.in_pixels(crop, size)
    x, y = (point[0] - left) / (right - left), (point[1] - top) / (bottom - top)
    return (int(x * size[0]), int(y * size[1])) if 0 <= x < 1 and 0 <= y < 1 else None


def _mapped_back(given: Action, crop: Box, size: Size) -> Action:
    try:
        action = action_rules.checked(given, size)
    except ActionError:  # the loop refuses it, in the agent's own numbers
        return given
    left, top, right, bottom = disturbances.in_pixels(crop, size)

    def back(x: int, y: int) -> Point:
        return int(left + x * (right - left) / size[0]), int(top + y * (bottom - top) / size[1])

    if isinstance(action, Drag):
        return structs.replace(action, path=tuple(back(*each) for each in action.path))
    if isinstance(action, Zoom):
        return Zoom(*back(action.left, action.top), *back(action.right, action.bottom))
    if isinstance(action, Click | Move | Scroll) and action.x is not None and action.y is not None:
        x, y = back(action.x, action.y)
        return structs.replace(action, x=x, y=y)
    return given
