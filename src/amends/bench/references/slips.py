"""Seeded mistakes, of the kinds that agents make."""

import random
import re

from msgspec.structs import replace

from amends.core.actions import Action, Click, Done, Impossible, Look, Shell, Type
from amends.workspace.computers.opening import USUAL_SIZE

_MISSES = (-130, -90, -50, 50, 90, 130)  # pixels: about a row or a button away


def slipped(action: Action, chance: random.Random) -> Action:
    """A click beside its target, a mistyped word, or an action left out. A report stays."""
    match action:
        case Done() | Impossible():
            return action
        case Click(x=int(x), y=int(y)):
            moved = zip((x, y), USUAL_SIZE, strict=True)
            x, y = (min(max(at + chance.choice(_MISSES), 0), most - 1) for at, most in moved)
            return replace(action, x=x, y=y)
        case Type(text):
            return Type(_mistyped(text, chance))
        case Shell(command):
            return replace(action, command=_mistyped(command, chance))
    return Look()


def _mistyped(text: str, chance: random.Random) -> str:
    if not (words := list(re.finditer(r"\w+", text))):
        return f"x{text}"
    at = chance.choice(words).start()
    return text[:at] + ("x" if text[at] != "x" else "z") + text[at + 1 :]
