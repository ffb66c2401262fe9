"""Putting the page together. Whatever would fail later is refused before anyone has rated."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from amends.preference.judgment_files import append_judgments
from amends.preference.picking import Picker
from amends.preference.records import Scenario
from amends.web.collecting.desk import Desk, checked_name
from amends.web.collecting.drawer import Address, Drawer
from amends.web.collecting.routes import application
from amends.web.guard import new_token
from amends.web.loopback import Server, listen


class Collection(NamedTuple):
    server: Server
    desk: Desk


@contextmanager
def collecting(
    scenarios: Sequence[Scenario],
    picker: Picker,
    out: Path,
    *,
    port: int | None = None,
    rater: str | None = None,
) -> Iterator[Collection]:
    """The server has the address that it had the last time for `out`, if it can."""
    rater = rater if rater is None else checked_name(rater)
    with (drawer := Drawer(out)).owned():
        last = drawer.address() or Address(new_token())
        with listen(port, last.port) as listener:
            append_judgments(out, [])
            desk = Desk(scenarios, picker, out, drawer)
            desk.judgments()
            drawer.keep_address(Address(last.token, listener.getsockname()[1]))
            yield Collection(Server(application(desk, rater), listener, last.token), desk)
