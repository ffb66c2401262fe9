"""What the three kinds of computer differ in. Recording is the same for all."""

from typing import Protocol

from amends.core.actions import OnScreen, Shell
from amends.core.computers import Observation


class Machine(Protocol):
    """It is given only actions that `action_rules.checked` has returned."""

    @property
    def size(self) -> tuple[int, int] | None:
        """The screen's, once it has started."""

    def start(self) -> None:
        """Return when it is ready for a first action. It may follow `stop`."""

    def observe(self) -> Observation: ...

    def observe_bare(self) -> Observation:
        """For comparing screens: as far as it can be, without the pointer and traces of drawing."""

    def perform(self, action: OnScreen | Shell) -> Observation:
        """Do it, settle, and observe."""

    def stop(self) -> None:
        """End every process, and keep the files. A second call does nothing."""
