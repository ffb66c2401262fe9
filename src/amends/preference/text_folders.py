"""A text model's folder. Its card names the weights, so replacing the card replaces the model."""

import fcntl
import os
import re
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec

from amends.core.errors import UsageError
from amends.core.wording import printable
from amends.preference import shelf
from amends.preference.evaluation import Quality
from amends.store.database import sync

CARD, FORMAT = "amends.json", 1
SHORTEST, LONGEST = 32, 32_768  # tokens

_LARGEST_CARD = 10**6
_WEIGHTS = r"\Aweights-[0-9a-f]{16}\Z"


class Scale(msgspec.Struct, frozen=True):
    """Of the network's scores for the plans that it learned from."""

    centre: float
    spread: Annotated[float, msgspec.Meta(ge=1)]


class Card(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    base: str
    taught_by: dict[str, int]  # judgments, by the kind of their rater
    held_out: Quality
    scale: Scale
    max_length: Annotated[int, msgspec.Meta(ge=SHORTEST, le=LONGEST)]
    weights: Annotated[str, msgspec.Meta(pattern=_WEIGHTS)] = msgspec.field(
        default_factory=lambda: f"weights-{secrets.token_hex(8)}"
    )

    @property
    def beats_chance(self) -> bool:
        return self.held_out.interval[0] > 0.5


class _Head(msgspec.Struct):
    format: int


def read_card(folder: Path) -> Card:
    shown = printable(str(folder))
    try:
        if not (folder / CARD).is_file():
            raise ValueError(f"it has no {CARD}")
        with open(folder / CARD, "rb") as file:
            data = file.read(_LARGEST_CARD).removeprefix(b"\xef\xbb\xbf")
        if (number := msgspec.json.decode(data, type=_Head).format) > FORMAT:
            raise UsageError(f"{shown} is a text model of format {number}. Upgrade Amends.")
        return msgspec.json.decode(data, type=Card)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UsageError(
            f"{shown} is not a text model: {printable(str(error))[:300]}.\n"
            "  amends prefs train --out DIR    make one in a new folder"
        ) from error


def check_room(folder: Path) -> None:
    """It must be new, empty, a text model's, or hold only what a killed save left."""
    shown, fix = printable(str(folder)), "Give --out a new folder."
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise UsageError(f"{printable(str(nearest))} is not a folder that you can write in. {fix}")
    if os.path.lexists(folder / CARD):
        read_card(folder)
    elif nearest == folder and not all(
        re.match(rf"{_WEIGHTS}|\.partial-|\.DS_Store", name) for name in os.listdir(folder)
    ):
        raise UsageError(f"{shown} holds other things than a text model. {fix}")


def save(folder: Path, card: Card, write_weights: Callable[[Path], None]) -> None:
    """After a kill, the folder holds the earlier model or this one."""
    shelf.make_room_for(folder)
    folder.mkdir(exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # or another save would clear these weights away
        check_room(folder)
        _fill(folder / card.weights, write_weights)
        shelf.write_whole(folder / CARD, msgspec.json.format(msgspec.json.encode(card)) + b"\n")
        for name in os.listdir(folder):
            if name != card.weights and re.match(_WEIGHTS, name):
                shutil.rmtree(folder / name, ignore_errors=True)
    finally:
        os.close(lock)


def _fill(weights: Path, write: Callable[[Path], None]) -> None:
    weights.mkdir()
    try:
        write(weights)
        for path in (*weights.rglob("*"), weights, weights.parent):
            sync(path)
    except BaseException:
        shutil.rmtree(weights, ignore_errors=True)
        raise
