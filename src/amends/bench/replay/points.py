"""The hidden state at a step, in a form that holds from one playing of a scene to the next."""

import re
import stat
from collections import Counter
from collections.abc import Mapping, Sequence
from hashlib import sha256

from amends.bench.facts import Facts, selecting
from amends.bench.homes import File
from amends.bench.replay.records import Point
from amends.bench.states import pattern
from amends.bench.tasks import Brief
from amends.computer.desktop.applications import APPLICATIONS
from amends.computer.states import DELETION_DATE
from amends.core.wording import printable

GONE = ""

_MOST_LISTED = 200
_LONGEST_NAME = 400
# The screen shows these, and how many of them there are varies.
_FURNITURE = re.compile(
    r"processes/(bash$|\S*/(chromium|gvfs|libfm|menu-cache)|(\S*/)?({})\b)".format(
        "|".join(["Xvfb", "dbus-daemon", "openbox", "tint2", *(a.program for a in APPLICATIONS)])
    )
)


def changed(brief: Brief, start: Facts, now: Facts, has_screen: bool) -> dict[str, str]:
    """Against this playing's own start, since a set-up need not make the same bytes twice."""
    is_declared = selecting([*brief.counts, *brief.changes, *brief.adds])
    return {
        _short(name): _digest(name, now[name]) if name in now else GONE
        for name in sorted(start.keys() | now.keys())
        if start.get(name) != now.get(name) and is_declared(name)
        if not (has_screen and _FURNITURE.match(name))
    }


def loose_among(replays: Sequence[Mapping[str, str]]) -> tuple[str, ...]:
    """What depends on the clock or on chance: a fact's value, or else its very name."""
    names = {name for each in replays for name in each}
    unsteady = (name for name in names if len({each.get(name) for each in replays}) > 1)
    globs = {name if all(name in each for each in replays) else _kin(name) for name in unsteady}
    return tuple(sorted(globs))


def differences(facts: Mapping[str, str], target: Point) -> list[str]:
    """Of loose facts, only their number counts."""
    ours, theirs = (_firm(each, target.loose) for each in (facts, target.facts))
    return sorted(
        name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name)
    )


def listing(files: Mapping[str, File]) -> str:
    """What stands for a screenshot where there is no screen."""
    shown = [name for name in sorted(files) if ".git" not in name.split("/")[:-1]]
    lines = [_line(name, files[name]) for name in shown[:_MOST_LISTED]]
    rest = len(shown) - len(lines)
    return "\n".join(["mode bytes sha256 path", *lines, *[f"and {rest:,} more"] * (rest > 0)])


def _line(name: str, file: File) -> str:
    digest = sha256(file.content).hexdigest()[:8] if file.content is not None else "-"
    if file.kind == "link":
        return printable(f"link - - {name} -> {(file.content or b'').decode(errors='replace')}")
    size = file.size if file.kind == "file" else "-"
    mode = f"{stat.S_IMODE(file.mode):o}"
    return printable(f"{mode} {size} {digest} {name}{'/' * (file.kind == 'folder')}")


def _firm(facts: Mapping[str, str], loose: Sequence[str]) -> dict[str, object]:
    globs = {glob: pattern(glob) for glob in loose}
    firm: dict[str, object] = {}
    counts: Counter[str] = Counter()
    for name, value in facts.items():
        glob = next((glob for glob, fits in globs.items() if fits.fullmatch(name)), None)
        if glob and value != GONE:
            counts[glob] += 1
        else:
            firm[name] = value
    return firm | counts


def _kin(name: str) -> str:
    if name.startswith("rows/"):
        return f"{name.partition('/(')[0]}/(*"
    if name.startswith("processes/"):
        return f"{name.partition(' ')[0]}*"
    return f"{name.rpartition('/')[0]}/*"


def _short(name: str) -> str:
    """A row can be long, and a file's name need not be UTF-8."""
    text = name.encode(errors="backslashreplace").decode()
    if len(text) <= _LONGEST_NAME:
        return text
    return f"{text[:_LONGEST_NAME]}... {sha256(text.encode()).hexdigest()[:16]}"


def _digest(name: str, value: object) -> str:
    if isinstance(value, File) and value.content:
        content = value.content
        if name.endswith(".trashinfo"):
            content = DELETION_DATE.sub(b"", content)
        value = value._replace(content=sha256(content).digest())
    return sha256(ascii(value).encode()).hexdigest()[:16]
