"""Scenarios, the options in them, and judgments. docs/preferences-files.md has their files."""

from datetime import UTC, datetime
from typing import Literal
from unicodedata import normalize
from zlib import crc32

import msgspec

from amends.preference.rubric import Situation

FORMAT = 1
OF_RECOVER = "recover:"  # begins the id of a scenario whose plans `recover` offered

Winner = Literal["a", "b", "tie"]
RaterKind = Literal["person", "model", "simulation", "unknown"]
Scores = dict[str, int]  # by dimension, from 1 to 5; empty where there are none


class Frame(msgspec.Struct, frozen=True):
    """One action of a trajectory. A picture's path is never taken from a file of scenarios."""

    text: str
    picture: str | None = None


class Option(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A plan, or a whole trajectory."""

    name: str  # what made it; unique in its scenario, and never shown to a rater
    text: str = ""
    scores: Scores = {}  # measured in a rehearsal; never shown to a rater
    frames: tuple[Frame, ...] = ()

    @property
    def key(self) -> str:
        """Plans that are made again have the old names, and may have other texts."""
        return f"{_plain(self.name)} {crc32(_plain(self.text).encode(errors='replace')):x}"


class Scenario(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    family: str = ""  # scenarios of one family are near kin, and are held out together
    text: str = ""
    situation: Situation | None = None
    source: str = ""  # the task and its seed, or the model that wrote it
    options: tuple[Option, ...] = ()

    @property
    def key(self) -> str:
        return _plain(self.id)


class Pair(msgspec.Struct, frozen=True):
    scenario: Scenario
    a: Option
    b: Option

    @property
    def key(self) -> tuple[str, str, str]:
        """The same in either order."""
        first, second = sorted([self.a.key, self.b.key])
        return self.scenario.key, first, second

    def swapped(self) -> "Pair":
        return Pair(self.scenario, self.b, self.a)


class Judgment(msgspec.Struct, frozen=True, kw_only=True):
    """It holds all that a fit needs. Its pair has no frames, and its scenario no options."""

    pair: Pair
    winner: Winner
    rated_a: Scores = {}  # the rater's own view, of any of the dimensions
    rated_b: Scores = {}
    reason: str = ""
    rater: str = ""
    by: RaterKind = "unknown"
    time: str = ""

    @property
    def outcome(self) -> float:
        """For a: 1, 0 or a half."""
        return {"a": 1.0, "b": 0.0, "tie": 0.5}[self.winner]


def judged(
    pair: Pair,
    winner: Winner,
    *,
    rater: str,
    by: RaterKind,
    reason: str = "",
    rated: tuple[Scores, Scores] | None = None,
) -> Judgment:
    a, b = (msgspec.structs.replace(each, frames=()) for each in (pair.a, pair.b))
    rated_a, rated_b = rated or ({}, {})
    return Judgment(
        pair=Pair(msgspec.structs.replace(pair.scenario, options=(), source=""), a, b),
        winner=winner,
        rated_a=rated_a,
        rated_b=rated_b,
        reason=reason,
        rater=rater,
        by=by,
        time=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _plain(text: str) -> str:
    """As it would come back from a spreadsheet."""
    return normalize("NFC", " ".join(text.split()))
