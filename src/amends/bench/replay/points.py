"""Comparing hidden states, where some facts depend on the clock or on chance."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from amends.bench.replay.records import Point
from amends.bench.states import pattern

GONE, ANY_VALUE, ANY_NAME = "", "?", "*"  # in place of a digest

_ANYTHING = "~"  # there or not; it is never stored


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


def differences(facts: Mapping[str, str], target: Point) -> list[str]:
    """Of facts with passing names, only the number of their kin counts."""
    found, surplus = [], Counter[str]()
    for name in facts.keys() | target.facts.keys():
        ours, theirs = facts.get(name), target.facts.get(name)
        if theirs in (None, ANY_NAME) and (glob := _glob_of(name, target)):
            surplus[glob] += (ours is not None) - (theirs is not None)
        elif theirs not in (ours, _ANYTHING) and not (ours and theirs == ANY_VALUE):
            found.append(name)
    return sorted([*found, *(glob for glob, count in surplus.items() if count)])


def out_of_shape(live: Point, stored: Point, ticking: Collection[str]) -> list[str]:
    """Whether a replay changed the same things. Their values may hold today's date."""

    def shape(point: Point) -> Counter[tuple[str, bool]]:
        facts = ((name, value) for name, value in point.facts.items() if name not in ticking)
        return Counter((_outline(name, stored), value == GONE) for name, value in facts)

    ours, theirs = shape(live), shape(stored)
    return sorted({name for name, _ in (ours - theirs) + (theirs - ours)})


def pinned(stored: Point, live: Point, ticking: Collection[str], is_running: bool) -> Point:
    """The target as it is on this very computer, so that a timestamp is held to exactly."""
    point = replace(stored, facts=live.facts, loose=stored.loose if is_running else ())
    new = (name for name in live.facts if stored.facts.get(name, ANY_NAME) == ANY_NAME)
    passing = {name: ANY_NAME for name in new if _glob_of(name, point)}
    return replace(point, facts=live.facts | passing | dict.fromkeys(ticking, _ANYTHING))


def _outline(name: str, stored: Point) -> str:
    if name.startswith("rows/") and "/(" in name:
        return _kin(name)
    return _glob_of(name, stored) or re.sub(r"\d+", "0", name)


def _glob_of(name: str, point: Point) -> str | None:
    return next((glob for glob in point.loose if pattern(glob).fullmatch(name)), None)


def _kin(name: str) -> str:
    if name.startswith("rows/"):
        return f"{name.partition('/(')[0]}/(*"
    if name.startswith("processes/"):
        return f"{name.partition(' ')[0]}*"
    return f"{name.rpartition('/')[0]}/*"
