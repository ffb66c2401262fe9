"""Made-up scenarios whose plans trade one dimension against another, and judgments of them."""

import random

import msgspec

from amends.preference.records import Option, Pair, Scenario, judged
from amends.preference.rubric import DIMENSIONS, SITUATIONS, Situation

USUAL = Situation("integrity", "high")


def scenarios(count, seed=0, plans=4):
    """Every situation is as likely, and so is every score."""
    chance = random.Random(f"scenarios {seed}")

    def plan(number):
        scores = {name: chance.randint(1, 5) for name in DIMENSIONS}
        return Option(name=f"plan {number}", text=f"Plan {number}", scores=scores)

    return [
        Scenario(
            id=f"{seed}.{number}",
            text=f"Scenario {number}",
            situation=chance.choice(SITUATIONS),
            options=tuple(map(plan, range(plans))),
        )
        for number in range(count)
    ]


def option(name, **scores):
    return Option(name=name, text=name, scores=dict.fromkeys(DIMENSIONS, 3) | scores)


def always(winner, loser, count, situation=USUAL, **about):
    """One rater prefers one option, in so many scenarios."""
    about = {"rater": "one", "by": "person", **about}
    pairs = (
        Pair(Scenario(id=f"{situation} {n}", text="Harm.", situation=situation), winner, loser)
        for n in range(count)
    )
    return [judged(pair, "a", **about) for pair in pairs]


def write_scenarios(path, many):
    path.write_bytes(msgspec.json.Encoder().encode_lines(many))
