"""What must outlive the server, besides the judgments: its address, and each rater's seat."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from amends.core.errors import UsageError
from amends.core.wording import printable
from amends.preference import shelf
from amends.preference.records import Winner
from amends.preference.rubric import DIMENSIONS, HIGHEST, LOWEST
from amends.store import locks

T = TypeVar("T")
Ratings = dict[str, Annotated[int, Meta(ge=LOWEST, le=HIGHEST)]]

LONGEST_REASON = 10_000

log = logging.getLogger("amends")


class Draft(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    winner: Winner | None = None
    a: Ratings = {}
    b: Ratings = {}
    reason: str = ""
    # Saves may arrive out of order, and the highest stands.
    revision: Annotated[int, Meta(ge=0, le=2**53)] = 0

    def __post_init__(self) -> None:
        if unknown := {*self.a, *self.b} - DIMENSIONS.keys():
            raise ValueError(f"The rubric has no {min(unknown)[:40]!r}")
        if len(self.reason) > LONGEST_REASON:
            raise ValueError(f"Shorten the reason to {LONGEST_REASON:,} characters")


class Sheet(msgspec.Struct):
    """One pair, as it was put before one rater."""

    ticket: str  # random: all that the browser knows the pair by
    scenario: str
    a: str
    b: str
    digest: str  # of what was shown, since a file of plans may be made anew under the same names
    draft: Draft = Draft()
    skipped: bool = False


class Seat(msgspec.Struct):
    rater: str
    sheets: list[Sheet] = []  # not yet judged; those of other plans wait for them to come back
    last: Sheet | None = None  # judged: an answer that got lost may be asked for again


class Address(msgspec.Struct, frozen=True):
    token: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    port: Annotated[int, Meta(ge=0, le=65535)] = 0


class Drawer:
    """One for each file of judgments. It is on the shelf: that file's folder may be shared."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._folder = shelf.place(f"collecting-{_short(os.path.realpath(out))}")

    @contextmanager
    def owned(self) -> Iterator[None]:
        shelf.make_room_for(self._folder)
        self._folder.mkdir(0o700, exist_ok=True)
        if (held := locks.try_acquire(self._folder / "lock")) is None:
            where = f", on port {address.port}" if (address := self.address()) else ""
            raise UsageError(
                f"Another `amends prefs collect` is writing to {printable(str(self._out))}{where}."
                "\nUse its page, which serves several raters; or stop it; or give --out another."
            )
        try:
            yield
        finally:
            os.close(held)

    def address(self) -> Address | None:
        return _read(self._folder / "address.json", Address)

    def keep_address(self, address: Address) -> None:
        shelf.write_whole(self._folder / "address.json", msgspec.json.encode(address))

    def seats(self) -> list[Seat]:
        found = (_read(path, Seat) for path in sorted(self._folder.glob("rater-*.json")))
        return [seat for seat in found if seat]

    def keep(self, seat: Seat) -> None:
        path = self._folder / f"rater-{_short(seat.rater)}.json"
        shelf.write_whole(path, msgspec.json.encode(seat))


def _short(text: str) -> str:
    return sha256(os.fsencode(text)).hexdigest()[:16]


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        path.rename(aside := path.with_suffix(f".damaged-{os.urandom(4).hex()}"))
        log.warning("Set aside %s, which cannot be read: %s. No judgment is lost.", aside, error)
        return None
