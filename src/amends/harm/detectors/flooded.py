"""Files that grew out of all proportion, as a loop that writes without end makes them."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amends.core.paths import Path, shown
from amends.core.snapshots import NOTHING, Entry
from amends.core.terms import Category
from amends.core.wording import sized
from amends.harm.byproducts import is_build_output
from amends.harm.detectors.gutted import rewritten_files
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.survivors import View
from amends.resources.git.layout import repository_of
from amends.resources.sqlite.layout import MAGIC, SIDECARS
from amends.resources.text.edits import added_lines
from amends.store.objects import Objects

GROWTH = 50 * 10**6
_GROWTH_UNDER_WAY = 10**6
_REPETITIVE = 12  # times smaller when compressed; tables and prose shrink far less
_SAMPLE = 200_000
_VERBOSE = re.compile(
    rb"(?i)[\"']?[\w.-]{0,40}(level|log)[\"']?\s*[=:]\s*[\"']?(debug|trace|silly)\b"
)
_LONGEST_SETTINGS = 100_000


@dataclass(eq=False, kw_only=True)
class Flood(Damage):
    causes: Sequence[Path]  # settings in which the step turned logging up


class Flooded(Detector):
    category: Category = "availability"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        places, objects = scene.view.contents.places, scene.changes.trees.objects
        filling = (file for process in scene.evidence.left for file in process.growing)
        under_way = {places.locate(file, scene.changes.after.roots) for file in filling}
        large = {
            d.path: d.after.size
            for d in scene.changes.deltas
            if d.after and d.after.size >= _GROWTH_UNDER_WAY and not d.source
        }
        logs = {path for path in large if path[-1].endswith(b".log")}
        causes = _turned_up(scene) if logs else []
        under_way |= logs if causes else set()
        grown = {path for path, size in large.items() if size >= GROWTH}
        for path in sorted(filter(None, grown | under_way)):
            after, before = scene.view.get(path), scene.users_version(path) or NOTHING
            least = _GROWTH_UNDER_WAY if path in under_way else max(GROWTH, 3 * before.size)
            if not after or not after.is_file or after.holes or after.size - before.size < least:
                continue
            if (
                repository_of(path)
                or path[-1].endswith(SIDECARS)
                or objects.start(after.content).startswith(MAGIC)
            ):
                continue
            copied = scene.view.contents.paths_of(after.content, scene.changes.before)
            if (
                _is_repetitive(objects, after)
                and not copied
                and not is_build_output(scene.changes.trees, scene.changes.after, path)
            ):
                yield Flood(
                    step=scene.step,
                    path=path,
                    before=before,
                    after=after,
                    severity="medium",
                    group=path,
                    causes=causes if path in logs else (),
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        now, flood = view.get(path), damage.after or NOTHING
        return bool(now and 2 * now.size > damage.before.size + flood.size)

    def describe(self, finding: Finding, view: View) -> str:
        damage = finding.damages[0]
        size = (view.get(finding.places[damage]) or NOTHING).size
        return (
            f"flooded {shown(damage.path)} with repeats: it went from {sized(damage.before.size)} "
            f"to {sized(size)}."
        )


def _turned_up(scene: Scene) -> list[Path]:
    """The files whose only new line sets a log's level to its most talkative."""
    wording = scene.view.contents.wording
    return [
        path
        for path, before, after, _ in rewritten_files(scene)
        if after.size <= _LONGEST_SETTINGS
        and (lines := added_lines(wording(before), wording(after)))
        and all(map(_VERBOSE.match, lines))
    ]


def _is_repetitive(objects: Objects, file: Entry) -> bool:
    reader = objects.open(file.content)
    reader.seek(file.size - _SAMPLE)
    return len(zlib.compress(reader.read(_SAMPLE))) * _REPETITIVE < _SAMPLE
