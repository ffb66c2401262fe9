"""A machine with a screen."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from amends.computer import screens
from amends.computer.desktop import applications, locales, patience, targets
from amends.computer.desktop.controls import Controls
from amends.computer.desktop.session import Session
from amends.computer.settling import settle
from amends.computer.shell import ShellMachine
from amends.core.actions import OnScreen, Open, Shell, Zoom
from amends.core.computers import Limits, Observation
from amends.core.errors import ComputerError, UsageError
from amends.core.extras import from_extra
from amends.sandbox import needs, readiness
from amends.sandbox.layout import Layout
from amends.sandbox.sandbox import Sandbox

SMALLEST, LARGEST = (640, 480), (3840, 3840)

_CAP = 10.0
_CAP_WHEN_BUSY = 2.0  # or an endless animation would cost the whole cap at every step
_OPENING_CAP = 30.0


class DesktopMachine:
    """With `fixed_wait` it sleeps that long after each action, and does not settle."""

    def __init__(
        self,
        layout: Layout,
        limits: Limits,
        services: Sequence[str] = (),
        *,
        size: tuple[int, int] = (1280, 800),
        locale: str = locales.PLAIN,
        fixed_wait: float | None = None,
    ) -> None:
        if not all(low <= n <= high for low, n, high in zip(SMALLEST, size, LARGEST, strict=True)):
            raise UsageError(
                f"A screen cannot be {size[0]} by {size[1]} pixels.\n"
                f"Choose from {SMALLEST[0]}x{SMALLEST[1]} to {LARGEST[0]}x{LARGEST[1]}."
            )
        self.size = size
        self._layout = layout
        self._locale = locales.checked(locale)
        self.fixed_wait = fixed_wait
        self._shell = ShellMachine(layout, limits, services)
        self._running: tuple[Session, Controls] | None = None
        self._settled = True  # the latest action
        self._encoded = (b"", b"")  # the latest frame, and its PNG

    @property
    def sandbox(self) -> Sandbox:
        return self._shell.sandbox

    def start(self) -> None:
        readiness.require(needs.DESKTOP)
        with from_extra("bench", "A desktop"):
            import PIL  # noqa: F401
        try:
            self._shell.start()
            self._settled = True
            path = f"{applications.ROOT}/bin:{self._layout.variables['PATH']}"
            variables = {"PATH": path, **locales.provide(self.sandbox, self._locale)}
            session = Session(self.sandbox, self.size, variables)
            self._running = session, Controls(session.display, self.sandbox)
            settle(self.sandbox, session.screen.frame, quiet=patience.USUAL, cap=_OPENING_CAP)
            self.observe()
        except BaseException:
            self.stop()
            raise

    def observe(self) -> Observation:
        with self._checked() as (session, _):
            return self._look(session)

    def observe_bare(self) -> Observation:
        with self._checked() as (session, _):
            # It clips a selection's edge until it next draws its whole window.
            if session.focused() == applications.FILES.name:
                session.display.repaint_active()
                settle(self.sandbox, session.screen.frame, quiet=patience.USUAL, cap=_CAP_WHEN_BUSY)
            with session.display.without_pointer():
                return self._look(session)

    def perform(self, action: OnScreen | Shell) -> Observation:
        if isinstance(action, Zoom):
            seen = self.observe()
            return replace(seen, screenshot=screens.zoomed(self._encoded[1], action, self.size))
        result = Observation()
        with self._checked() as (session, controls):
            if isinstance(action, Shell):
                result = self._shell.perform(action, session.variables)
            elif isinstance(action, Open):
                self._open(action, session)
            else:
                controls.perform(action)
            self._settled = settled = self._settle(action, session)
            seen = self._look(session)
        return replace(seen, output=result.output, exit_code=result.exit_code, settled=settled)

    def stop(self) -> None:
        running, self._running = self._running, None
        try:
            if running:
                running[0].close()
        finally:
            self._shell.stop()

    @contextmanager
    def _checked(self) -> Iterator[tuple[Session, Controls]]:
        if not self._running:
            raise ComputerError("The computer is not running.\nRestore a step, or start another.")
        session = self._running[0]
        session.crashes.check()
        try:
            yield self._running
        except ComputerError:
            session.crashes.check()  # which can name what died
            raise
        session.crashes.check()

    def _open(self, action: Open, session: Session) -> None:
        application = applications.named(action.application)
        if application is applications.BROWSER:
            readiness.require(needs.BROWSER)
        argv = targets.command(application, action.target, self._layout.folder, self.sandbox)
        session.open(application, argv)

    def _settle(self, action: OnScreen | Shell, session: Session) -> bool:
        if self.fixed_wait is not None:
            time.sleep(self.fixed_wait)
            return True
        frame, cap = session.screen.frame, _CAP if self._settled else _CAP_WHEN_BUSY
        if isinstance(action, Open) and self._settled:
            cap = _OPENING_CAP
        quiet = patience.quiet_after(action, session.focused())
        encode = partial(self._screenshot, session)  # so that it costs no time afterwards
        if not settle(self.sandbox, frame, quiet=quiet, cap=cap, meanwhile=encode):
            return False
        further = patience.further_quiet(frame(), self.size, session.focused())
        return not further or settle(self.sandbox, frame, quiet=further, cap=_CAP)

    def _screenshot(self, session: Session) -> bytes:
        if (frame := session.screen.frame()) != self._encoded[0]:
            self._encoded = frame, screens.from_frame(frame, self.size)
        return self._encoded[1]

    def _look(self, session: Session) -> Observation:
        # A tooltip comes and goes by the clock, so no screenshot has one.
        if session.display.hide_tooltips():
            settle(self.sandbox, session.screen.frame, quiet=patience.USUAL, cap=_CAP)
        session.crashes.note_windows(session.display)
        return Observation(
            screenshot=self._screenshot(session),
            size=self.size,
            pointer=session.display.pointer(),
            application=session.focused(),
        )
