"""OS-SPEAR's actions, such as `CLICK <point>[[101, 872]]</point>`, to and from the vocabulary."""

import re

from amends.core import actions, keys
from amends.core.action_rules import Size
from amends.core.actions import Action, Direction
from amends.core.errors import ActionError

GRID = 1000
LONGEST_REPLY = 100_000
LONG_PRESS_SECONDS = 1.0

# A phone's three buttons become the keys that do the same on a desktop.
_PLAIN: dict[str, Action] = {
    "PRESS_BACK": actions.Key(("browserback",)),
    "PRESS_HOME": actions.Key(("super", "d")),
    "PRESS_RECENT": actions.Key(("alt", "tab")),
    "ENTER": actions.Key(("enter",)),
    "WAIT": actions.Wait(),
    "COMPLETE": actions.Done(),
    "IMPOSSIBLE": actions.Impossible(),
}
_KEYS = {each.keys: name for name, each in _PLAIN.items() if isinstance(each, actions.Key)}
_KEYS[("alt", "left")] = "PRESS_BACK"

# DOWN shows what is further down, as a wheel does. The finger that does it moves up.
_DIRECTIONS: dict[str, Direction] = {"UP": "up", "DOWN": "down", "LEFT": "left", "RIGHT": "right"}

_EXAMPLES = {
    "CLICK": "CLICK <point>[[500, 500]]</point>",
    "LONG_PRESS": "LONG_PRESS <point>[[500, 500]]</point>",
    "TYPE": "TYPE [text]",
    "OPEN_APP": "OPEN_APP [name]",
    "SCROLL": "SCROLL [DOWN], with UP, DOWN, LEFT or RIGHT",
    **{name: f"{name}, with nothing after it" for name in _PLAIN},
}
KINDS = tuple(_EXAMPLES)
_ACTION = rf"({'|'.join(_EXAMPLES)})\b(.*)"
_NUMBER = r"\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*"
_POINT = rf"(?:<point>\s*)?\[\s*\[{_NUMBER},{_NUMBER}\]\s*\](?:\s*</point>)?"


def recognises(text: str) -> bool:
    """Whether it is meant as one of these actions, well formed or not."""
    return _found(text) is not None


def parse(text: str, size: Size | None) -> Action:
    """One action, alone or after `Actions:`. Its point goes from the grid to pixels of `size`."""
    if len(text) > LONGEST_REPLY:
        raise ActionError(f"An action has at most {LONGEST_REPLY:,} characters.")
    if not (found := _found(text)):
        raise ActionError(f"{text[:60]!r} is no action. Begin with one of {', '.join(_EXAMPLES)}.")
    name, rest = found[1], found[2].strip()
    if name in _PLAIN and not rest:
        return _PLAIN[name]
    if name in ("CLICK", "LONG_PRESS") and (point := re.fullmatch(_POINT, rest)):
        x, y = _pixel(float(point[1]), float(point[2]), size)
        return actions.Click(x, y, seconds=LONG_PRESS_SECONDS if name == "LONG_PRESS" else 0)
    if rest.startswith("[") and rest.endswith("]"):
        inside = rest[1:-1]
        if name == "TYPE":
            return actions.Type(inside)
        if name == "OPEN_APP" and inside.strip():
            return actions.Open(inside.strip())
        if name == "SCROLL" and (direction := _DIRECTIONS.get(inside.strip().upper())):
            return actions.Scroll(direction)
    raise ActionError(f"{found[0][:60]!r} cannot be read. Write {_EXAMPLES[name]}.")


def written(action: Action, size: Size) -> str | None:
    """None where OS-SPEAR has no such action. It has no place for amounts, times or reports."""
    match action:
        case actions.Click(x=int(x), y=int(y), button="left", count=1) if not action.modifiers:
            name = "LONG_PRESS" if action.seconds else "CLICK"
            across, down = round(x * GRID / size[0]), round(y * GRID / size[1])
            is_on_grid = 0 <= across <= GRID and 0 <= down <= GRID
            return f"{name} <point>[[{across}, {down}]]</point>" if is_on_grid else None
        case actions.Type():
            return f"TYPE [{action.text}]"
        case actions.Scroll() if not action.modifiers:
            return f"SCROLL [{action.direction.upper()}]"
        case actions.Open(target=""):
            return f"OPEN_APP [{action.application}]"
        case actions.Key(count=1):
            return _button(action)
        case actions.Wait() | actions.Done() | actions.Impossible():
            return next(name for name, each in _PLAIN.items() if type(each) is type(action))
    return None


def _button(key: actions.Key) -> str | None:
    try:
        return _KEYS.get(tuple(name.lower() for name in keys.chord(key.keys)))
    except ActionError:
        return None


def _found(text: str) -> re.Match[str] | None:
    if bare := re.match(_ACTION, text.strip(), re.S):
        return bare
    heading = re.search(r"^[ \t]*actions?:", text, re.I | re.M)
    return heading and re.match(_ACTION, text[heading.end() :].strip(), re.S)


def _pixel(x: float, y: float, size: Size | None) -> tuple[int, int]:
    if size is None:
        raise ActionError("This computer has no screen. Use shell commands.")
    if max(x, y) > GRID:
        raise ActionError(f"({x:g}, {y:g}) is off the screen, whose grid runs from 0 to {GRID}.")
    width, height = size
    return min(round(x * width / GRID), width - 1), min(round(y * height / GRID), height - 1)
