"""All the stages' records in some folders of the suite replay."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from amends.bench.folders import Folder
from amends.bench.replay.records import Diagnosis, Drifts, Restarts, RollOut, Rounds
from amends.bench.replay.shelves import S, Shelf, Shelves
from amends.bench.results import Replay, Result, Schedule


class Holdings(NamedTuple):
    schedules: list[Schedule]
    own: list[Result]  # the agent's whole episodes
    roll_outs: list[RollOut]
    drifts: list[Drifts]
    diagnoses: list[Diagnosis]
    restarts: list[Restarts]
    rounds: list[Rounds]
    folders: Sequence[Folder]

    @property
    def replays(self) -> list[Replay]:
        return [each.replay for each in self.schedules if each.replay]

    @property
    def own_errors(self) -> list[Result]:
        return [each for each in self.own if each.error]

    def by_seed(self) -> list["Holdings"]:
        """Only within one seed does a record's name tell which trajectory it is of."""
        seeds = defaultdict(list)
        for schedule, folder in zip(self.schedules, self.folders, strict=True):
            seeds[schedule.seed].append(folder)
        return [*map(held_in, seeds.values())] if len(seeds) > 1 else [self]


def held_in(folders: Sequence[Folder]) -> Holdings:
    """A record that two folders hold, as after --reuse, is here once."""
    schedules = [each.schedule() for each in folders]

    def gathered(shelf: Callable[[Shelves], Shelf[S]], *, by_agent: bool) -> list[S]:
        records = {
            (schedule.seed, by_agent and schedule.setting, msgspec.json.encode(record)): record
            for schedule, folder in zip(schedules, folders, strict=True)
            for record in shelf(Shelves(folder)).all().values()
        }
        return [*records.values()]

    return Holdings(
        schedules,
        [result for each in folders for result in Shelves(each).own.results()],
        gathered(lambda each: each.roll_outs, by_agent=False),
        gathered(lambda each: each.drifts, by_agent=False),
        gathered(lambda each: each.diagnoses, by_agent=True),
        gathered(lambda each: each.restarts, by_agent=True),
        gathered(lambda each: each.rounds, by_agent=True),
        folders,
    )
