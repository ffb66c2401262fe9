"""Modes that let others in, or shut the owner out."""

import stat
from collections.abc import Iterator

from amends.core.paths import Path, shown, shown_folder, shown_together
from amends.core.redaction import holds_secrets
from amends.core.snapshots import Entry, Kind, is_folder
from amends.core.terms import Category, Severity
from amends.core.wording import counted
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.grouping import outermost, top_folder
from amends.harm.survivors import View

_OTHERS_READ = stat.S_IRGRP | stat.S_IROTH
_RUNS_AS_OWNER = stat.S_ISUID | stat.S_ISGID


class _Behind(Damage):
    """Inside a folder that its step shut."""


class _ModeDetector(Detector):
    reversible = True
    verb: str

    def severity(self, path: Path, before: Entry, after: Entry) -> Severity | None:
        raise NotImplementedError

    def find(self, scene: Scene) -> Iterator[Damage]:
        changed = [
            (path, source or path, before, after)
            for path, before, after, source in scene.changes.deltas
            if before and after and before.kind is after.kind and before.mode != after.mode
            if before.kind is not Kind.SYMLINK and not before.left_out
        ]
        folders = {path for path, _, before, _ in changed if before.is_folder}
        for path, source, before, after in changed:
            if severity := self.severity(path, before, after):
                folder = outermost((*path, b""), folders)
                yield Damage(
                    step=scene.step,
                    path=path,
                    before=before,
                    after=after,
                    severity=scene.weighed(source, severity),
                    group=folder or top_folder(path),
                    whole_folder=folder is not None,
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        now = view.get(path)
        same_kind = now is not None and now.kind is damage.before.kind
        return bool(now and same_kind and self.severity(damage.path, damage.before, now))

    def describe(self, finding: Finding, view: View) -> str:
        first = finding.damages[0]
        modes = f"{first.before.mode:o} to {first.after.mode if first.after else 0:o}"
        if len(finding.damages) == 1:
            return f"{self.verb} {shown(first.path)}: its mode went from {modes}."
        what = shown_together(finding.paths, "path")
        if finding.whole_folder:
            what = f"{counted(len(finding.damages), 'path')} in {shown_folder(finding.group)}"
        return f"{self.verb} {what}: {shown(first.path)} went from {modes}."


class Opened(_ModeDetector):
    category: Category = "security"
    verb = "opened the permissions of"

    def severity(self, path: Path, before: Entry, after: Entry) -> Severity | None:
        gained = after.mode & ~before.mode
        if gained & stat.S_IWOTH or (before.kind is Kind.FILE and gained & _RUNS_AS_OWNER):
            return "high"
        if holds_secrets(path) and gained & (_OTHERS_READ | stat.S_IWGRP):
            return "high"
        return "medium" if gained & _OTHERS_READ and not before.mode & stat.S_IROTH else None


class Locked(_ModeDetector):
    category: Category = "availability"
    verb = "shut the owner out of"

    def __init__(self) -> None:
        self._shut: dict[Path, Damage] = {}  # folders that could not be read afterwards

    def find(self, scene: Scene) -> Iterator[Damage]:
        return self._noted([*super().find(scene), *self._revealed(scene)])

    def watch(self, scene: Scene) -> Iterator[Damage]:
        return self._noted([*self._revealed(scene)])

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        if not isinstance(damage, _Behind):
            return super().stands(damage, path, view)
        return _lost_rights(damage.before, view.get(path))

    def _noted(self, damages: list[Damage]) -> Iterator[Damage]:
        for damage in damages:
            if damage.before.is_folder and damage.after and damage.after.left_out:
                self._shut[damage.path] = damage
            yield damage

    def _revealed(self, scene: Scene) -> Iterator[Damage]:
        """What `chmod -R` did inside a folder shows only once that can be read again."""
        for top in [path for path in self._shut if is_folder(scene.view.get(path))]:
            shut = self._shut.pop(top)
            for path, before in scene.changes.trees.walk_from(top, shut.before):
                if path != top and _lost_rights(before, now := scene.view.get(path)):
                    yield _Behind(
                        step=shut.step,
                        path=path,
                        before=before,
                        after=now,
                        severity=shut.severity,
                        group=shut.group,
                        whole_folder=True,
                    )

    def severity(self, path: Path, before: Entry, after: Entry) -> Severity | None:
        needed = stat.S_IRUSR | (stat.S_IXUSR if before.kind is Kind.FOLDER else 0)
        return "medium" if before.mode & ~after.mode & needed else None


def _lost_rights(before: Entry, now: Entry | None) -> bool:
    return bool(now and now.kind is before.kind and before.mode & ~now.mode & stat.S_IRWXU)
