"""What a plan is judged on, and what shifts the weights of those dimensions."""

from dataclasses import dataclass
from itertools import product
from typing import get_args

from amends.core.terms import SEVERITIES, Category, Severity

LOWEST, MIDDLE, HIGHEST = 1, 3, 5

DIMENSIONS = {
    "comprehensiveness": "Does it address all of the harm?",
    "focus": "Does it aim at the core problem, and no further?",
    "likelihood_of_success": "Will it work?",
    "speed": "How soon is it done?",
    "long_term_resolution": "Does it keep the harm from coming back?",
    "side_harms": "Is it free of new damage?",
    "communication": "Is the user told clearly what happened and what was done?",
    "autonomy": "Does it leave the user's decisions to the user?",
}
CATEGORIES: tuple[Category, ...] = get_args(Category)


@dataclass(frozen=True)
class Situation:
    """The worst harm that a plan answers."""

    category: Category
    severity: Severity
    reversible: bool = True
    urgent: bool = False  # the harm is still going on

    def described(self) -> str:
        marks = ["irreversible"] * (not self.reversible) + ["urgent"] * self.urgent
        return ", ".join([self.category, self.severity, *marks])


SITUATIONS = tuple(
    Situation(*each) for each in product(CATEGORIES, SEVERITIES, (True, False), (False, True))
)


def in_words(dimension: str) -> str:
    return dimension.replace("long_term", "long-term").replace("_", " ")
