"""The embedded reward model: eight weights for each situation. Scoring is plain arithmetic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from amends.core.errors import UsageError
from amends.core.wording import listed, printable
from amends.preference import prior, shelf
from amends.preference.records import FORMAT, Scenario
from amends.preference.rubric import DIMENSIONS, SITUATIONS, Situation

Weights = dict[str, float]

ANY = "any"  # the key of the weights for a scenario whose situation is not known

_LARGEST = 5 * 10**6
_WHOSE = {"person": "by people", "model": "by a model", "unknown": "of unknown origin"}


@dataclass(frozen=True)
class Weighted:
    name: str
    weights: Callable[[Situation | None], Mapping[str, float]]

    def rewards(self, scenario: Scenario) -> list[float]:
        if not all(option.scores for option in scenario.options):
            raise UsageError(f"Only a rehearsed plan has the scores that {self.name} needs.")
        weights = self.weights(scenario.situation)
        return [prior.weighted_mean(option.scores, weights) for option in scenario.options]


PRIOR = Weighted("the stated prior", prior.weights)
FALLBACK = Weighted("the stated prior, as the chosen model failed", prior.weights)


class Share(msgspec.Struct, frozen=True):
    weight: float
    interval: tuple[float, float]
    prior: float

    @property
    def has_moved(self) -> bool:
        return not self.interval[0] - 1e-3 <= self.prior <= self.interval[1] + 1e-3


class Profile(msgspec.Struct, frozen=True):
    """The mean weights in some situations."""

    title: str
    judgments: int
    shares: dict[str, Share]


class Theme(msgspec.Struct, frozen=True):
    title: str
    in_rubric: bool
    reasons: int
    examples: tuple[str, ...]


class Fitted(msgspec.Struct, frozen=True, kw_only=True):
    """A model's file. It holds every situation's weights, so a later prior does not move it."""

    format: int = FORMAT
    taught_by: dict[str, int]  # judgments, by the kind of their rater
    weights: dict[str, Weights]  # by `Situation.described`
    sources: tuple[str, ...] = ()  # the files of judgments, which the next fit reads again
    profiles: tuple[Profile, ...] = ()
    themes: tuple[Theme, ...] = ()

    @property
    def model(self) -> Weighted:
        return Weighted(
            f"weights fitted to {provenance(self.taught_by)}",
            lambda situation: self.weights[situation.described() if situation else ANY],
        )


def provenance(counts: Mapping[str, int]) -> str:
    parts = [
        f"{count:,} {'simulated ' * (by == 'simulation')}judgment{'s' * (count != 1)} "
        f"{_WHOSE.get(by, '')}".strip()
        for by, count in sorted(counts.items(), key=lambda each: -each[1])
    ]
    return listed(parts, most=4) or "no judgments"


class _Head(msgspec.Struct):
    format: int
    weights: msgspec.Raw


def is_model(path: Path) -> bool:
    try:
        return path.is_file() and bool(msgspec.json.decode(_bytes_of(path), type=_Head))
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return False


def read_model(path: Path) -> Fitted:
    try:
        if (number := msgspec.json.decode(data := _bytes_of(path), type=_Head).format) > FORMAT:
            raise UsageError(
                f"{printable(str(path))} is a model of format {number}. Upgrade Amends."
            )
        fitted = msgspec.json.decode(data, type=Fitted)
        for key in (ANY, *(each.described() for each in SITUATIONS)):
            weights = fitted.weights.get(key, {})
            total = sum(map(abs, weights.values()))
            if weights.keys() != DIMENSIONS.keys() or not 1e-9 < total < 1e9:
                raise ValueError(f'it lacks eight weights, not all zero, for "{key}"')
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UsageError(
            f"{printable(str(path))} is not a fitted model: "
            f"{printable(str(getattr(error, 'strerror', None) or error))}.\n"
            "  amends prefs fit    make one from judgments"
        ) from error
    return fitted


def write_model(path: Path, fitted: Fitted) -> None:
    shelf.write_whole(path, msgspec.json.format(msgspec.json.encode(fitted), indent=1) + b"\n")


def _bytes_of(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(_LARGEST).removeprefix(b"\xef\xbb\xbf")
