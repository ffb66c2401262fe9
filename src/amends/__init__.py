"""Undo and recovery for computer-use agents. What is not exported here is private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from amends.core.errors import AmendsError, ConflictError, UsageError
    from amends.core.records import Change, Conflict, Harm, Outcome, Plan, Step
    from amends.workspace.workspace import Workspace

__all__ = [
    "AmendsError",
    "Change",
    "Conflict",
    "ConflictError",
    "Harm",
    "Outcome",
    "Plan",
    "Step",
    "UsageError",
    "Workspace",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'amends' has no attribute {name!r}")
    if name == "Workspace":
        return import_module("amends.workspace.workspace").Workspace
    module = "amends.core.errors" if name.endswith("Error") else "amends.core.records"
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__
