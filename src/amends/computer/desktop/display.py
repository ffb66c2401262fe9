"""The few X11 requests that a desktop needs: input by XTEST, the keymap, and window properties."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from amends.computer.desktop.wire import Refused, Wire
from amends.core.errors import ComputerError

_CHANGE_WINDOW_ATTRIBUTES = 2
_GET_WINDOW_ATTRIBUTES = 3
_UNMAP_WINDOW = 10
_QUERY_TREE = 15
_INTERN_ATOM = 16
_GET_PROPERTY = 20
_QUERY_POINTER = 38
_GET_INPUT_FOCUS = 43
_CLEAR_AREA = 61
_QUERY_EXTENSION = 98
_CHANGE_KEYBOARD_MAPPING = 100
_GET_KEYBOARD_MAPPING = 101
_CHANGE_KEYBOARD_CONTROL = 102
_FAKE_INPUT, _GRAB_CONTROL = 2, 3  # of XTEST
_QUERY_VERSION, _HIDE_CURSOR, _SHOW_CURSOR = 0, 29, 30  # of XFIXES
_KEY_PRESS, _KEY_RELEASE, _BUTTON_PRESS, _BUTTON_RELEASE, _MOTION = range(2, 7)
_AUTO_REPEAT_MODE = 0x80
_BACKGROUND_PIXEL = 2
_LOCK_MASK = 2
_VIEWABLE = 2

_KEYCODES = range(8, 256)
_LONGEST_PROPERTY = 256  # words, and so also the most windows that are looked at
_TOPMOST = 16  # windows, among which a tooltip is sought


class Window(NamedTuple):
    id: int
    kind: str  # the class in WM_CLASS, in lower case
    pid: int  # in the sandbox; 0 if it does not say


class Display:
    """Input is queued, and reaches the server at the next `sync` or question."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._atoms: dict[str, int] = {}
        self._root = first_root(wire.greet())
        present, self._xtest = wire.ask(_QUERY_EXTENSION, 0, _counted("XTEST"))[8:10]
        if not present:
            raise ComputerError("The X server has no XTEST extension.")
        # Go on working while a client has grabbed the server.
        wire.send(self._xtest, _GRAB_CONTROL, b"\1")
        # How often a key repeated would depend on the load.
        wire.send(_CHANGE_KEYBOARD_CONTROL, 0, struct.pack("<II", _AUTO_REPEAT_MODE, 0))

    def sync(self) -> None:
        self._wire.ask(_GET_INPUT_FOCUS)

    def close(self) -> None:
        self._wire.close()

    def paint_background(self, colour: int) -> None:
        change = struct.pack("<III", self._root, _BACKGROUND_PIXEL, colour)
        self._wire.send(_CHANGE_WINDOW_ATTRIBUTES, 0, change)
        self._wire.send(_CLEAR_AREA, 0, struct.pack("<I8x", self._root))

    def repaint_active(self) -> None:
        """Have the application draw all of its window anew."""
        if window := self.active_window():
            self._wire.send(_CLEAR_AREA, 1, struct.pack("<I8x", window.id))
            self.sync()

    @contextmanager
    def without_pointer(self) -> Iterator[None]:
        present, fixes = self._wire.ask(_QUERY_EXTENSION, 0, _counted("XFIXES"))[8:10]
        if not present:
            raise ComputerError("The X server has no XFIXES extension.")
        self._wire.ask(fixes, _QUERY_VERSION, struct.pack("<II", 4, 0))
        self._wire.send(fixes, _HIDE_CURSOR, struct.pack("<I", self._root))
        self.sync()
        yield
        self._wire.send(fixes, _SHOW_CURSOR, struct.pack("<I", self._root))
        self.sync()

    def key(self, keycode: int, down: bool) -> None:
        self._fake(_KEY_PRESS if down else _KEY_RELEASE, keycode)

    def button(self, number: int, down: bool) -> None:
        # Chromium takes two presses in one millisecond for the same press.
        self._fake(_BUTTON_PRESS if down else _BUTTON_RELEASE, number, milliseconds=2 * down)

    def move(self, x: int, y: int) -> None:
        self._fake(_MOTION, 0, x, y)

    def pointer(self) -> tuple[int, int]:
        x, y = struct.unpack_from("<hh", self._query_pointer(), 16)
        return x, y

    def has_caps_lock(self) -> bool:
        return bool(self._query_pointer()[24] & _LOCK_MASK)

    def keymap(self) -> dict[int, tuple[int, int]]:
        """Each keycode's keysym, plain and with shift."""
        reply = self._wire.ask(_GET_KEYBOARD_MAPPING, 0, bytes([_KEYCODES[0], len(_KEYCODES)]))
        width, keysyms = reply[1], _words(reply[32:])
        if width < 2 or len(keysyms) != width * len(_KEYCODES):
            raise ComputerError("The X server sent a keymap that cannot be read.")
        pairs = zip(keysyms[::width], keysyms[1::width], strict=True)
        return dict(zip(_KEYCODES, pairs, strict=True))

    def bind(self, first: int, keysyms: Sequence[int]) -> None:
        """Give each keycode from `first` on one keysym, with shift or without."""
        pairs = b"".join(struct.pack("<II", each, each) for each in keysyms)
        self._wire.send(_CHANGE_KEYBOARD_MAPPING, len(keysyms), bytes([first, 2, 0, 0]) + pairs)

    def is_managed(self) -> bool:
        """Whether a window manager has finished starting."""
        return bool(self._property(self._root, "_NET_WORKAREA"))

    def has_panel(self) -> bool:
        return any(self._property(each, "_NET_WM_STRUT") for each in self._listed("CLIENT_LIST"))

    def windows(self) -> list[Window]:
        return [self._window(each) for each in self._listed("CLIENT_LIST")]

    def active_window(self) -> Window | None:
        active = self._listed("ACTIVE_WINDOW")
        return self._window(active[0]) if active and active[0] else None

    def hide_tooltips(self) -> bool:
        """Whether there were any."""
        children = self._wire.ask(_QUERY_TREE, 0, struct.pack("<I", self._root))[32:]
        tooltips = [each for each in _words(children)[-_TOPMOST:] if self._is_shown_tooltip(each)]
        for window in tooltips:
            self._wire.send(_UNMAP_WINDOW, 0, struct.pack("<I", window))
        self.sync()
        return bool(tooltips)

    def _is_shown_tooltip(self, window: int) -> bool:
        kinds = _words(self._property(window, "_NET_WM_WINDOW_TYPE"))
        if self._atom("_NET_WM_WINDOW_TYPE_TOOLTIP") not in kinds:
            return False
        try:
            return (
                self._wire.ask(_GET_WINDOW_ATTRIBUTES, 0, struct.pack("<I", window))[26]
                == _VIEWABLE
            )
        except Refused:
            return False

    def _atom(self, name: str) -> int:
        if name not in self._atoms:
            self._atoms[name] = _words(self._wire.ask(_INTERN_ATOM, 0, _counted(name)))[2]
        return self._atoms[name]

    def _listed(self, name: str) -> tuple[int, ...]:
        return _words(self._property(self._root, f"_NET_{name}"))

    def _window(self, window: int) -> Window:
        kind = self._property(window, "WM_CLASS").rstrip(b"\0").rpartition(b"\0")[2]
        pid, *_ = _words(self._property(window, "_NET_WM_PID")) or (0,)
        return Window(window, kind.decode("latin-1").lower(), pid)

    def _property(self, window: int, name: str) -> bytes:
        request = struct.pack("<5I", window, self._atom(name), 0, 0, _LONGEST_PROPERTY)
        try:
            reply = self._wire.ask(_GET_PROPERTY, 0, request)
        except Refused:
            return b""
        length = int.from_bytes(reply[16:20], "little") * reply[1] // 8
        return reply[32 : 32 + min(length, 4 * _LONGEST_PROPERTY)]

    def _query_pointer(self) -> bytes:
        return self._wire.ask(_QUERY_POINTER, 0, struct.pack("<I", self._root))

    def _fake(self, event: int, detail: int, x: int = 0, y: int = 0, milliseconds: int = 0) -> None:
        """The server itself waits for `milliseconds` first."""
        request = struct.pack("<BBxxI12xhh8x", event, detail, milliseconds, x, y)
        self._wire.send(self._xtest, _FAKE_INPUT, request)


def first_root(description: bytes) -> int:
    try:
        vendor, formats = struct.unpack_from("<H3xB", description, 16)
        root: int = struct.unpack_from("<I", description, 32 + (vendor + 3 & ~3) + 8 * formats)[0]
    except struct.error as error:
        raise ComputerError("The X server's greeting cannot be read.") from error
    return root


def _counted(name: str) -> bytes:
    return struct.pack("<Hxx", len(name)) + name.encode()


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(data) // 4}I", data)
