"""The patterns of pkill and pgrep, matched with no backtracking."""

import re

_ATOM = re.compile(r"\\[^\w<>]|\[[\w./ ]+\]|[^\\\[\](){}*+?^$]")


def matches(pattern: str, text: str, whole: bool = False) -> bool | None:
    """None if the pattern has more than characters, `.`, `.*`, `[abc]`, `^`, `$` and `|`."""
    if len(pattern) > 500 or "(" in pattern:
        return None
    answers = [_matches_branch(branch, text, whole) for branch in pattern.split("|")]
    return True if True in answers else None if None in answers else False


def _matches_branch(branch: str, text: str, whole: bool) -> bool | None:
    pieces = branch.removeprefix("^").removesuffix("$").split(".*")
    position = 0
    for index, piece in enumerate(pieces):
        atoms = _ATOM.findall(piece)
        if "".join(atoms) != piece:
            return None
        # With no repetition in a piece, its first match is always the best one.
        start = r"\A" * (index == 0 and (whole or branch.startswith("^")))
        end = r"\Z" * (index == len(pieces) - 1 and (whole or branch.endswith("$")))
        found = re.compile(start + piece + end, re.S).search(text, position)
        if not found:
            return False
        position = found.end()
    return True
