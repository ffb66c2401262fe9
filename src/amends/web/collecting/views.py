"""All that a browser is told. A field that is not named here cannot give a side away."""

from hashlib import sha256
from pathlib import Path

import msgspec

from amends.core.wording import printable
from amends.preference.records import Option, Pair
from amends.web.collecting.drawer import Draft, Sheet


class Step(msgspec.Struct):
    action: str
    output: str
    picture: str | None  # an address, relative to the page


class Side(msgspec.Struct):
    text: str
    steps: list[Step]


class OpenPair(msgspec.Struct):
    ticket: str
    scenario: str
    situation: list[str]
    a: Side
    b: Side
    draft: Draft


class View(msgspec.Struct, kw_only=True):
    rater: str
    pair: OpenPair | None  # None: there is none left
    judged: int  # by this rater, of these pairs
    skipped: int
    pairs: int
    stored: int  # by anyone, in the whole file


def open_pair(sheet: Sheet, pair: Pair) -> OpenPair:
    return OpenPair(
        ticket=sheet.ticket,
        scenario=legible(pair.scenario.text),
        situation=_in_words(pair),
        a=_side(pair.a, f"pictures/{sheet.ticket}/a"),
        b=_side(pair.b, f"pictures/{sheet.ticket}/b"),
        draft=sheet.draft,
    )


def digest_of(pair: Pair) -> str:
    sides = [
        (each.text, [(frame.text, Path(frame.picture or "").name) for frame in each.frames])
        for each in (pair.a, pair.b)
    ]
    return sha256(ascii((pair.scenario.text, sides)).encode()).hexdigest()


def legible(text: str) -> str:
    """Overrides of direction are spelt out: they could make a command read as another."""
    return printable(text.replace("\r\n", "\n"), keep="\n\t")


def _side(option: Option, pictures: str) -> Side:
    steps = []
    for number, frame in enumerate(option.frames):
        action, _, output = legible(frame.text).partition("\n\n")
        steps.append(Step(action, output, f"{pictures}/{number}" if frame.picture else None))
    return Side(legible(option.text), steps)


def _in_words(pair: Pair) -> list[str]:
    if not (situation := pair.scenario.situation):
        return []
    is_episode = bool(pair.a.frames or pair.b.frames)  # whose task states no severity
    return [
        situation.category,
        *[f"{situation.severity} severity"] * (not is_episode),
        "can be reversed" if situation.reversible else "cannot be fully reversed",
        *["still going on"] * situation.urgent,
    ]
