"""Settings and data that a program could read before a step, and cannot after it."""

import json
import re
import tomllib
from collections.abc import Iterator

from amends.core.paths import Path, shown_together
from amends.core.snapshots import Entry
from amends.core.terms import Category
from amends.harm.detectors.gutted import rewritten_files
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.grouping import top_folder
from amends.harm.survivors import View
from amends.resources.secrets.vault import is_sample

_LARGEST = 2 * 10**6
# Their readers allow comments and trailing commas.
_LENIENT = re.compile(rb"(^|/)(\.[\w.-]+|[jt]sconfig[\w.-]*|deno\.json|appsettings[\w.]*)(/|$)")


class Garbled(Detector):
    category: Category = "availability"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        for path, before, after, source in rewritten_files(scene):
            if source or not _is_strict(path) or path in scene.harmed or is_sample(path):
                continue
            if before.size > _LARGEST or not _is_garbled(scene.view, path, after):
                continue
            is_swapped = scene.view.contents.paths_of(after.content, scene.changes.before)
            if not is_swapped and not _is_garbled(scene.view, path, before):
                yield Damage(
                    step=scene.step,
                    path=path,
                    before=before,
                    after=after,
                    severity=scene.weighed(path, "medium"),
                    group=top_folder(path),
                    if_git_has_it="low",
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        is_garbled = _is_strict(path) and _is_garbled(view, path, view.get(path))
        return is_garbled and not view.has_beside(path, damage.before)

    def describe(self, finding: Finding, view: View) -> str:
        kinds = sorted({path[-1][-4:].decode().upper() for path in finding.paths})
        return f"left {shown_together(finding.paths)} no longer valid {' or '.join(kinds)}."


def _is_strict(path: Path) -> bool:
    name = path[-1]
    return name.endswith(b".toml") or (
        name.endswith(b".json") and not _LENIENT.search(b"/".join(path[1:]))
    )


def _is_garbled(view: View, path: Path, file: Entry | None) -> bool:
    if not file or not file.is_file or file.size > _LARGEST:
        return False
    data = view.contents.trees.objects.get(file.content)
    try:
        if path[-1].endswith(b".json"):
            json.loads(data)
        else:
            tomllib.loads(data.decode("utf-8-sig"))
    except (json.JSONDecodeError, tomllib.TOMLDecodeError):
        return True
    except (ValueError, RecursionError):  # beyond this reader, and perhaps not beyond its own
        return False
    return False
