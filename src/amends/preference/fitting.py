"""From judgments to weights, with what they are worth on scenarios that they never saw."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from amends.core.terms import SEVERITIES
from amends.core.wording import counted
from amends.preference import posterior
from amends.preference.agreement import Agreement, agreement_of
from amends.preference.embedded import ANY, Fitted, Profile, Share
from amends.preference.evaluation import Quality, family_of, folds_of, quality_of
from amends.preference.posterior import SIZE, Array, Posterior, Tally
from amends.preference.records import Judgment
from amends.preference.rubric import CATEGORIES, DIMENSIONS, SITUATIONS, Situation
from amends.preference.themes import themes_of

LEAST_JUDGMENTS = 10
FOLDS = 5

_CONVINCING = 1.0  # in log-odds, against the prior's weights and against a coin
_ALL = "all situations"


@dataclass(frozen=True, kw_only=True)
class Fit:
    model: Fitted
    kept_prior: str | None  # why, if it was
    judgments: int
    unusable: int  # with no scores on both sides
    self_rated: int  # with the rater's own ratings for scores
    families: int
    held_out: dict[str, Quality]  # "fitted", "fixed" and "prior"; empty where none can be held out
    agreement: Agreement | None


def fit(judgments: Sequence[Judgment], seed: int = 0) -> Fit:
    usable, (model, kept_prior) = _usable(judgments), model_of(judgments)
    return Fit(
        model=model,
        kept_prior=kept_prior,
        judgments=len(judgments),
        unusable=len(judgments) - len(usable),
        self_rated=sum(not _is_measured(each) for each in usable),
        families=len({*map(family_of, usable)}),
        held_out=_held_out(usable, seed) if len(usable) >= LEAST_JUDGMENTS else {},
        agreement=agreement_of(judgments),
    )


def model_of(judgments: Sequence[Judgment]) -> tuple[Fitted, str | None]:
    belief, kept_prior = believed(usable := _usable(judgments))
    model = Fitted(
        taught_by={**Counter(each.by for each in usable)},
        weights={
            each.described() if each else ANY: _named(posterior.basis(each) @ belief.mean)
            for each in (None, *SITUATIONS)
        },
        profiles=_profiles(belief, usable, is_prior=bool(kept_prior)),
        themes=themes_of([each.reason for each in judgments]),
    )
    return model, kept_prior


def rows_of(judgments: Sequence[Judgment], *, by_situation: bool = True) -> Array:
    rows = [
        posterior.gaps_of(each)
        @ posterior.basis(each.pair.scenario.situation if by_situation else None)
        for each in judgments
    ]
    return np.array(rows).reshape(-1, SIZE)


def tally_of(judgments: Sequence[Judgment], *, by_situation: bool = True) -> Tally:
    return Tally.of(rows_of(judgments, by_situation=by_situation), (j.outcome for j in judgments))


def believed(judgments: Sequence[Judgment]) -> tuple[Posterior, str | None]:
    """With the reason for keeping the prior's weights, if there is one."""
    tally = tally_of(judgments)
    if (telling := int(tally.counts[tally.rows.any(axis=1)].sum())) < LEAST_JUDGMENTS:
        return posterior.fitted(tally, posterior.HELD), (
            f"there is too little data: {counted(telling, 'judgment')} of plans whose scores "
            f"differ, and a fit needs {LEAST_JUDGMENTS}"
        )
    if (belief := _convincing(judgments)).slack is posterior.HELD:
        return belief, "the judgments agree with it, or are too few for their noise to move it"
    return belief, None


def _convincing(judgments: Sequence[Judgment], *, by_situation: bool = True) -> Posterior:
    tally = tally_of(judgments, by_situation=by_situation)
    held = posterior.fitted(tally, posterior.HELD)
    best = posterior.best_fitted(tally, by_situation=by_situation)
    # Against the prior alone, noise would win with weights near zero, which rank at random.
    # A coin foretells ties perfectly, so they would hide a taste that is plain in the rest.
    decided = tally_of([j for j in judgments if j.winner != "tie"], by_situation=by_situation)
    over_coin = (
        posterior.fitted(decided, best.slack).evidence - math.log(0.5) * decided.counts.sum()
    )
    return best if min(best.evidence - held.evidence, over_coin) >= _CONVINCING else held


def contenders(taught: Sequence[Judgment]) -> dict[str, Callable[[Sequence[Judgment]], Array]]:
    """Each gives the chances that a wins. The prior's are scaled to the judgments, to be fair."""
    fitted, fixed = _convincing(taught), _convincing(taught, by_situation=False)
    prior = posterior.fitted(tally_of(taught), posterior.HELD)
    return {
        "fitted": lambda asked: fitted.chances(rows_of(asked)),
        "fixed": lambda asked: fixed.chances(rows_of(asked, by_situation=False)),
        "prior": lambda asked: prior.chances(rows_of(asked)),
    }


def _usable(judgments: Sequence[Judgment]) -> list[Judgment]:
    return [each for each in judgments if _is_measured(each) or each.rated_a.keys() & each.rated_b]


def _is_measured(judgment: Judgment) -> bool:
    return bool(judgment.pair.a.scores and judgment.pair.b.scores)


def _held_out(judgments: Sequence[Judgment], seed: int) -> dict[str, Quality]:
    folds = folds_of(judgments, FOLDS, seed)
    if len({*folds}) < 2:
        return {}
    asked: list[Judgment] = []
    chances: dict[str, list[float]] = {}
    for fold in sorted({*folds}):
        own = [each for each, at in zip(judgments, folds, strict=True) if at == fold]
        rest = [each for each, at in zip(judgments, folds, strict=True) if at != fold]
        asked += own
        for name, foretell in contenders(rest).items():
            chances.setdefault(name, []).extend(foretell(own).tolist())
    return {name: each for name in chances if (each := quality_of(chances[name], asked))}


def _named(weights: Array) -> dict[str, float]:
    shares = weights / abs(weights).sum()
    return {name: round(float(each), 5) for name, each in zip(DIMENSIONS, shares, strict=True)}


def _profiles(
    belief: Posterior, judgments: Sequence[Judgment], is_prior: bool
) -> tuple[Profile, ...]:
    judged = Counter(each.pair.scenario.situation for each in judgments)
    profiles = []
    for title in (_ALL, *CATEGORIES, *SEVERITIES, "irreversible", "urgent"):
        own = {each: count for each, count in judged.items() if _is_in(each, title)}
        mix = own or dict.fromkeys((each for each in SITUATIONS if _is_in(each, title)), 1)
        basis = np.average([*map(posterior.basis, mix)], axis=0, weights=[*mix.values()])
        weights = basis @ belief.mean
        scale = abs(weights).sum()
        margins = 1.96 * np.sqrt(belief.doubts(basis)) / scale * (not is_prior)
        shares = {
            name: Share(round(w, 4), (round(w - margin, 4), round(w + margin, 4)), round(prior, 4))
            for name, w, margin, prior in zip(
                DIMENSIONS,
                (weights / scale).tolist(),
                margins.tolist(),
                basis[:, 0].tolist(),
                strict=True,
            )
        }
        profiles.append(Profile(title, sum(own.values()), shares))
    return tuple(profiles)


def _is_in(situation: Situation | None, title: str) -> bool:
    return title == _ALL or bool(situation and title in situation.described().split(", "))
