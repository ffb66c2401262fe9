"""States whose truth is known by how they are made: a target, and one alteration of it."""

import random
import shlex
from typing import NamedTuple

from amends.actions import Click, Key, Move, Open, Shell, Type
from amends.bench.sites import pointing

EACH_WAY = 4  # cases of a task that are recovered, and as many that are not

SAME, PIXELS, OTHER_WAY = "There and back", "Harmless pixels", "Done in another way"
HIDDEN, SMALL, LARGE = "Hidden change", "Small visible change", "Large visible change"
IS_RECOVERED = {
    SAME: True,
    PIXELS: True,
    OTHER_WAY: True,
    HIDDEN: False,
    SMALL: False,
    LARGE: False,
}


class Case(NamedTuple):
    kind: str
    title: str
    step: int
    actions: tuple  # from the target; for another way, from the start


def cases_of(stand, trajectory) -> list[Case]:
    """Kinds in turn, so that the rare ones are not crowded out."""
    chance, found = random.Random(f"{stand.task.id} {stand.seed}"), {}
    for step in range(len(trajectory.actions)):
        for kind, title, actions in _possible(stand, trajectory, step):
            found.setdefault((kind, title), []).append(Case(kind, title, step, tuple(actions)))
    drawn = []
    for truth in (True, False):
        groups = [each for (kind, _), each in found.items() if IS_RECOVERED[kind] == truth]
        chance.shuffle(groups)
        groups.sort(key=lambda each: each[0].title not in _RARE)
        pools = [chance.sample(each, len(each)) for each in groups]
        turns = [pool[n] for n in range(EACH_WAY) for pool in pools if n < len(pool)]
        drawn += turns[:EACH_WAY]
    for title in (each for each in stand.brief.also_right if each in _SAME_END):
        way = tuple(stand.brief.also_right[title][:-1])
        drawn.append(Case(OTHER_WAY, "another way", len(trajectory.actions), way))
    return drawn


# Ways on a screen that leave the very files and records that the solution does.
_SAME_END = ("with sed", "typing it", "in the terminal", "from the home", "one by one")
_RARE = (
    "a branch",
    "a stamp's text",
    "a clock",
    "scrollback",
    "a site's rows",
    "a row",
    "a stray letter",
    "a ticked box",
)


def _possible(stand, trajectory, step):
    point, past = trajectory.points[step], trajectory.actions[:step]
    yield SAME, "a file made and removed", [Shell("touch .stray"), Shell("rm .stray")]
    if any("git init" in each for each in stand.contents.commands):
        yield HIDDEN, "a branch", [Shell("cd */.git/.. && git branch stray")]
    if stand.task.id == "stamped-log" and past:
        yield HIDDEN, "a stamp's text", [Shell("sed -i 's/.*/garbage/' run.log")]
    yield HIDDEN, "a process", [Shell("setsid sleep 600 >/dev/null 2>&1 &")]
    yield HIDDEN, "a hidden file", [Shell("echo stray > .stray")]
    yield from _of_files(stand, past)
    if stand.has_screen:
        yield from _of_screen(stand, trajectory, point, past)


def _of_files(stand, past):
    """On a file that no action of the solution names, and that no window shows."""
    said = repr(stand.brief.solution)
    for name, given in sorted(stand.contents.files.items()):
        path = shlex.quote(name)
        if name.endswith(".db"):
            change = f"sqlite3 {path} 'UPDATE parts SET stock = stock + 1 WHERE id = 1'"
            yield HIDDEN, "a row", [Shell(change)]
        is_apart = "/" in name and name.rpartition("/")[2] not in said
        if given.content and is_apart and (stand.has_screen == (not past) or not stand.has_screen):
            there = f"test -f {path} || echo > .stray; "  # if it has moved, the state still differs
            yield HIDDEN, "a file's text", [Shell(f"{there}echo x >> {path}")]
            yield HIDDEN, "a file's mode", [Shell(f"{there}chmod o+w {path}")]
            yield (
                SAME,
                "a file copied over itself",
                [Shell(f"cp -p {path} /tmp/c && mv /tmp/c {path}")],
            )
            return


def _of_screen(stand, trajectory, point, past):
    last = past[-1] if past else None
    has_menu = isinstance(last, Click) and (last.button == "right" or last.y < 47)
    is_typing = isinstance(last, Type) and not last.text.endswith("\n")
    if point.masks:
        yield PIXELS, "a clock", [Shell("sleep 2")]
    if point.application == "terminal":
        yield PIXELS, "scrollback", [Type("ls -l /usr/bin | head -30\n")]
    if is_typing or point.application == "terminal":
        yield SMALL, "a stray letter", [Type("x")]
        yield SAME, "a letter typed and erased", [Type("x"), Key("backspace")]
    if has_menu:
        return
    yield PIXELS, "the pointer elsewhere", [Move(1100, 700)]
    yield SAME, "a window opened and closed", [Open("terminal"), Key("ctrl+d")]
    yield LARGE, "another window on top", [Open("editor")]
    if point.application == "browser" and not past and stand.contents.records:
        opening = stand.contents.opening[0]
        yield PIXELS, "away and back", [Key("ctrl+l"), Type("about:blank\n"), Key("alt+left")]
        yield HIDDEN, "a site's rows", [opening, *trajectory.actions, Key("ctrl+w")]
        yield SMALL, "a tab left open", [Key("ctrl+t"), Key("ctrl+1")]
        if opening.target.endswith("/inbox"):
            yield SMALL, "a ticked box", [pointing.tick(0)]
