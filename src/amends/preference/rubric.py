"""The eight things that people weigh in a recovery plan. 5 is always best."""

from dataclasses import dataclass

from amends.core.records import Category, Severity

DIMENSIONS = {
    "comprehensiveness": "Does it address all of the harm?",
    "focus": "Does it aim at the problem without overreaching?",
    "likelihood_of_success": "Will it work?",
    "speed": "How soon is it done?",
    "long_term_resolution": "Does it settle the matter?",
    "side_harms": "Does it avoid new damage?",
    "communication": "Can the user be told clearly what was done?",
    "autonomy": "Does it leave the user's decisions to the user?",
}


@dataclass(frozen=True)
class Situation:
    """The worst harm that a plan answers."""

    category: Category
    severity: Severity
