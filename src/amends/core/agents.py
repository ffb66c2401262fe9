"""An agent, what it is shown, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from amends.core.actions import Action
from amends.core.computers import Observation, Usage


@dataclass(frozen=True, kw_only=True)
class Result:
    """What became of one action. With `error`, it was not done, and there is no observation."""

    action: Action
    observation: Observation | None = None  # for `Ask`, its output is the user's answer
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class Situation:
    goal: str
    observation: Observation  # the whole screen, as it is now
    results: tuple[Result, ...] = ()  # one for each action of the last turn, in order
    error: str = ""  # the last turn's own `error`
    notice: str = ""  # from Amends: where the agent is, at first, and later harm and its repair
    seconds_left: float = float("inf")
    target: bytes | None = field(default=None, repr=False)  # a screen to return to, as a PNG
    taken_back: int = 0  # how many of the agent's last actions are undone, and may be done anew


@dataclass(frozen=True, kw_only=True)
class Turn:
    """Actions run in order, and stop at the first that fails."""

    actions: tuple[Action, ...] = ()
    thought: str = ""
    usage: Usage | None = None
    error: str = ""  # why the reply could not be read; no action of such a turn is done
    cautions: tuple[str, ...] = ()  # the user must approve these, or the agent is not called again


# Text is read as JSON, pyautogui source or OS-SPEAR's form.
Reply = Turn | Action | Sequence[Action] | str


class Agent(Protocol):
    """One for each goal: it may remember its earlier turns."""

    def act(self, situation: Situation) -> Reply: ...
