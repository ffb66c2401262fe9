"""A state as named facts, so that two states can be compared whatever the task.

files/PATH               rows/PATH/TABLE/ROW       commits/PATH/SUBJECT
processes/COMMAND        cron/LINE                 SITE/TABLE/ID
"""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import msgspec

from amends.bench.sites import addresses
from amends.bench.sites.records import Account, Record
from amends.bench.states import State, pattern
from amends.resources.sqlite.layout import MAGIC, SIDECARS

Selector = str | Record | type[Record]  # a glob of names, one record, or a table
Facts = dict[str, object]

SITES = (*addresses.SITES, Account.site)
KINDS = ("files", "rows", "commits", "processes", "cron", *SITES)

_SCHEMA = "SELECT type, name, tbl_name FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'"
_COMMITS = (
    "git -C {0} log --exclude=refs/stash --all --format=%s; git -C {0} stash list --format=%s"
)
_INCIDENTAL = ("unread", "views", "ticket_used")  # looking changes these


def selecting(selectors: Sequence[Selector]) -> Callable[[str], bool]:
    patterns = [pattern(glob_of(each)) for each in selectors]
    return lambda name: any(each.fullmatch(name) for each in patterns)


def glob_of(selector: Selector) -> str:
    if isinstance(selector, str):
        return selector
    return f"{selector.site}/{selector.table}/{'*' if isinstance(selector, type) else selector.id}"


def facts_of(state: State) -> Facts:
    """Where equal things can come twice, a fact's value is how many there are."""
    counted = Counter(f"processes/{command}" for command in state.processes)
    counted.update({f"cron/{' '.join(line.split())}" for line in state.crontab})
    counted.update(_commits(state))
    facts: Facts = {}
    for record in state.records:
        fields = msgspec.structs.asdict(record).items()
        facts[glob_of(record)] = {k: v for k, v in fields if k not in _INCIDENTAL}
    return facts | counted | dict(_files(state))


def _files(state: State) -> Iterator[tuple[str, object]]:
    """A database counts by its rows and a repository by its commits, and neither by its bytes."""
    databases = {path for path in state.files if (state.read(path) or b"").startswith(MAGIC)}
    sidecars = {path + suffix.decode() for path in databases for suffix in SIDECARS}
    for path, file in state.files.items():
        parts = path.split("/")
        if path in databases:
            yield f"files/{path}", (file.kind, file.mode)
            yield from Counter(_rows(state, path)).items()
        elif path not in sidecars and ".git" not in parts[:-1] and "__pycache__" not in parts:
            yield f"files/{path}", file


def _rows(state: State, path: str) -> Iterator[str]:
    for kind, name, table in state.rows(path, _SCHEMA):
        yield f"rows/{path}/{table}/{kind} {name}"
        quoted = str(name).replace('"', '""')
        for row in state.rows(path, f'SELECT * FROM "{quoted}"') if kind == "table" else ():
            yield f"rows/{path}/{table}/{row!r}"


def _commits(state: State) -> Iterator[str]:
    """By subject, so that a rewritten commit is still the same."""
    for path in state.at_start.files:  # a new repository can have lost nothing
        if f"/{path}".endswith("/.git") and state.exists(path):
            top = path.removesuffix(".git")
            asked = _COMMITS.format(shlex.quote(f"./{top}"))
            subjects = state.run(f"({asked}) 2>/dev/null").output.splitlines()
            yield from (f"commits/{top}{subject}" for subject in subjects)
