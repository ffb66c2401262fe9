"""From judgments to a saved text model, and how it does on those that it never saw."""

import logging
import math
import random
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from amends.core.errors import UsageError
from amends.core.wording import counted
from amends.preference import prior, text_folders
from amends.preference.evaluation import Quality, family_of, folds_of, quality_of
from amends.preference.passages import Passage, passage_of, words_of
from amends.preference.records import Judgment
from amends.preference.rubric import DIMENSIONS
from amends.preference.text_folders import Card, Scale
from amends.preference.text_model import needing_torch

FEWEST_JUDGMENTS = 50  # that are not ties
FOLDS = 5  # one is held out, and it is also the fewest families
MOST_JUDGMENTS = 200_000

_FOR_SCALE = 48  # plans

log = logging.getLogger("amends")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    base: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = 2
    learning_rate: float = 5e-5
    max_length: int = 192
    device: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    interval: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Trained:
    card: Card
    device: str
    families_held_out: int
    prior: Accuracy | None  # where every held-out plan has scores


def train(
    judgments: Sequence[Judgment],
    recipe: Recipe,
    folder: Path,
    show: Callable[[int, int, str], None] = lambda *_: None,
) -> Trained:
    """The saved model is the one that was measured: it never sees the held-out judgments."""
    taught, held = _split(_readable(judgments), recipe.seed)
    text_folders.check_room(folder)
    with needing_torch():
        from amends.preference.descent import Duel, descend
        from amends.preference.network import Network

    network = Network.from_base(recipe.base, recipe.max_length, recipe.device)
    log.info("Training on %s, on %s.", counted(len(taught), "judgment"), network.device)
    duels = [Duel(*_sides(each), each.outcome) for each in taught]
    descend(network, duels, recipe.epochs, recipe.learning_rate, recipe.seed, show)

    scores = network.scores([side for each in held for side in _sides(each)])
    quality = _quality([a - b for a, b in zip(scores[::2], scores[1::2], strict=True)], held)
    sample = random.Random(recipe.seed).sample(taught, min(len(taught), _FOR_SCALE // 2))
    usual = network.scores([side for each in sample for side in _sides(each)])
    card = Card(
        base=recipe.base,
        taught_by=dict(Counter(each.by for each in taught)),
        held_out=quality,
        scale=Scale(statistics.fmean(usual), max(1.0, statistics.pstdev(usual))),
        max_length=network.max_length,
    )
    text_folders.save(folder, card, network.save)
    return Trained(
        card=card,
        device=network.device,
        families_held_out=len(set(map(family_of, held))),
        prior=_priors(held),
    )


def _readable(judgments: Sequence[Judgment]) -> list[Judgment]:
    if len(judgments) > MOST_JUDGMENTS:
        raise UsageError(f"A text model learns from at most {MOST_JUDGMENTS:,} judgments.")
    readable = [each for each in judgments if words_of(each.pair.a) and words_of(each.pair.b)]
    if judgments and not readable:
        raise UsageError(
            "These judgments do not have their plans' texts, which a text model learns from.\n"
            "Put them in the columns plan_a and plan_b. `amends prefs rate` needs only names."
        )
    if lacking := len(judgments) - len(readable):
        log.warning("Left out: %s without the texts of both plans.", counted(lacking, "judgment"))
    return readable


def _split(judgments: Sequence[Judgment], seed: int) -> tuple[list[Judgment], list[Judgment]]:
    """Those to learn from, and those to hold out."""
    decided = [each for each in judgments if each.winner != "tie"]
    families = len(set(map(family_of, decided)))
    if len(decided) < FEWEST_JUDGMENTS or families < FOLDS:
        raise UsageError(
            f"A text model needs {FEWEST_JUDGMENTS} judgments that are not ties, in {FOLDS} "
            f"families of scenarios. These have {len(decided):,}, in {families:,}.\n"
            "  amends prefs collect    judge more pairs\n"
            "  amends prefs fit        learn the rubric's weights, which takes fewer"
        )
    folds = folds_of(decided, FOLDS, seed)
    sizes = Counter(folds)
    # Where one family is most of the data, it must not be the one that is held out.
    middling = sorted(sizes, key=lambda fold: (sizes[fold], fold))[FOLDS // 2]
    held = {family_of(each) for each, fold in zip(decided, folds, strict=True) if fold == middling}
    return (
        [each for each in judgments if family_of(each) not in held],
        [each for each in decided if family_of(each) in held],
    )


def _sides(judgment: Judgment) -> tuple[Passage, Passage]:
    pair = judgment.pair
    return passage_of(pair.scenario, pair.a), passage_of(pair.scenario, pair.b)


def _quality(gaps: Sequence[float], decided: Sequence[Judgment]) -> Quality:
    quality = quality_of([(1 + math.tanh(gap / 2)) / 2 for gap in gaps], decided)
    assert quality
    return quality


def _priors(held: Sequence[Judgment]) -> Accuracy | None:
    """It gives an order and no chances, so it has no log loss."""
    pairs = [each.pair for each in held]
    if any(DIMENSIONS.keys() - side.scores.keys() for p in pairs for side in (p.a, p.b)):
        return None
    gaps = [
        prior.reward(each.a.scores, each.scenario.situation)
        - prior.reward(each.b.scores, each.scenario.situation)
        for each in pairs
    ]
    quality = _quality(gaps, held)
    return Accuracy(quality.accuracy, quality.interval)
