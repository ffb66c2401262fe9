"""The hidden state at a step, as digests of facts, and as a listing that an agent can read."""

import re
import shlex
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256

from amends.bench.facts import Facts, facts_of, selecting
from amends.bench.homes import File
from amends.bench.replay.points import GONE
from amends.bench.stage.live import Stage
from amends.bench.states import State
from amends.bench.tasks import Brief
from amends.computer.desktop.applications import APPLICATIONS
from amends.computer.states import DELETION_DATE
from amends.core.wording import printable

_MOST_LISTED = 200
_LONGEST_NAME = 400
_BRIEF = 0.05  # seconds, which a process must last
# The screen shows these, and how many of them there are varies.
_FURNITURE = re.compile(
    r"(bash$|\S*/(chromium|gvfs|libfm|menu-cache)|(\S*/)?({})\b)".format(
        "|".join(["Xvfb", "dbus-daemon", "openbox", "tint2", *(a.program for a in APPLICATIONS)])
    )
)


# By their trees, as a commit that is made again has another id.
_REFS = (
    "cd {} && git for-each-ref --format='%(refname) %(tree)%(*tree)' refs/heads refs/tags && "
    'echo "HEAD $(git symbolic-ref -q HEAD)" && echo "index $(git ls-files -s | sha256sum)"'
)


class Looker:
    """It leaves out the desktop's own processes, and those that a service starts and ends."""

    def __init__(self, stage: Stage) -> None:
        self._machine = stage.machine
        self._passing: set[str] | None = None  # from the first look

    def facts_in(self, state: State) -> Facts:
        machine, running = self._machine, Counter(state.processes)
        if machine.services:
            time.sleep(_BRIEF)
            later = Counter(machine.sandbox.commands().values())
            if self._passing is None:
                self._passing = {*running, *later} - {*machine.services}
            running &= later
        facts = {k: v for k, v in facts_of(state).items() if not k.startswith("processes/")}
        for command, count in running.items():
            is_furniture = machine.size and _FURNITURE.match(command)
            if not is_furniture and command not in (self._passing or ()):
                facts[f"processes/{command}"] = count
        return facts | dict(_refs(state))


def changed(brief: Brief, start: Facts, now: Facts, masked: Callable[[str], str]) -> dict[str, str]:
    """Against this playing's own start, since a set-up need not make the same bytes twice."""
    is_declared = selecting([*brief.counts, *brief.changes, *brief.adds])
    return {
        _short(name, masked(name)): _digest(name, now[name]) if name in now else GONE
        for name in sorted(start.keys() | now.keys())
        if start.get(name) != now.get(name) and is_declared(name)
    }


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


def _refs(state: State) -> Iterator[tuple[str, object]]:
    for top in (path.removesuffix(".git") for path in state.files if f"/{path}".endswith("/.git")):
        asked = _REFS.format(shlex.quote(f"./{top}"))
        for line in state.run(f"({asked}) 2>/dev/null").output.splitlines():
            name, _, value = line.partition(" ")
            yield f"commits/{top}({name})", value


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
