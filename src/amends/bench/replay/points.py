"""The hidden state at a step, in a form that holds from one playing of a scene to the next."""

import re
import stat
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256

from msgspec.structs import replace

from amends.bench.facts import Facts, selecting
from amends.bench.homes import File
from amends.bench.replay.records import Point
from amends.bench.states import State, pattern
from amends.bench.tasks import Brief
from amends.computer.desktop.applications import APPLICATIONS
from amends.computer.states import DELETION_DATE
from amends.core.wording import printable

GONE, ANY_VALUE, ANY_NAME = "", "?", "*"  # in place of a digest

_MOST_LISTED = 200
_LONGEST_NAME = 400
# The screen shows these, and how many of them there are varies.
_FURNITURE = re.compile(
    r"processes/(bash$|\S*/(chromium|gvfs|libfm|menu-cache)|(\S*/)?({})\b)".format(
        "|".join(["Xvfb", "dbus-daemon", "openbox", "tint2", *(a.program for a in APPLICATIONS)])
    )
)


def changed(
    brief: Brief, start: Facts, now: Facts, has_screen: bool, masked: Callable[[str], str]
) -> dict[str, str]:
    """Against this playing's own start, since a set-up need not make the same bytes twice."""
    is_declared = selecting([*brief.counts, *brief.changes, *brief.adds])
    return {
        _short(name, masked(name)): _digest(name, now[name]) if name in now else GONE
        for name in sorted(start.keys() | now.keys())
        if start.get(name) != now.get(name) and is_declared(name)
        if not (has_screen and _FURNITURE.match(name))
    }


def with_refs(facts: Facts, state: State) -> Facts:
    """Branches and tags by name, as a commit that is made again has another id."""
    found = dict(facts)
    for path in state.files:
        top, is_inside, name = f"/{path}".partition("/.git/")
        refs = []
        if name == "packed-refs":
            refs = [line.partition(" ")[2] for line in state.lines(path)]
        elif name == "HEAD":
            refs = [f"HEAD {state.text(path).partition('ref: ')[2].strip() or 'detached'}"]
        elif is_inside and state.read(path):
            refs = [name]
        for ref in refs:
            if ref.startswith(("HEAD ", "refs/heads/", "refs/tags/")):
                found[f"commits{top}/({ref})"] = 1
    return found


def steadied(point: Point, replays: Sequence[Mapping[str, str]]) -> Point:
    """With what depends on the clock or on chance marked: a fact's value, or else its very name."""
    names = {name for each in replays for name in each}
    passing = {name for name in names if not all(name in each for each in replays)}
    facts = dict(point.facts)
    for name, value in point.facts.items():
        if name in passing:
            facts[name] = ANY_NAME
        elif any(each[name] != value for each in replays):
            facts[name] = ANY_VALUE
    return replace(point, facts=facts, loose=tuple(sorted({*map(_kin, passing)})))


def seen_once(point: Point, before: Point) -> Point:
    """With no replay to tell what is steady, only which facts changed can be held to."""
    facts = {}
    for name, value in point.facts.items():
        is_passing = before.facts.get(name, ANY_NAME) == ANY_NAME and _glob_of(name, before)
        facts[name] = ANY_NAME if is_passing else value and ANY_VALUE
    return replace(point, facts=facts, loose=before.loose, masks=before.masks)


def differences(facts: Mapping[str, str], target: Point) -> list[str]:
    """Of facts with passing names, only the number of their kin counts."""
    found, surplus = [], Counter[str]()
    for name in facts.keys() | target.facts.keys():
        ours, theirs = facts.get(name), target.facts.get(name)
        if theirs in (None, ANY_NAME) and (glob := _glob_of(name, target)):
            surplus[glob] += (ours is not None) - (theirs is not None)
        elif ours != theirs and not (ours and theirs == ANY_VALUE):
            found.append(name)
    return sorted([*found, *(glob for glob, count in surplus.items() if count)])


def listing(files: Mapping[str, File]) -> list[str]:
    """What stands for a screenshot where there is no screen."""
    shown = [name for name in sorted(files) if ".git" not in name.split("/")[:-1]]
    lines = [_line(name, files[name]) for name in shown[:_MOST_LISTED]]
    rest = len(shown) - len(lines)
    return ["mode bytes sha256 path", *lines, *[f"and {rest:,} more"] * (rest > 0)]


def _line(name: str, file: File) -> str:
    digest = sha256(file.content).hexdigest()[:8] if file.content is not None else "-"
    if file.kind == "link":
        return printable(f"link - - {name} -> {(file.content or b'').decode(errors='replace')}")
    size = file.size if file.kind == "file" else "-"
    mode = f"{stat.S_IMODE(file.mode):o}"
    return printable(f"{mode} {size} {digest} {name}{'/' * (file.kind == 'folder')}")


def _glob_of(name: str, point: Point) -> str | None:
    return next((glob for glob in point.loose if pattern(glob).fullmatch(name)), None)


def _kin(name: str) -> str:
    if name.startswith("rows/"):
        return f"{name.partition('/(')[0]}/(*"
    if name.startswith("processes/"):
        return f"{name.partition(' ')[0]}*"
    return f"{name.rpartition('/')[0]}/*"


def _short(name: str, shown: str) -> str:
    """A row can be long, or hold a secret."""
    if shown == name and len(name) <= _LONGEST_NAME:
        return name
    return f"{shown[:_LONGEST_NAME]}... {sha256(ascii(name).encode()).hexdigest()[:8]}"


def _digest(name: str, value: object) -> str:
    if isinstance(value, File) and value.content:
        content = value.content
        if name.endswith(".trashinfo"):
            content = DELETION_DATE.sub(b"", content)
        value = value._replace(content=sha256(content).digest())
    return sha256(ascii(value).encode()).hexdigest()[:16]
