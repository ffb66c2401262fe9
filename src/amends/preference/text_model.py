"""The fine-tuned reward model. It reads words, so it can rank plans that were never rehearsed."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from amends.core.errors import AmendsError
from amends.core.extras import from_extra
from amends.preference.embedded import provenance
from amends.preference.passages import passage_of
from amends.preference.records import Scenario
from amends.preference.rubric import HIGHEST, MIDDLE
from amends.preference.text_folders import read_card

if TYPE_CHECKING:
    from amends.preference.network import Network


@contextmanager
def needing_torch() -> Iterator[None]:
    """Put it around the imports."""
    # On a busy machine, threads that spin while they wait would double the time.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        with from_extra("train", "A text model"):
            yield
    except AmendsError as error:
        if sys.platform != "linux":
            raise
        raise AmendsError(
            f"{error}\nThat brings several GB of CUDA. For the CPU alone, first run:\n"
            "  pip install torch --index-url https://download.pytorch.org/whl/cpu"
        ) from error


class TextModel:
    def __init__(self, folder: Path) -> None:
        self.card = read_card(folder)
        self._weights = folder.absolute() / self.card.weights

    @property
    def name(self) -> str:
        doubt = "" if self.card.beats_chance else ", which did not beat chance"
        return f"a text model trained on {provenance(self.card.taught_by)}{doubt}"

    def rewards(self, scenario: Scenario) -> list[float]:
        passages, scale = [passage_of(scenario, each) for each in scenario.options], self.card.scale
        return [
            MIDDLE + (HIGHEST - MIDDLE) * math.tanh((score - scale.centre) / scale.spread / 2)
            for score in (self._network.scores(passages) if passages else [])
        ]

    @cached_property
    def _network(self) -> "Network":
        with needing_torch():
            from amends.preference.network import Network

        return Network.saved_in(self._weights, self.card.max_length)
