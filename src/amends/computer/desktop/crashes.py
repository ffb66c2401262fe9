"""Telling a part of the desktop that failed from an application that the agent closed."""

import signal

from amends.computer.desktop import applications
from amends.computer.desktop.display import Display
from amends.core.errors import ComputerError, KilledError
from amends.sandbox.sandbox import Ended, Sandbox

WAY_OUT = "\nRestore a step, or start another computer."

_KILLED = (0, -signal.SIGKILL, -signal.SIGTERM)  # 0 is how they obey a signal
_CRASHES = (
    *(signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL),
    *(signal.SIGFPE, signal.SIGTRAP, signal.SIGSYS),
)


class CrashWatch:
    def __init__(self, sandbox: Sandbox) -> None:
        self.vital: dict[int, str] = {}  # the title of each process that may not end at all
        self.watched: dict[int, str] = {}  # and of each that may not crash
        self._sandbox = sandbox
        self._failure = ""
        self._kind = ComputerError

    def note_windows(self, display: Display) -> None:
        """Windows lead to the applications that the panel, a shell or a double click started."""
        for window in display.windows():
            if application := applications.owner(window.kind):
                self.watched[window.pid] = application.title

    def check(self) -> list[Ended]:
        """Raise if a part has failed, now or before. Otherwise, what ended since the last call."""
        ended = self._sandbox.ended()
        # When the X server goes it takes the rest along, so it is the one to name.
        for pid, title in self.vital.items():
            for each in ended:
                if each.pid == pid and not self._failure:
                    self._failure = f"{title} has ended ({_cause(each.status)})."
                    self._kind = KilledError if each.status in _KILLED else ComputerError
        for each in ended:
            self._failure = self._failure or self._crash(each)
        if self._failure:
            raise self._kind(self._failure + WAY_OUT)
        return ended

    def _crash(self, ended: Ended) -> str:
        title = self.watched.pop(ended.pid, None)
        # Not Chromium by its name: its helpers share that, and may die badly when it is closed.
        if (named := applications.owner(ended.name)) and named is not applications.BROWSER:
            title = named.title
        if title and -ended.status in _CRASHES:
            return f"{title} crashed ({_cause(ended.status)})."
        return ""


def _cause(status: int) -> str:
    if status >= 0:
        return f"status {status}"
    return signal.Signals(-status).name if -status in _CRASHES else f"signal {-status}"
