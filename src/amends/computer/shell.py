"""A machine with no screen."""

from collections.abc import Mapping, Sequence

from amends.computer.settling import settle
from amends.core.actions import OnScreen, Shell
from amends.core.computers import Limits, Observation
from amends.core.errors import ComputerError
from amends.sandbox.layout import Layout
from amends.sandbox.sandbox import Sandbox

_QUIET = 0.01
_CAP = 2.0


class ShellMachine:
    """`services` are bash lines that run for as long as it does, and that no action waits for."""

    size = None

    def __init__(self, layout: Layout, limits: Limits, services: Sequence[str] = ()) -> None:
        self._layout = layout
        self._limits = limits
        self._services = services
        self._sandbox: Sandbox | None = None

    @property
    def sandbox(self) -> Sandbox:
        if self._sandbox is None:
            raise ComputerError("The computer is not running.\nRestore a step, or start another.")
        return self._sandbox

    def start(self) -> None:
        self._sandbox = sandbox = Sandbox(self._layout, self._limits)
        if self._services:
            pids = [sandbox.spawn(["bash", "-c", line]) for line in self._services]
            settle(sandbox, quiet=5 * _QUIET, cap=_CAP)  # until they wait for work
            sandbox.ignore(pids)

    def observe(self) -> Observation:
        self.sandbox.ended()  # a dead one is an error
        return Observation()

    def observe_bare(self) -> Observation:
        return self.observe()

    def perform(
        self, action: OnScreen | Shell, environment: Mapping[str, str] | None = None
    ) -> Observation:
        assert isinstance(action, Shell)
        output, code = self.sandbox.run(
            ["bash", "-c", action.command],
            seconds=action.seconds,
            input=action.input.encode(),
            environment=environment,
        )
        settled = settle(self.sandbox, quiet=_QUIET, cap=_CAP)
        return Observation(output=output, exit_code=code, settled=settled)

    def stop(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.close()
