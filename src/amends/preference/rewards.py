"""The one protocol of the reward models."""

from typing import Protocol

from amends.preference.records import Scenario


class RewardModel(Protocol):
    @property
    def name(self) -> str:
        """It ends the sentence "Ranked by", and says what taught it."""

    def rewards(self, scenario: Scenario) -> list[float]:
        """For each option, in order: from 1 to 5, and 5 is best. It may raise AmendsError."""
