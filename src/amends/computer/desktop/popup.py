"""A window that shows one picture above the applications, and never takes the keyboard."""

import struct

from PIL.Image import Image

from amends.computer.desktop.display import first_root
from amends.computer.desktop.session import X_SOCKET
from amends.computer.desktop.wire import Wire
from amends.core.errors import ComputerError
from amends.sandbox.sandbox import Sandbox

_CREATE_WINDOW, _DESTROY_WINDOW, _MAP_WINDOW = 1, 4, 8
_GET_INPUT_FOCUS = 43
_CREATE_PIXMAP, _CREATE_GC, _PUT_IMAGE = 53, 55, 72
_BACKGROUND_PIXMAP, _OVERRIDE_REDIRECT, _EVENT_MASK = 0x1, 0x200, 0x800
_PRESSES_AND_RELEASES = 0x4 | 0x8
_LEFT_PRESS = bytes([4, 1])  # how its event begins
_DEPTH, _Z_PIXMAP, _INPUT_OUTPUT = 24, 2, 1
_ROWS = 16  # in one request, which holds less than 256 kB


class Popup:
    """It is a client of its own, so the X server decides which clicks reach it."""

    def __init__(self, sandbox: Sandbox, picture: Image, corner: tuple[int, int]) -> None:
        try:
            self._wire = Wire(sandbox.connect(X_SOCKET))
        except OSError as error:
            raise ComputerError("The X server has gone.") from error
        try:
            self._window = self._mapped(picture, corner)
        except BaseException:
            self._wire.close()
            raise

    def presses(self) -> list[tuple[int, int]]:
        """Of the left button since the last call, from the window's own corner."""
        try:
            self._wire.ask(_GET_INPUT_FOCUS)
        except ComputerError:  # it was killed, as any window can be
            return []
        events = [each for each in self._wire.events if each.startswith(_LEFT_PRESS)]
        self._wire.events.clear()
        return [struct.unpack_from("<hh", each, 24) for each in events]

    def remove(self) -> None:
        """It is off the screen when this returns."""
        self._wire.send(_DESTROY_WINDOW, 0, struct.pack("<I", self._window))
        self.presses()
        self.close()

    def close(self) -> None:
        self._wire.close()

    def _mapped(self, picture: Image, corner: tuple[int, int]) -> int:
        send, greeting = self._wire.send, self._wire.greet()
        root, first = first_root(greeting), int.from_bytes(greeting[4:8], "little")
        window, pixmap, context = first + 1, first + 2, first + 3
        width, height = picture.size
        send(_CREATE_PIXMAP, _DEPTH, struct.pack("<IIHH", pixmap, root, width, height))
        send(_CREATE_GC, 0, struct.pack("<III", context, pixmap, 0))
        for top in range(0, height, _ROWS):
            strip = picture.crop((0, top, width, min(top + _ROWS, height)))
            head = struct.pack("<IIHHhhxBxx", pixmap, context, *strip.size, 0, top, _DEPTH)
            send(_PUT_IMAGE, _Z_PIXMAP, head + strip.tobytes("raw", "BGRX"))
        shape = struct.pack("<IIhhHHxxH4x", window, root, *corner, width, height, _INPUT_OUTPUT)
        given = _BACKGROUND_PIXMAP | _OVERRIDE_REDIRECT | _EVENT_MASK
        send(_CREATE_WINDOW, 0, shape + struct.pack("<4I", given, pixmap, 1, _PRESSES_AND_RELEASES))
        send(_MAP_WINDOW, 0, struct.pack("<I", window))
        self._wire.ask(_GET_INPUT_FOCUS)
        return window
