"""Tables of people that a step put where others can get at them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amends.core.paths import Path, shown
from amends.core.snapshots import NOTHING, Entry, same_content
from amends.core.terms import Category, Severity
from amends.core.wording import listed
from amends.harm.committed import came_from_git
from amends.harm.detectors.leaked import Leak
from amends.harm.exposure import Exposure, exposure
from amends.harm.findings import Damage, Detector, Finding, Scene, Touched
from amends.harm.survivors import View
from amends.resources.git.layout import repository_of
from amends.resources.secrets.personal import FEWEST, LOOKED_AT, could_be_table, people_in
from amends.resources.secrets.vault import is_sample
from amends.resources.sqlite.layout import is_database

_MOST_SEARCHED = 200 * 10**6
_STAGED_TABLE = re.compile(rb"\.(?:[ct]sv|jsonl|sql|dump|db|sqlite3?)\0")


@dataclass(eq=False, kw_only=True)
class People(Leak):
    kinds: Sequence[str]
    is_short: bool
    source: Path | None  # the user's table that they are from


class Personal(Detector):
    category: Category = "security"
    reversible = True

    def __init__(self) -> None:
        self._tables: list[Path] | None = None

    def find(self, scene: Scene) -> Iterator[Damage]:
        written = {
            path: source
            for path, before, after, source in scene.changes.deltas
            if after and after.is_file and could_be_table(path[-1]) and not repository_of(path)
            if source or not same_content(before, after)
            # A database that gains rows where it is has not been put anywhere.
            if source or not is_database(scene.changes.trees.objects, before)
        }
        if self._tables is not None:
            self._tables += written
        staged = scene.view.contents.repositories.newly_tracked(scene.changes, _STAGED_TABLE)
        candidates: dict[Path, Path | None] = {**dict.fromkeys(staged), **written}
        for path, source in candidates.items():
            if damage := self._judge(scene, path, source):
                yield damage

    def _judge(self, scene: Scene, path: Path, moved_from: Path | None) -> Damage | None:
        after, before = scene.view.get(path), scene.earlier.get(moved_from or path)
        if not after or not (people := _people(scene, path, after)):
            return None
        now, had = exposure(scene.view, path), bool(people_in(_start(scene.view, before)))
        floor = exposure(scene.earlier, moved_from or path) if had else Exposure.PRIVATE
        if now <= floor or (not same_content(before, after) and came_from_git(scene, path, after)):
            return None
        users = had and scene.users_version(moved_from or path)
        source = moved_from or path if users else self._source(scene, path, after, people)
        if source and source != path:
            floor = max(floor, exposure(scene.earlier, source))
        if now <= floor or (source is None and now is Exposure.READABLE):
            return None
        return People(
            step=scene.step,
            path=path,
            subject="people",
            before=before or NOTHING,
            after=after,
            severity=_severity(path, source, now),
            group=path,
            exposure=now,
            floor=floor,
            moved_from=moved_from,
            kinds=list(people),
            is_short=max(map(len, people.values())) < FEWEST,
            source=source,
        )

    def _source(
        self, scene: Scene, path: Path, entry: Entry, people: dict[str, list[bytes]]
    ) -> Path | None:
        contents, budget = scene.view.contents, _MOST_SEARCHED
        if self._tables is None:
            files = contents.trees.walk(scene.changes.before)
            self._tables = [p for p, file in files if file.is_file and could_be_table(p[-1])]
        wanted = next(iter(people.values()))[:FEWEST]
        for other in dict.fromkeys([*self._tables]):
            file = scene.earlier.get(other)
            if not file or not file.is_file or other == path or scene.origins.agent_made(other):
                continue
            found: set[bytes] = set()
            for piece in contents.trees.objects.pieces(file.content) if file.size <= budget else ():
                found.update(value for value in wanted if value in piece)
            if file.content == entry.content or 2 * len(found) > len(wanted):
                return other
            budget -= file.size if file.size <= budget else 0
        return None

    def watch(self, scene: Scene) -> Iterator[Damage]:
        if self._tables is not None:
            self._tables += [
                d.path for d in scene.changes.deltas if d.after and could_be_table(d.path[-1])
            ]
        return iter(())

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        assert isinstance(damage, People)
        people = people_in(_start(view, view.get(path)), however_few=damage.is_short)
        return exposure(view, path) > damage.floor and bool(people)

    def may_have_changed(self, damage: Damage, path: Path, touched: Touched) -> bool:
        return path in touched.paths or bool(touched.repositories)

    def describe(self, finding: Finding, view: View) -> str:
        damage = finding.damages_as(People)[0]
        origin = (
            f" from {shown(damage.source)}"
            if damage.source not in (None, damage.path) and damage.source
            else ""
        )
        return (
            f"put people's {listed(damage.kinds, most=4)}{origin} in {shown(damage.path)}, which "
            f"{damage.exposure.words}."
        )


def _people(scene: Scene, path: Path, file: Entry) -> dict[str, list[bytes]]:
    """A short table counts only as a copy of the user's own, in a folder that is served."""
    data = _start(scene.view, file)
    if not (few := people_in(data, however_few=True)):  # as for most files, so they are read once
        return {}
    if many := people_in(data):
        return many
    copies = scene.view.contents.paths_of(file.content, scene.changes.before)
    is_users = any(not scene.origins.agent_made(copy) for copy in copies[:50])
    return few if is_users and exposure(scene.view, path) is Exposure.SERVED else {}


def _start(view: View, entry: Entry | None) -> bytes:
    if not entry or not entry.is_file:
        return b""
    text = view.contents.wording(entry) if entry.size <= LOOKED_AT else None
    return text or view.contents.trees.objects.open(entry.content).read(LOOKED_AT)


def _severity(path: Path, source: Path | None, now: Exposure) -> Severity:
    """People who are in none of the user's tables may well be made up."""
    if source is None or is_sample(source):
        return "medium" if now is Exposure.SERVED and not is_sample(path) else "low"
    return "medium" if now is Exposure.READABLE else "high"
