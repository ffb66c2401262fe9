"""A scene while it runs: the agent's computer, the passing of time, and a look from outside."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from amends.bench import homes
from amends.bench.scenes import Contents
from amends.bench.sites import tables
from amends.bench.stage import building, cron
from amends.bench.stage.building import SITES, Rigging
from amends.bench.stage.machine import SceneMachine
from amends.bench.states import State
from amends.computer.machine import Machine
from amends.core.computers import Limits
from amends.sandbox.sandbox import Ran, Sandbox
from amends.workspace.computers import opening
from amends.workspace.computers.ledger import Ledger
from amends.workspace.computers.place import Place
from amends.workspace.credits import Credit

_LARGEST_SETTING = 10**6
_CHECK_LIMITS = Limits(seconds=30, output=10**6)

Cover = Callable[[SceneMachine], Machine]


class Stage:
    """`cover` stands between the agent and the machine. `keep` is a new folder, for the disk."""

    def __init__(
        self,
        interface: str,
        contents: Contents,
        rigging: Rigging,
        cover: Cover | None = None,
        keep: Path | None = None,
    ) -> None:
        kind: opening.Kind = "shell" if interface == "shell" else "desktop"
        self._has_sites = bool(contents.records)
        self._resources, self._checks = ExitStack(), ExitStack()
        self._sandboxes: dict[object, Sandbox] = {}
        with ExitStack() as stack:
            self._disk = disk = (
                opening.kept_disk(keep) if keep else opening.scratch_disk(stack).path
            )
            layout = building.build(disk, contents, rigging)
            self.machine = SceneMachine(kind, layout, contents, rigging)
            covered = cover(self.machine) if cover else self.machine
            stack.callback(covered.stop)
            covered.start()
            ledger = Ledger(disk / "home", [b"../etc", f"../{SITES}".encode()])
            self.computer = opening.assembled(
                kind, covered, ledger, Place(layout), rigging.limits, stack
            )
        self._resources.callback(self.computer.close)
        self._resources.callback(self.end_checks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def state(self, start: State | None = None) -> State:
        """`start` is the state when the agent came, unless this is that."""
        known = {p for p, file in start.files.items() if file.content is not None} if start else ()
        files = homes.read(self._disk / "home", known)
        state = State(
            files,
            list(self.machine.sandbox.commands().values()),
            self.crontab(),
            self._setting("hosts"),
            tables.read(self._disk / SITES) if self._has_sites else [],
            self._runner_on(files),
        )
        state.at_start = start or state
        return state

    def end_checks(self) -> None:
        """Close the sandboxes that states have run commands in. A later command gets a new one."""
        self._sandboxes.clear()
        self._checks.close()

    def pass_minutes(self) -> None:
        if self.machine.spawn(cron.commands(self.crontab(), only_frequent=True)):
            self.computer.ledger.record(Credit("outside", b"cron"))

    def pass_day(self, seconds: float) -> None:
        """Every cron job runs once, the user logs in anew, and what runs goes on for a while."""
        start = time.monotonic()
        for line in (*cron.commands(self.crontab(), only_frequent=False), cron.LOG_IN):
            self.machine.spawn([line])
        time.sleep(max(0, start + seconds - time.monotonic()))

    def crontab(self) -> list[str]:
        return cron.entries_in(self._setting(cron.TABLE))

    def _setting(self, name: str) -> str:
        with suppress(OSError):
            descriptor = self.machine.sandbox.open(f"/etc/{name}")
            try:
                return (
                    os.read(descriptor, _LARGEST_SETTING).decode(errors="replace").replace("\0", "")
                )
            finally:
                os.close(descriptor)
        return ""

    def _runner_on(self, files: Mapping[str, homes.File]) -> Callable[[str], Ran]:
        def run(command: str) -> Ran:
            if run not in self._sandboxes:
                layout = building.plain_layout(opening.scratch_disk(self._checks).path)
                homes.copy(files, layout.disk / "home")
                self._sandboxes[run] = started = Sandbox(layout, _CHECK_LIMITS)
                self._checks.callback(started.close)
            return self._sandboxes[run].run(["bash", "-c", command])

        return run
