"""Undo and recovery for computer-use agents. What is not exported here is private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from amends import actions
    from amends.agents.backtracking.detecting import Attempt
    from amends.agents.backtracking.wrapper import Backtracking
    from amends.agents.episodes import Budget, Episode
    from amends.agents.loading import load_agent
    from amends.agents.loop import run_agent
    from amends.core.agents import Agent, Result, Situation, Turn
    from amends.core.computers import Computer, Limits, Observation, Usage
    from amends.core.errors import (
        ActionError,
        AmendsError,
        ComputerError,
        ConflictError,
        UsageError,
    )
    from amends.core.records import Harm, Outcome, Plan, Step
    from amends.core.terms import Change, Conflict
    from amends.workspace.computers.opening import open_computer
    from amends.workspace.workspace import Workspace

__all__ = [
    "ActionError",
    "Agent",
    "AmendsError",
    "Attempt",
    "Backtracking",
    "Budget",
    "Change",
    "Computer",
    "ComputerError",
    "Conflict",
    "ConflictError",
    "Episode",
    "Harm",
    "Limits",
    "Observation",
    "Outcome",
    "Plan",
    "Result",
    "Situation",
    "Step",
    "Turn",
    "Usage",
    "UsageError",
    "Workspace",
    "actions",
    "load_agent",
    "open_computer",
    "run_agent",
]
_HOMES = {
    "agents.backtracking.detecting": "Attempt",
    "agents.backtracking.wrapper": "Backtracking",
    "agents.episodes": "Budget Episode",
    "agents.loading": "load_agent",
    "agents.loop": "run_agent",
    "core.agents": "Agent Result Situation Turn",
    "core.computers": "Computer Limits Observation Usage",
    "core.errors": "ActionError AmendsError ComputerError ConflictError UsageError",
    "core.records": "Harm Outcome Plan Step",
    "core.terms": "Change Conflict",
    "workspace.computers.opening": "open_computer",
    "workspace.workspace": "Workspace",
}


def __getattr__(name: str) -> object:
    if name == "actions":
        return import_module("amends.actions")
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"amends.{home}"), name)
    raise AttributeError(f"module 'amends' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
