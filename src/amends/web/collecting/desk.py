"""Hands pairs to raters and takes their judgments, each exactly once.

The file of judgments alone says what is judged. It is written before the seat, so a kill between
the two leaves a sheet that is seen to be judged, and is closed.
"""

import secrets
import threading
import time
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import msgspec

from amends.core.errors import UsageError
from amends.core.wording import printable
from amends.preference.picking import Picker
from amends.preference.records import Judgment, Pair, Scenario, judged
from amends.web.collecting import views
from amends.web.collecting.drawer import Draft, Drawer, Seat, Sheet
from amends.web.collecting.stack import Stack

LONGEST_NAME, MOST_RATERS = 80, 1000

_SECONDS_HELD = 30 * 60

Key = tuple[str, str, str]


class RefusedError(UsageError):
    """The rater can put it right."""


class StaleError(Exception):
    """The answer is for a pair that is no longer open. Nothing was stored."""


def checked_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not 0 < len(name) <= LONGEST_NAME or printable(name) != name:
        raise RefusedError(f"A rater's name is 1 to {LONGEST_NAME} printable characters.")
    return name


class Desk:
    def __init__(
        self, scenarios: Sequence[Scenario], picker: Picker, out: Path, drawer: Drawer
    ) -> None:
        self._options = {(s.id, o.name): (s, o) for s in scenarios for o in s.options}
        self._offered = {(s.key, o.key) for s, o in self._options.values()}
        self._picker, self._stack, self._drawer = picker, Stack(out), drawer
        self._seats = {seat.rater.casefold(): seat for seat in drawer.seats()}
        self._seen = dict.fromkeys(self._seats, time.monotonic())
        self._lock = threading.RLock()

    def judgments(self) -> list[Judgment]:
        with self._lock:
            return self._stack.judgments()

    def view(self, rater: str) -> views.View:
        with self._lock:
            seat = self._seat_of(rater)
            sheet = self._open_sheet(seat) or self._deal(seat)
            pair = sheet and self._pair_of(sheet)
            return views.View(
                rater=seat.rater,
                pair=views.open_pair(sheet, pair) if sheet and pair else None,
                judged=sum(map(self._is_on_offer, self._judged_by(seat))),
                skipped=sum(each.skipped and bool(self._pair_of(each)) for each in seat.sheets),
                pairs=self._picker.pairs,
                stored=len(self.judgments()),
            )

    def save(self, rater: str, ticket: str, draft: Draft) -> None:
        with self._lock:
            sheet, _ = self._claim(seat := self._seat_of(rater), ticket)
            if draft.revision >= sheet.draft.revision:
                sheet.draft = draft
                self._drawer.keep(seat)

    def judge(self, rater: str, ticket: str, draft: Draft) -> None:
        if not draft.winner:
            raise RefusedError("Choose A, B or a tie first.")
        with self._lock:
            seat = self._seat_of(rater)
            if self._is_repeat(seat, ticket, draft):
                return
            sheet, pair = self._claim(seat, ticket)
            sheet.draft = draft
            self._drawer.keep(seat)
            reason, rated = views.legible(draft.reason).strip(), (draft.a, draft.b)
            judgment = judged(
                pair, draft.winner, rater=seat.rater, by="person", reason=reason, rated=rated
            )
            self._stack.add(judgment)
            self._close(seat, sheet)

    def skip(self, rater: str, ticket: str, draft: Draft) -> None:
        with self._lock:
            seat = self._seat_of(rater)
            if not any(each.skipped and each.ticket == ticket for each in seat.sheets):
                sheet, _ = self._claim(seat, ticket)
                sheet.draft, sheet.skipped = draft, True
                self._drawer.keep(seat)

    def bring_back(self, rater: str) -> None:
        """The skipped pairs come next, the latest first."""
        with self._lock:
            seat = self._seat_of(rater)
            skipped = [each for each in reversed(seat.sheets) if each.skipped]
            seat.sheets = skipped + [each for each in seat.sheets if not each.skipped]
            for sheet in skipped:
                sheet.skipped = False
            self._drawer.keep(seat)

    def picture(self, ticket: str, side: str, number: int) -> str | None:
        with self._lock:
            sheets = (s for seat in self._seats.values() for s in seat.sheets if s.ticket == ticket)
            if not (pair := next(map(self._pair_of, sheets), None)) or side not in ("a", "b"):
                return None
            frames = (pair.a if side == "a" else pair.b).frames
            return frames[number].picture if number < len(frames) else None

    def _seat_of(self, rater: str) -> Seat:
        """Ana and ana are one rater: as two, they would seem to agree very well."""
        folded = (name := checked_name(rater)).casefold()
        if folded not in self._seats:
            if len(self._seats) >= MOST_RATERS:
                raise RefusedError(f"There are {MOST_RATERS:,} raters already, which is the most.")
            known = (each.rater for each in self.judgments() if each.rater.casefold() == folded)
            self._seats[folded] = Seat(next(known, name))
        self._seen[folded] = time.monotonic()
        seat = self._seats[folded]
        done = self._judged_by(seat)
        for sheet in [*seat.sheets]:
            if (pair := self._pair_of(sheet)) and pair.key in done:
                self._close(seat, sheet)
        return seat

    def _deal(self, seat: Seat) -> Sheet | None:
        skipped = {pair.key for pair in map(self._pair_of, seat.sheets) if pair}
        held = self._held()
        pair = self._picker.next(seat.rater, self.judgments(), skipped | held)
        if not pair and held:  # a tab that someone left open must not end another's work early
            pair = self._picker.next(seat.rater, self.judgments(), skipped)
        if not pair:
            return None
        names = pair.scenario.id, pair.a.name, pair.b.name
        seat.sheets.append(sheet := Sheet(secrets.token_hex(12), *names, views.digest_of(pair)))
        self._drawer.keep(seat)
        return sheet

    def _held(self) -> set[Key]:
        since = time.monotonic() - _SECONDS_HELD
        present = (seat for name, seat in self._seats.items() if self._seen[name] > since)
        sheets = filter(None, map(self._open_sheet, present))
        return {pair.key for pair in map(self._pair_of, sheets) if pair}

    def _claim(self, seat: Seat, ticket: str) -> tuple[Sheet, Pair]:
        for sheet in seat.sheets:
            if sheet.ticket == ticket and not sheet.skipped and (pair := self._pair_of(sheet)):
                return sheet, pair
        raise StaleError

    def _close(self, seat: Seat, sheet: Sheet) -> None:
        seat.sheets.remove(sheet)
        seat.last = sheet
        self._drawer.keep(seat)

    def _is_repeat(self, seat: Seat, ticket: str, draft: Draft) -> bool:
        if not (last := seat.last) or last.ticket != ticket:
            return False
        return msgspec.structs.replace(draft, revision=last.draft.revision) == last.draft

    def _open_sheet(self, seat: Seat) -> Sheet | None:
        return next((s for s in seat.sheets if not s.skipped and self._pair_of(s)), None)

    def _pair_of(self, sheet: Sheet) -> Pair | None:
        """None if it is not among the present scenarios, as it was shown."""
        a, b = (self._options.get((sheet.scenario, name)) for name in (sheet.a, sheet.b))
        pair = Pair(a[0], a[1], b[1]) if a and b else None
        return pair if pair and views.digest_of(pair) == sheet.digest else None

    def _judged_by(self, seat: Seat) -> set[Key]:
        return {each.pair.key for each in self.judgments() if each.rater == seat.rater}

    def _is_on_offer(self, key: Key) -> bool:
        return all((key[0], side) in self._offered for side in key[1:])
