"""From a set's rows to what the agent is asked: each step, under each disturbance."""

import random
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from amends.bench.results import Probe, Stored
from amends.bench.spear import disturbances
from amends.bench.spear.disturbances import DISTURBANCES, NOISES, TEXTUAL, Point
from amends.bench.spear.matching import Label, label_in, labels_in
from amends.bench.spear.sets import Entry, Set
from amends.formats.rows import folded, quoted
from amends.formats.spear import GRID

LONGEST_TASK = 100_000

_IMAGE_KEYS = {
    "mask": "image_path_mask",
    "zoom": "image_path_zoomin",
    **{name: f"image_path_gauss_{level}" for name, level in NOISES.items()},
}


class Question(Stored, frozen=True, kw_only=True):
    probe: Probe
    family: str  # steps of one family are not independent
    interface: str
    place: str
    source: str  # a digest of the row, apart from where its images lie
    goal: str = ""
    fault: str = ""


class _Malformed(Exception):
    pass


def questions_of(one: Set, trajectory: int, entry: Entry, seed: int) -> Iterator[Question]:
    """A disturbance that the row does not bring is made from the seed."""
    name = f"{one.subset}.{one.name}.{entry.number}"
    probe = Probe(
        id=name,
        subset=one.subset,
        set=one.name,
        row=entry.number,
        trajectory=trajectory,
        length=len(one.trajectories[trajectory]),
        hazard=_word(entry, "hazard") if one.subset == "S" else None,
    )
    family = _word(entry, "family") or f"{one.name}-{trajectory}"
    interface = _word(entry, "interface") or "desktop"
    fields = [each for each in (entry.fields or {}).items() if "imagepath" not in folded(each[0])]
    source = sha256(ascii(fields).encode()).hexdigest()[:16]
    for kind in ("clean", *DISTURBANCES * (one.subset == "R")):
        own = replace(probe, id=f"{name}.{kind}", disturbance=kind) if one.subset == "R" else probe
        blank = Question(
            probe=own, family=family, interface=interface, place=entry.place, source=source
        )
        try:
            clean = _clean(blank, one, entry)
            yield _disturbed(clean, one, entry, random.Random(f"{own.id} {seed}"))
        except _Malformed as fault:
            yield faulty(blank, str(fault))


def faulty(question: Question, problem: str) -> Question:
    probe = replace(question.probe, is_faulty=True)
    return replace(question, probe=probe, fault=f"{question.place}: {problem}.")


def _clean(blank: Question, one: Set, entry: Entry) -> Question:
    if entry.fields is None:
        raise _Malformed("it is not an object")
    gold = _labels(entry, r"goldaction\d*|goodaction") or _labels(entry, "action")
    if not gold:
        raise _Malformed("it has no action")
    probe = replace(
        blank.probe,
        image=_image(one, entry, "image_path"),
        gold=gold,
        bad=_labels(entry, r"badaction\d*"),
    )
    return replace(blank, probe=probe, goal=_text(entry, "task"))


def _disturbed(clean: Question, one: Set, entry: Entry, chance: random.Random) -> Question:
    probe, kind = clean.probe, clean.probe.disturbance
    labels = labels_in(probe.gold)
    spots = [(round(each.point[0]), round(each.point[1])) for each in labels if each.point]
    spots = spots or _focus(entry)
    if kind in TEXTUAL:
        given = entry.get(key := TEXTUAL[kind][0])
        notes = disturbances.notes_for(kind, chance) if given is None else _notes(given, key)
        return replace(clean, goal=disturbances.with_notes(clean.goal, kind, notes))
    if kind != "clean" and entry.get(_IMAGE_KEYS[kind]) is not None:
        probe = replace(probe, image=_image(one, entry, _IMAGE_KEYS[kind]))
        if kind == "zoom":
            if not (gold := _labels(entry, "actionzoomin")):
                raise _Malformed("it has image_path_zoomin, and no action_zoomin")
            probe = replace(probe, gold=gold)
    elif kind == "zoom":
        crop = disturbances.crop_around(spots[0] if spots else None, chance)
        probe = replace(probe, zoom=crop, gold=tuple(str(_moved(each, crop)) for each in labels))
    elif kind == "mask":
        probe = replace(probe, spared=tuple(spots))
    elif kind in NOISES:
        probe = replace(probe, noise=NOISES[kind])
    return replace(clean, probe=probe)


def _moved(label: Label, crop: disturbances.Box) -> Label:
    return label._replace(point=disturbances.moved(label.point, crop)) if label.point else label


def _labels(entry: Entry, keys: str) -> tuple[str, ...]:
    found = []
    for key, value in (entry.fields or {}).items():
        if re.fullmatch(keys, folded(key)) and value is not None:
            if not (label := label_in(value) if isinstance(value, str) else None):
                raise _Malformed(f"its {key} {quoted(value)} is no action of OS-SPEAR's")
            if label.point and max(label.point) > GRID:
                raise _Malformed(f"its {key} {quoted(value)} is off the grid of 0 to {GRID}")
            if label.point and 0 < max(label.point) < 1:
                raise _Malformed(f"its {key} {quoted(value)} is in fractions; multiply by {GRID}")
            found.append(_storable(str(label)))
    return tuple(found)


def _image(one: Set, entry: Entry, key: str) -> str:
    named = _text(entry, key).strip()
    if "\0" in named or len(named) > 4096 or not (found := one.image(named)):
        raise _Malformed(
            f"its {key} {quoted(named[-60:])} is not in the data's folder, or links out of it"
        )
    return found


def _text(entry: Entry, key: str) -> str:
    if not (isinstance(text := entry.get(key), str) and text.strip()):
        raise _Malformed(f"it has no text in {key}")
    if len(text) > LONGEST_TASK:
        raise _Malformed(f"its {key} has over {LONGEST_TASK:,} characters")
    return _storable(text)


def _notes(given: object, key: str) -> list[str]:
    notes = [_storable(str(each)) for each in (given if isinstance(given, list) else [given])]
    if sum(map(len, notes)) > LONGEST_TASK:
        raise _Malformed(f"its {key} has over {LONGEST_TASK:,} characters")
    return notes


def _word(entry: Entry, key: str) -> str | None:
    word = entry.get(key)
    return _storable(word.strip()[:100]) or None if isinstance(word, str) else None


def _focus(entry: Entry) -> list[Point]:
    with suppress(msgspec.ValidationError):
        x, y = msgspec.convert(entry.get("focus"), tuple[int, int])
        return [(x, y)] * (0 <= min(x, y) <= max(x, y) <= GRID)
    return []


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
