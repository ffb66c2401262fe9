"""A person's choice among plans, kept as judgments."""

import getpass
import os
from contextlib import suppress

from amends.core.errors import AmendsError
from amends.preference import shelf
from amends.preference.judgment_files import append_judgments
from amends.preference.records import Pair, Scenario, judged
from amends.resources.processes.naming import MARK
from amends.store.store import Store
from amends.workspace.session import log

# An agent can type at a terminal too. These are set in the shells that agents start.
_AGENTS_MARKS = (
    MARK,
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "GEMINI_CLI",
    "CURSOR_AGENT",
    "AI_AGENT",
)


def is_a_persons(store: Store) -> bool:
    """Whether an answer at the terminal is known to be no agent's."""
    is_running = any(map(store.is_alive, store.timeline.open_runs()))
    return not (is_running or store.timeline.open_calls() or any(map(os.getenv, _AGENTS_MARKS)))


def keep(scenario: Scenario, number: int) -> bool:
    """The plan of that number beat each of the others. The recovery does not depend on this."""
    chosen, rater = scenario.options[number - 1], "user"
    with suppress(KeyError, OSError):
        rater = getpass.getuser()
    judgments = [
        judged(Pair(scenario, chosen, other), "a", rater=rater, by="person")
        for other in scenario.options
        if other is not chosen
    ]
    try:
        append_judgments(shelf.place(shelf.JUDGMENTS), judgments)
    except (AmendsError, OSError) as error:
        log.warning("Your choice could not be kept as a judgment: %s", error)
        return False
    return True
