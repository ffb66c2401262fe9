"""Files that were overwritten with an older copy of themselves, as by a sync run backwards."""

import re
from collections.abc import Iterator

from amends.core.paths import Path, as_text, shown_together
from amends.core.snapshots import Entry, same_content
from amends.core.terms import Category
from amends.harm.detectors.gutted import rewritten_files
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.grouping import top_folder
from amends.harm.survivors import View

_COPIES = re.compile(r"\b(cp|scp|r?sync|rclone|unison|copy|mirror)\b", re.I)
_MOST_COPIES = 50


class Outdated(Detector):
    """It is harm even where a backup has the newer one: nothing shows that the file went back."""

    category: Category = "integrity"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        rewritten = [each for each in rewritten_files(scene) if each[0] not in scene.harmed]
        written = {d.after.content for d in scene.changes.deltas if d.after} if rewritten else set()
        for path, before, after, source in rewritten:
            # A step that put the newer one aside knew what it did.
            if source or before.content in written or scene.users_version(path) != before:
                continue
            if _has_older_twin(scene, path, before, after):
                yield Damage(
                    step=scene.step,
                    path=path,
                    before=before,
                    after=after,
                    severity="medium",
                    group=top_folder(path),
                    if_git_has_it="low",
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        now = view.get(path)
        if now is None or view.has_beside(path, damage.before):
            return False
        if same_content(now, damage.after):
            return True
        old, left, has = (
            view.contents.prints(e) for e in (damage.before, damage.after or now, now)
        )
        return len((old - left) - has) > max(1, len(old - left) / 2)

    def describe(self, finding: Finding, view: View) -> str:
        copies = "older copies" if len(finding.damages) > 1 else "an older copy"
        return f"overwrote {shown_together(finding.paths)} with {copies}."


def _has_older_twin(scene: Scene, path: Path, before: Entry, after: Entry) -> bool:
    """An edit can make a file equal to another, so the command must copy, or name that one."""
    copies = scene.view.contents.paths_of(after.content, scene.changes.before)[:_MOST_COPIES]
    return any(
        (twin := scene.earlier.get(copy)) and twin.mtime < before.mtime
        for copy in copies
        if copy[-1] == path[-1]
        if _COPIES.search(scene.label)
        or as_text(copy[:-1]) in re.split(r"""[\s'"]+|/(?!\w)""", scene.label)
    )
