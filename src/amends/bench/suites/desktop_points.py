"""Clicks for reference solutions on a 1280 by 800 desktop, in English. Every index starts at 0.

PCManFM learns of a new selection up to 0.2 s late, if it has had another in the last 0.4 s. Until
then a key, a right click or a double click acts on the old one. A menu of the bar takes two clicks,
which is long enough, and unlike the right button's it does not vary with what is installed.
"""

from collections.abc import Iterable

from amends.core.actions import Click

_COLUMNS = 11

HOME = Click(76, 129)
TRASH = Click(66, 157)
UP = Click(146, 68)
NAME_OK = Click(823, 452)  # where a name is asked for
TERMINAL = Click(225, 779)  # on the panel

# A menu of the bar, and then its item.
CUT = (Click(61, 35), Click(100, 101))
COPY = (Click(61, 35), Click(100, 130))
PASTE = (Click(61, 35), Click(100, 159))
MOVE_TO_TRASH = (Click(61, 35), Click(128, 188))
RENAME = (Click(61, 35), Click(114, 310))
TERMINAL_HERE = (Click(285, 35), Click(400, 64))

EDITOR_SAVE = (Click(19, 34), Click(60, 185))
EDITOR_COPY = (Click(59, 34), Click(90, 134))
EDITOR_PASTE = (Click(59, 34), Click(90, 159))
EDITOR_DELETE_LINE = (Click(59, 34), Click(104, 234))
EDITOR_REPLACE = (Click(110, 34), Click(168, 133))


def icon(index: int, count: int = 1) -> Click:
    """Folders come first, then files, each by name whatever the case."""
    if not 0 <= index < _COLUMNS:
        raise ValueError(f"Icon {index} is past the first row, whose height varies with the names.")
    return Click(236 + 94 * index, 118, count=count)


def icons(indexes: Iterable[int]) -> list[Click]:
    """Select them all, from the left."""
    first, *others = map(icon, sorted(indexes))
    return [first, *(Click(each.x, each.y, modifiers=("ctrl",)) for each in others)]


def restore(index: int) -> list[Click]:
    """In the Trash, on the icon that was clicked last: a second click there waits long enough."""
    x, y = icon(index).x or 0, icon(index).y or 0
    return [Click(x, y, button="right"), Click(x + 64, y + 14)]


def window(index: int) -> Click:
    """The panel's button for a window, in the order of opening. The file manager's is the first."""
    return Click(493 + 204 * index, 779)


def character(line: int, column: int, count: int = 1) -> Click:
    """In the editor, where no line wraps."""
    return Click(7 + 9 * column, 58 + 18 * line, count=count)
