"""Clicks, drags and the wheel, as pointer events."""

import itertools
import math
import time
from collections.abc import Callable

from amends.computer.desktop.display import Display
from amends.core.actions import Button, Click, Drag, Scroll

Point = tuple[int, int]

# The longest that anything here takes two presses for a double click: Chromium's fixed 500 ms.
DOUBLE_CLICK_SECONDS = 0.55
DOUBLE_CLICK_PIXELS = 10

_BUTTONS = {"left": 1, "middle": 2, "right": 3, "back": 8, "forward": 9}
_WHEEL = {"up": 4, "down": 5, "left": 6, "right": 7}
_STEPS_IN_A_DRAG = 8


class Mouse:
    """`catch_up` returns once the applications have handled what was sent."""

    def __init__(self, display: Display, catch_up: Callable[[], None]) -> None:
        self._display = display
        self._catch_up = catch_up
        self._last_press: tuple[Point, float] = ((0, 0), -math.inf)

    def move(self, x: int | None, y: int | None) -> None:
        if x is not None and y is not None and (x, y) != self._display.pointer():
            self._display.move(x, y)
            self._catch_up()  # menus and pages act on what they last saw under the pointer

    def click(self, click: Click) -> None:
        self.move(click.x, click.y)
        self._outwait_double_click(anywhere=click.count > 1)
        for _ in range(click.count):
            self._display.button(_BUTTONS[click.button], True)
            if click.seconds:
                self._display.sync()
                time.sleep(click.seconds)
            self._display.button(_BUTTONS[click.button], False)
        self._note_press()

    def drag(self, drag: Drag) -> None:
        path = drag.path if len(drag.path) > 1 else (self._display.pointer(), *drag.path)
        self.move(*path[0])
        self.down(drag.button)
        self._catch_up()
        # A drop is agreed between two windows, over several motions.
        steps = math.ceil(_STEPS_IN_A_DRAG / (len(path) - 1))
        for (x, y), (to_x, to_y) in itertools.pairwise(path):
            for step in range(1, steps + 1):
                self.move(x + (to_x - x) * step // steps, y + (to_y - y) * step // steps)
        self.up(drag.button)

    def scroll(self, scroll: Scroll) -> None:
        self.move(scroll.x, scroll.y)
        for _ in range(scroll.amount):
            self._display.button(_WHEEL[scroll.direction], True)
            self._display.button(_WHEEL[scroll.direction], False)

    def down(self, button: Button) -> None:
        self._outwait_double_click()
        self._display.button(_BUTTONS[button], True)
        self._note_press()

    def up(self, button: Button) -> None:
        self._display.button(_BUTTONS[button], False)

    def _note_press(self) -> None:
        self._last_press = (self._display.pointer(), time.monotonic())

    def _outwait_double_click(self, *, anywhere: bool = False) -> None:
        """Two actions are two clicks, however quickly a replay sends them.

        The editor loses a double click that soon follows a click anywhere.
        """
        (x, y), moment = self._last_press
        now_x, now_y = self._display.pointer()
        if anywhere or max(abs(now_x - x), abs(now_y - y)) <= DOUBLE_CLICK_PIXELS:
            time.sleep(max(0, moment + DOUBLE_CLICK_SECONDS - time.monotonic()))
