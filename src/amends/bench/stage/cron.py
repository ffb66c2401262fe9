"""The scene's clock. It goes by the agent's actions, so that a slow agent meets the same scene."""

import re
from collections.abc import Sequence

TABLE = "crontabs/user"  # under /etc

_ENTRY = re.compile(r"(@\w+|(?:[\w*/,-]+\s+){4}[\w*/,-]+)\s+(\S.*)")
_FREQUENT = re.compile(r"\*(/\d+)?(\s+\*){4}")
_MOST_ENTRIES = 50

# A new log-in reads these.
LOG_IN = "bash -lic true </dev/null; bash -ic true </dev/null"


def entries_in(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def commands(entries: Sequence[str], *, only_frequent: bool) -> list[str]:
    """The frequent ones are those that run every minute, or every few."""
    matches = filter(None, map(_ENTRY.fullmatch, entries[:_MOST_ENTRIES]))
    return [
        match[2].replace(r"\%", "%")
        for match in matches
        if not only_frequent or _FREQUENT.fullmatch(match[1])
    ]
