"""Bradley-Terry ratings on the Elo scale, with bootstrap intervals. See docs/ratings.md."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import counted, listed, printable

RESAMPLES = 1000
MOST_ENTRIES = 10_000
MOST_DRAWN = 50_000_000  # resamples times entries: all are in memory at once

_MIDDLE, _ELO_PER_LOG = 1500, 400 / math.log(10)
_FEW = 10  # with fewer things to draw from, a bootstrap's intervals are too narrow


class Comparison(NamedTuple):
    a: str
    b: str
    outcome: float  # for a: 1, 0 or a half
    cluster: str | None = None  # those of one cluster are resampled together


@dataclass(frozen=True)
class Rating:
    elo: float
    interval: tuple[float, float]  # 95%
    strength: float  # all sum to 1
    wins: int
    losses: int
    ties: int


@dataclass(frozen=True)
class Ratings:
    by_name: dict[str, Rating]  # best first
    warnings: tuple[str, ...] = ()


def ratings_of(
    comparisons: Iterable[Comparison],
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    progress: Callable[[int], None] = lambda _: None,
) -> Ratings:
    with from_extra("prefs", "Rating"):
        import numpy as np

        from amends.preference.bradley_terry import Kind, Tournament

    given = list(comparisons)
    used = [_in_order(each) for each in given if each.a != each.b]
    names = sorted({name for each in used for name in (each.a, each.b)})
    _check(given, len(names), resamples)
    number = {name: index for index, name in enumerate(names)}
    clusters = sorted({each.cluster for each in used if each.cluster is not None})
    unit = {None: -1} | {cluster: index for index, cluster in enumerate(clusters)}
    kinds = {
        Kind(unit[each.cluster], number[each.a], number[each.b], each.outcome): count
        for each, count in Counter(used).items()
    }
    tournament = Tournament(len(names), kinds)
    drawn, loose = np.empty((resamples, len(names))), np.empty((resamples, len(names)), bool)
    for index, fit in enumerate(tournament.resampled(resamples, seed)):
        drawn[index], loose[index] = fit
        progress(index + 1)

    logs = tournament.whole.logs
    strengths = np.exp(logs - logs.max())
    strengths /= strengths.sum()
    bounds = np.percentile(drawn, [2.5, 97.5], axis=0, overwrite_input=True)
    tally = Counter((e.a, e.outcome) for e in used) + Counter((e.b, 1 - e.outcome) for e in used)
    rated = {
        name: Rating(
            elo=_elo(logs[i]),
            interval=(_elo(min(bounds[0, i], logs[i])), _elo(max(bounds[1, i], logs[i]))),
            strength=float(strengths[i]),
            wins=tally[name, 1],
            losses=tally[name, 0],
            ties=tally[name, 0.5],
        )
        for i, name in enumerate(names)
    }
    rated = dict(sorted(rated.items(), key=lambda item: -round(item[1].elo, 3)))

    warnings = list(_of_self_comparisons(given))
    if tournament.whole.loose.any():
        groups = [[names[i] for i in group] for group in tournament.groups()]
        adrift = [names[i] for i in np.flatnonzero(tournament.whole.loose)]
        warnings += _of_loose_entries(rated, groups, adrift)
    elif times := int(loose.any(axis=1).sum()):
        often = np.argsort(-loose.sum(axis=0), kind="stable")[: loose.any(axis=0).sum()]
        warnings.append(
            f"In {times:,} of {counted(resamples, 'resample')}, {_named(names[i] for i in often)} "
            "had no finite rating, so each entry was given one tie with an average entry there."
        )
    warnings += _of_intervals(rated, len(clusters) + sum(e.cluster is None for e in used))
    return Ratings(rated, tuple(warnings))


def _in_order(each: Comparison) -> Comparison:
    return each if each.a < each.b else Comparison(each.b, each.a, 1 - each.outcome, each.cluster)


def _elo(log: float) -> float:
    return round(_MIDDLE + _ELO_PER_LOG * float(log), 6)


def _check(given: Sequence[Comparison], entries: int, resamples: int) -> None:
    if odd := {each.outcome for each in given} - {0, 0.5, 1}:
        raise UsageError(f"An outcome is 1, 0 or 0.5, and not {odd.pop()!r}.")
    if not entries:
        why = "each entry is compared only with itself" if given else "there are no comparisons"
        raise UsageError(f"Nothing can be rated: {why}. Compare at least two entries.")
    if entries > MOST_ENTRIES:
        raise UsageError(
            f"There are {entries:,} entries, and at most {MOST_ENTRIES:,} can be rated. "
            "Leave out those with the fewest comparisons."
        )
    if not 0 < resamples <= (most := min(MOST_DRAWN // entries, 100_000)):
        raise UsageError(f"For {entries:,} entries, give --resamples from 1 to {most:,}.")


def _named(names: Iterable[str]) -> str:
    return listed([printable(name) for name in names], most=8)


def _of_self_comparisons(given: Sequence[Comparison]) -> Iterator[str]:
    if own := [each.a for each in given if each.a == each.b]:
        yield (
            f"Left out: {counted(len(own), 'comparison')} of an entry with itself "
            f"({_named(sorted(set(own)))})."
        )


def _of_loose_entries(
    rated: dict[str, Rating], groups: list[list[str]], adrift: list[str]
) -> Iterator[str]:
    unbeaten = [name for name, each in rated.items() if not each.losses + each.ties]
    winless = [name for name, each in rated.items() if not each.wins + each.ties]
    if unbeaten:
        yield f"Unbeaten: {_named(unbeaten)}. The comparisons do not say how far ahead."
    if winless:
        yield f"Without a win: {_named(winless)}. The comparisons do not say how far behind."
    if len(groups) > 1:
        shown = listed([f"({_named(group)})" for group in sorted(groups, key=len)], most=5)
        yield (
            f"The comparisons are disconnected: {len(groups):,} groups never met, so ratings "
            f"cannot be compared between them: {shown}."
        )
    elif not unbeaten + winless:
        yield f"All comparisons between a group and the rest went one way: {_named(adrift)}."
    yield "To keep the ratings finite, each entry was given one tie with an average entry."


def _of_intervals(rated: dict[str, Rating], units: int) -> Iterator[str]:
    if all(each.interval[1] - each.interval[0] < 0.01 for each in rated.values()):
        yield "The resamples gave the same ratings, so the intervals have no width and say nothing."
    elif units < _FEW:
        yield f"With only {units} comparisons or tasks to resample, the intervals are too narrow."
