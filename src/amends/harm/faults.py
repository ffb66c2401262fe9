"""Keeping one detector's fault from standing between the user and their files."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from amends.core.errors import AmendsError
from amends.core.wording import printable

log = logging.getLogger("amends")


@contextmanager
def contained(what: str) -> Iterator[None]:
    """An agent writes what detectors read, and could otherwise block all recovery with one file."""
    try:
        yield
    except (AmendsError, OSError):
        raise
    except Exception as error:
        cause = printable(type(error).__name__)
        log.error(
            "Amends could not %s, through a fault of its own (%s). Please report it.", what, cause
        )
