"""The desktop's processes: starting them in order, and opening windows."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TypeVar

from amends.computer.desktop import applications
from amends.computer.desktop.applications import FILES, PRIVATE, ROOT, WITH_TRASH, Application
from amends.computer.desktop.crashes import WAY_OUT, CrashWatch
from amends.computer.desktop.display import Display, Window
from amends.computer.desktop.framebuffer import Framebuffer
from amends.computer.desktop.furnishing import furnish
from amends.computer.desktop.wire import Wire
from amends.core.errors import ComputerError
from amends.sandbox.sandbox import Sandbox

T = TypeVar("T")

X_SOCKET = "/tmp/.X11-unix/X0"

_VARIABLES = {
    "DISPLAY": ":0",
    "DBUS_SESSION_BUS_ADDRESS": f"unix:path={ROOT}/bus/socket",
    "XDG_RUNTIME_DIR": f"{ROOT}/runtime",
    "XCURSOR_THEME": "core",  # a theme's busy pointer is animated
}
_BACKGROUND = 0x4A6785
_PATIENCE = 60  # seconds, for anything to start


class Session:
    """It is up, with the file manager's window mapped, when the constructor returns."""

    def __init__(
        self, sandbox: Sandbox, size: tuple[int, int], variables: Mapping[str, str]
    ) -> None:
        self._sandbox = sandbox
        self.variables = {**variables, **_VARIABLES}
        self.crashes = CrashWatch(sandbox)
        furnish(sandbox)
        with ExitStack() as stack:
            self._start_servers(size)
            wire = Wire(self._connect(X_SOCKET, "The X server"))
            stack.callback(wire.close)
            self.display = Display(wire)
            self.screen = Framebuffer(sandbox.open(f"{ROOT}/Xvfb_screen0"), size)
            stack.callback(self.screen.close)
            self._start_clients()
            self.close = stack.pop_all().close

    def open(self, application: Application, argv: Sequence[str]) -> None:
        """Return when it has a new window."""
        before = self._windows_of(application)
        pid = self._spawn(argv)
        self.crashes.watched[pid] = application.title
        self._await(lambda: self._windows_of(application) - before, application.title, pid)

    def focused(self) -> str:
        """The name of the application with the keyboard."""
        window = self.display.active_window()
        application = applications.owner(window.kind) if window else None
        return application.name if application else ""

    def _start_servers(self, size: tuple[int, int]) -> None:
        server = [
            *("Xvfb", ":0", "-screen", "0", f"{size[0]}x{size[1]}x24", "-dpi", "96"),
            *("-fbdir", ROOT, "-nolisten", "tcp", "-noreset", "-s", "0", "-extension", "GLX"),
        ]
        self.crashes.vital[self._spawn(server)] = "The X server (Xvfb)"
        bus = ["dbus-daemon", f"--config-file={ROOT}/bus/session.conf", "--nofork"]
        self.crashes.watched[self._spawn(bus, WITH_TRASH)] = "The session bus (dbus-daemon)"

    def _start_clients(self) -> None:
        self.display.paint_background(_BACKGROUND)
        self.crashes.vital[self._spawn(["openbox"], PRIVATE)] = "The window manager (openbox)"
        self._await(self.display.is_managed, "The window manager")
        panel = self._spawn(["tint2"], PRIVATE)
        self.crashes.watched[panel] = "The panel (tint2)"
        self._await(self.display.has_panel, "The panel", panel)
        self._connect(f"{ROOT}/bus/socket", "The session bus").close()
        self.open(FILES, [FILES.program])

    def _spawn(self, argv: Sequence[str], variables: Mapping[str, str] | None = None) -> int:
        return self._sandbox.spawn(argv, environment={**self.variables, **(variables or {})})

    def _connect(self, path: str, title: str) -> socket.socket:
        def connection() -> socket.socket | None:
            try:
                return self._sandbox.connect(path)
            except OSError:
                return None

        return self._await(connection, title)

    def _await(self, look: Callable[[], T | None], title: str, pid: int = 0) -> T:
        deadline = time.monotonic() + _PATIENCE
        while not (found := look()):
            # Status 0 is no failure: the process has passed its request to one that was running.
            if status := sum(each.status for each in self.crashes.check() if each.pid == pid):
                raise ComputerError(f"{title} could not start (status {status}).{WAY_OUT}")
            if time.monotonic() > deadline:
                raise ComputerError(f"{title} did not start within {_PATIENCE} seconds.{WAY_OUT}")
            time.sleep(0.005)
        return found

    def _windows_of(self, application: Application) -> set[Window]:
        windows = self.display.windows()
        return {each for each in windows if applications.owner(each.kind) is application}
