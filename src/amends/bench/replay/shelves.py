"""The stages' records in a folder of results. Each is there whole, with its pictures, or not."""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

from amends.bench.folders import RECORD, Folder, read
from amends.bench.replay.records import Diagnosis, Drifts, Restarts, RollOut, Rounds, Staged
from amends.core.errors import UsageError
from amends.core.wording import printable

S = TypeVar("S", bound=Staged)


class Shelf(Generic[S]):
    def __init__(self, folder: Folder, part: str, kind: type[S]) -> None:
        self._folder, self._part, self.kind = folder, part, kind

    def all(self) -> dict[str, S]:
        """By name."""
        records = (read(place / RECORD, self.kind) for place in self._folder.places(self._part))
        return {each.name: each for each in records}

    def place_of(self, record: S) -> Path:
        return self._folder.path / self._part / Path(record.name).name

    def pictures(self, record: S) -> dict[str, bytes]:
        paths = self.place_of(record).glob("*.png")
        try:
            return {path.name: path.read_bytes() for path in paths}
        except OSError as error:
            raise UsageError(
                f"{printable(str(error.filename))} cannot be read: {error.strerror}.\nRemove that "
                "episode's folder, and run the same command again to make it anew."
            ) from error

    def put(self, record: S, pictures: Mapping[str, bytes]) -> None:
        self._folder.put(self.place_of(record), {RECORD: record}, pictures)

    def remove(self, record: S) -> None:
        self._folder.remove(self.place_of(record))


class Shelves:
    def __init__(self, folder: Folder) -> None:
        self.own = Folder(folder.path / "own")  # the agent's episodes, as an ordinary run
        self.roll_outs = Shelf(folder, "trajectories", RollOut)
        self.diagnoses = Shelf(folder, "diagnoses", Diagnosis)
        self.drifts = Shelf(folder, "samples", Drifts)
        self.restarts = Shelf(folder, "restarts", Restarts)
        self.rounds = Shelf(folder, "rounds", Rounds)
