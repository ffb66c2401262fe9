"""Every error says what happened and what to do, and carries its exit code."""

from collections.abc import Sequence

from amends.core.terms import Conflict
from amends.core.wording import printable


class AmendsError(Exception):
    """Amends could not finish. Nothing was lost."""

    exit_code = 4


class UsageError(AmendsError):
    """Bad usage or bad input. Nothing changed."""

    exit_code = 2


class ConflictError(AmendsError):
    """Later work is in the way. Nothing changed."""

    exit_code = 3

    def __init__(self, conflicts: Sequence[Conflict], fix: str = "") -> None:
        self.conflicts = tuple(conflicts)
        lines = [f"  {printable(each.path)}: {each.reason}" for each in self.conflicts[:20]]
        if len(self.conflicts) > len(lines):
            lines.append(f"  and {len(self.conflicts) - len(lines):,} more")
        heading = "Later work is in the way, so nothing was changed."
        super().__init__("\n".join([heading, *lines, fix]).rstrip())


class DamagedStoreError(AmendsError):
    def __init__(self, detail: str) -> None:
        self.detail = detail
        super().__init__(
            f"The history is damaged: {detail}.\n"
            "  amends verify --repair    see what is affected and mend what can be"
        )


class BusyError(AmendsError):
    """Another process has the store's lock, and the caller cannot wait."""


class NoRoomError(AmendsError):
    """The disk is full, or the store has reached its cap or the free-space floor."""


class ActionError(UsageError):
    """An action that cannot be done as it stands. It goes back to the agent."""


class ComputerError(AmendsError):
    """The environment failed, and not the agent: a crashed application, a dead sandbox."""


class KilledError(ComputerError):
    """A part of the computer was ended from inside, and did not crash."""


class ModelError(AmendsError):
    """A model could not be reached, or refused the request."""


class AgentError(ModelError):
    """The user's own agent raised."""
