"""A machine that runs OSWorld's server. Amends neither starts nor ends it."""

import struct
import time
from contextlib import suppress
from dataclasses import replace

import msgspec

from amends.computer import screens
from amends.computer.remote import applications, commands, programs
from amends.computer.remote.events import Event, events_of, requests
from amends.computer.remote.server import Server
from amends.core.actions import OnScreen, Open, Shell, Zoom
from amends.core.computers import Limits, Observation
from amends.core.errors import ComputerError

_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_POLL = 0.05
_CARET_WIDTH = 3


class _Focus(msgspec.Struct):
    pointer: tuple[int, int]
    window_class: str


class RemoteMachine:
    """An action is over when the screen has been still for `quiet` seconds, or after `cap`."""

    def __init__(
        self, address: str, limits: Limits, *, quiet: float = 0.5, cap: float = 5.0
    ) -> None:
        self._server = Server(address)
        self._limits = limits
        self._quiet, self._cap = quiet, cap
        self._size: tuple[int, int] | None = None
        self._held: set[Event] = set()
        self._maybe_down: set[Event] = set()  # those of a request that was cut short
        self._has_played = False

    @property
    def size(self) -> tuple[int, int] | None:
        return self._size

    def start(self) -> None:
        self.observe()

    def observe(self) -> Observation:
        return self._observed(self._screenshot())

    def observe_bare(self) -> Observation:
        return self.observe()

    def perform(self, action: OnScreen | Shell) -> Observation:
        if isinstance(action, Zoom):
            png = self._screenshot()
            return replace(self._observed(png), screenshot=screens.zoomed(png, action, _size(png)))
        if isinstance(action, Shell):
            output, code = commands.run(self._server, action, self._limits)
            return replace(self._settled(), output=output, exit_code=code)
        if isinstance(action, Open):
            applications.launch(self._server, action)
        else:
            for events in requests(events_of(action, self._held)):
                self._play(events)
        return self._settled()

    def stop(self) -> None:
        """Release what is held, and give back the keys that typing borrowed."""
        if self._has_played:
            with suppress(ComputerError):  # a machine that has gone holds nothing
                self._play([*((*each, False) for each in self._held), ("unbind",)])
            self._held, self._maybe_down, self._has_played = set(), set(), False

    def _play(self, events: list[Event]) -> None:
        events = [*((*each, False) for each in self._maybe_down), *events]
        is_down = {each[:2]: each[2] for each in events if each[0] in ("key", "button")}
        self._held -= is_down.keys()
        self._maybe_down, self._has_played = set(is_down), True
        programs.run(self._server, "player", {"events": events}, _Focus)
        self._held |= {each for each in is_down if is_down[each]}
        self._maybe_down = set()

    def _settled(self) -> Observation:
        start, still = time.monotonic(), self._screenshot()
        since = time.monotonic()
        while True:
            time.sleep(_POLL)
            now, png = time.monotonic(), self._screenshot()
            box = screens.difference(still, png)
            if box and box[2] - box[0] > _CARET_WIDTH:  # a blinking caret is no change
                still, since = png, time.monotonic()
            elif now - since >= self._quiet:
                return self._observed(png)
            if now - start > self._cap:
                return replace(self._observed(png), settled=False)

    def _screenshot(self) -> bytes:
        png = self._server.screenshot()
        if not png.startswith(_PNG) or b"IEND" not in png[24:][-12:]:
            raise self._server.failure("sent a screenshot that is not a whole PNG")
        width, height = _size(png)
        if not 0 < width * height <= screens.MOST_PIXELS:
            raise self._server.failure(f"sent a screenshot of {width:,} by {height:,} pixels")
        return png

    def _observed(self, png: bytes) -> Observation:
        focus = programs.run(self._server, "player", {"events": []}, _Focus)
        self._size = _size(png)  # an agent can change it
        application = applications.named(focus.window_class)
        return Observation(
            screenshot=png, size=self._size, pointer=focus.pointer, application=application
        )


def _size(png: bytes) -> tuple[int, int]:
    width, height = struct.unpack_from(">II", png, len(_PNG))
    return width, height
