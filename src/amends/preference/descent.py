"""Gradient descent on the Bradley-Terry loss. Importing this module loads torch."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

from amends.preference.network import Network, enough_memory
from amends.preference.passages import Passage

_TEXTS = 12  # in one step
_HEAD_RATE = 50  # times the body's: the head starts from nothing
_WARM_UP = 0.1


class Duel(NamedTuple):
    a: Passage
    b: Passage
    outcome: float  # for a: 1, 0 or a half


def descend(
    network: Network,
    duels: Sequence[Duel],
    epochs: int,
    rate: float,
    seed: int,
    show: Callable[[int, int, str], None],
) -> None:
    chance = random.Random(seed)
    steps = [step for _ in range(epochs) for step in _steps(duels, chance)]
    encoded = {each: network.encoded(each) for each in _passages(duels)}
    # The table of words is half of a small model, and a few judgments meet little of it.
    network.body.get_input_embeddings().requires_grad_(False)
    body = [each for each in network.body.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(
        [{"params": body}, {"params": [network.head], "lr": rate * _HEAD_RATE}], lr=rate
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / (_WARM_UP * len(steps)), 1 - done / len(steps))
    )
    usual = epochs * len(duels) / len(steps)  # a judgment weighs the same in a step of any size
    with enough_memory():
        for done, step in enumerate(steps):
            show(done, len(steps), "training")
            passages = _passages(step)
            scores = network.scored([encoded[each] for each in passages])
            place = {each: number for number, each in enumerate(passages)}
            gaps = scores[[place[d.a] for d in step]] - scores[[place[d.b] for d in step]]
            outcomes = torch.tensor([each.outcome for each in step], device=network.device)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                gaps, outcomes, reduction="sum"
            )
            (loss / usual).backward()
            torch.nn.utils.clip_grad_norm_([*body, network.head], 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()


def _steps(duels: Sequence[Duel], chance: random.Random) -> Iterator[list[Duel]]:
    """A scenario's judgments stay together, so that its plans are read once for all of them."""
    groups: dict[str, list[Duel]] = {}
    for duel in chance.sample(duels, len(duels)):
        groups.setdefault(duel.a.context, []).append(duel)
    step, texts = list[Duel](), set[Passage]()
    for group in chance.sample(list(groups.values()), len(groups)):
        for duel in group:
            if len(texts | {duel.a, duel.b}) > _TEXTS:
                yield step
                step, texts = [], set()
            step.append(duel)
            texts |= {duel.a, duel.b}
    yield step


def _passages(duels: Sequence[Duel]) -> list[Passage]:
    return list(dict.fromkeys(passage for each in duels for passage in (each.a, each.b)))
