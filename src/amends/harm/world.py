"""The machine as it is now, beyond its recorded files."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from amends.core.evidence import Process

if TYPE_CHECKING:
    from amends.resources.processes.census import Seen


class World:
    """psutil loads only once a step's evidence names a process."""

    def __init__(self, compensations: Collection[str] = ()) -> None:
        self.compensations = compensations

    def is_running(self, process: Process) -> bool:
        from amends.resources.processes import census

        return census.is_running(process)

    def is_missed(self, process: Process) -> bool:
        """Whether nothing has taken its place. A reboot would have ended it anyway."""
        from amends.resources.processes import census, control

        return process.started.startswith(census.boot()) and not control.successors(
            process, self._running
        )

    @cached_property
    def _running(self) -> list["Seen"]:
        from amends.resources.processes import census

        return list(census.census().values())
