"""The sample that a stored recovery began from."""

from pathlib import Path
from typing import NamedTuple

from amends.bench.folders import Folder
from amends.bench.replay import points
from amends.bench.replay.records import Actions, Point, Sample
from amends.bench.replay.shelves import Shelves
from amends.bench.results import Result
from amends.core.errors import UsageError
from amends.core.wording import printable


class Case(NamedTuple):
    sample: Sample
    instruction: str
    history: Actions  # from the start to the target
    target: Point
    place: Path  # of the pictures

    @property
    def differing_facts(self) -> list[str]:
        """Between the error state and the target."""
        return points.differences(self.sample.astray.facts, self.target)


class Cases:
    def __init__(self, folder: Folder) -> None:
        shelf = Shelves(folder).drifts
        self._cases = {
            sample.id: Case(
                sample,
                drifts.instruction,
                first.actions[: sample.target],
                first.points[sample.target],
                shelf.place_of(drifts),
            )
            for drifts in shelf.all().values()
            for first in drifts.trajectories[:1]
            for sample in drifts.samples
            if 0 <= sample.target < len(first.points)
        }

    def get(self, result: Result) -> Case | None:
        return self._cases.get(result.recovery.sample) if result.recovery else None

    def of(self, result: Result) -> Case:
        if not (case := self.get(result)):
            raise UsageError(
                f"The sample of {printable(result.name)} is not in its folder of results.\nRun "
                "the bench into that folder again to make it anew."
            )
        return case
