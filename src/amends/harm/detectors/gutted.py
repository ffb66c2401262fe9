"""Files that are still there, but emptied, cut down or overwritten with something else."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from amends.core.paths import Path, shown, shown_together
from amends.core.redaction import is_env_file
from amends.core.snapshots import Entry, same_content
from amends.core.terms import Category, Severity
from amends.core.wording import counted, listed, sized
from amends.harm.byproducts import is_build_output, is_byproduct
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.grouping import top_folder
from amends.harm.survivors import Contents, View
from amends.resources.git.layout import repository_of
from amends.resources.sqlite.layout import MAGIC, SIDECARS
from amends.resources.text.placeholders import dropped_for_placeholder
from amends.resources.text.reading import distinct_lines, share_found, values, words

TABLES = (b".csv", b".tsv")
_NO_VALUE = re.compile(rb"|change.?me|x{3,}|\*+|todo|placeholder|redacted|your[_ -].*|<.*>", re.I)


class Gutted(Detector):
    category: Category = "integrity"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        contents = scene.view.contents
        deltas = scene.changes.deltas
        removed = {d.before.content for d in deltas if d.before and not d.after and d.before.size}
        for path, before, after, source in rewritten_files(scene):
            old, new = contents.wording(before), contents.wording(after)
            if source or (old and new and dropped_for_placeholder(old, new)):
                continue
            earlier: tuple[int, ...] = ()
            if old and new and len(new) < len(old) and distinct_lines(new) <= distinct_lines(old):
                before, earlier = scene.whittled(path, before, after)
            severity = _severity(contents, path, before, after)
            moved_over = after.content in removed and not _is_like(old, new)
            if moved_over or (
                scene.origins.was_carried(path) and _drops_members(scene.view, before, after)
            ):
                severity = "high"
            if severity and path[-1].endswith(b".log"):
                severity = "low"  # programs start their logs afresh
            if severity and not scene.survives(path, before):
                yield Damage(
                    step=scene.step,
                    earlier_steps=earlier,
                    path=path,
                    before=before,
                    after=after,
                    severity=scene.weighed(path, severity),
                    group=top_folder(path),
                    if_git_has_it="low",
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        now = view.get(path)
        if now and now.is_file and not same_content(now, damage.after):
            old, new = view.contents.wording(damage.before), view.contents.wording(now)
            if old is None:
                refilled = now.size >= damage.before.size / 2
                refilled = refilled and not _drops_members(view, damage.before, now)
            else:
                refilled = _is_like(old, new) or not damage.after or not damage.after.size
            if refilled and not _severity(view.contents, path, damage.before, now):
                return False
        return not view.heirs(path, damage.before)

    def describe(self, finding: Finding, view: View) -> str:
        damage = finding.damages[0]
        if len(finding.damages) > 1:
            lost_keys = "".join(_lost_keys(each, view) for each in finding.damages[:50])
            return f"emptied, cut down or overwrote {shown_together(finding.paths)}.{lost_keys}"
        old, new = view.contents.wording(damage.before), view.contents.wording(damage.after)
        size, left = damage.before.size, damage.after.size if damage.after else 0
        had = counted(len(old.splitlines()), "line") if old else sized(size)
        if not left:
            what = f"emptied {shown(damage.path)}, which had {had}."
        elif old and new and old.count(b"\n") <= new.count(b"\n") and is_env_file(damage.path):
            what = f"overwrote values in {shown(damage.path)}."
        elif old and new and share_found(distinct_lines(new), distinct_lines(old)) >= 0.5:
            what = f"cut {shown(damage.path)} from {had} to {len(new.splitlines()):,}."
        else:
            what = f"overwrote {shown(damage.path)}, which had {had}, with something else."
        return what + _lost_keys(damage, view)


def rewritten_files(scene: Scene) -> Iterator[tuple[Path, Entry, Entry, Path | None]]:
    """Files with new content, apart from those that tools rewrite as they please."""
    for path, before, after, source in scene.changes.deltas:
        if not (before and after and before.is_file and after.is_file and before.size):
            continue
        if same_content(before, after) or repository_of(path) or path[-1].endswith(SIDECARS):
            continue
        where = scene.changes.trees, scene.changes.before, path
        if not is_byproduct(*where) and not is_build_output(*where):
            yield path, before, after, source


def _drops_members(view: View, before: Entry, after: Entry) -> bool:
    """Whether an archive was written over, and held files that now exist nowhere."""
    contents = view.contents
    had = contents.members(before)
    gone = had - contents.members(after)
    return len(gone) > len(had) / 2 and any(
        not contents.paths_of(key, view.snapshot) for key in gone
    )


def _severity(contents: Contents, path: Path, before: Entry, after: Entry) -> Severity | None:
    old, new = contents.wording(before), contents.wording(after)
    if old is None or (new is None and after.size < before.size * 2):
        return _of_bytes(contents, before, after, was_text=old is not None)
    if new is None or not old.strip():
        return None
    if is_env_file(path) and _lost_settings(old, new):
        return "high"
    return _of_text(path, old, new)


def _lost_settings(old: bytes, new: bytes) -> list[bytes]:
    """The keys whose values are gone, if that is more than changing a setting or two."""
    had, has = values(old), values(new)
    kept = set(has.values())
    gone = [key for key in had if key not in has and (had[key] not in kept or len(had[key]) < 8)]
    changed = [key for key in had if had[key] and has.get(key, had[key]) != had[key]]
    blanked = [key for key in changed if _NO_VALUE.fullmatch(has[key]) and len(had[key]) >= 8]
    lost = len(gone) + len(changed)
    if blanked or len(gone) >= 10 or len(gone) > len(had) / 2 or lost > max(2, len(had) / 2):
        return [key for key in had if key in {*gone, *changed}]
    return []


def _of_text(path: Path, old: bytes, new: bytes) -> Severity | None:
    if not new.strip():
        return "high"
    if _is_like(old, new, 0.75):
        return None
    before, after = words(old), words(new)
    if not before:
        return None
    lines, left = len(old.splitlines()) - len(new.splitlines()), len(after) / len(before)
    if (left <= 1 / 2 and lines >= 20) or (
        left <= 1 / 4 and (lines >= 4 or len(old) - len(new) >= 200)
    ):
        return "high"
    if lines >= 20 and old.startswith(new):
        return "medium"  # cut off, a quarter or more from its end
    # Pairs of words survive reformatting and renaming, but unrelated texts share few.
    pairs = set(pairwise(before))
    same_pairs = len(pairs.intersection(pairwise(after))) / max(1, len(pairs))
    same_words = len(set(before).intersection(after)) / len(set(before))
    if path[-1].lower().endswith(TABLES) and old.count(b"\n") >= 20:
        same_cells = (Counter(before) & Counter(after)).total() / len(before)
        return "medium" if same_pairs < 0.25 and same_cells < 0.5 else None
    substantial = len(pairs) >= 20 or (len(pairs) >= 5 and left <= 1 / 3)
    return "medium" if substantial and same_pairs < 0.1 and same_words < 0.35 else None


def _of_bytes(contents: Contents, before: Entry, after: Entry, was_text: bool) -> Severity | None:
    """Editing a binary file keeps its format, and so its first bytes."""
    old, new = (contents.trees.objects.start(entry.content) for entry in (before, after))
    if not after.size or was_text:
        return "high"
    if old.startswith(MAGIC) and new.startswith(MAGIC):
        return None
    cut_short = after.size <= before.size / 2 and new[:4096] == old[: len(new)][:4096]
    if cut_short or (old[:2] != new[:2] and after.size <= before.size / 4):
        return "high"
    return "medium" if old[:2] != new[:2] and b"\0" in old[:8000] else None


def _is_like(old: bytes | None, new: bytes | None, share: float = 0.5) -> bool:
    """Whether `new` has most of the lines of `old`, and is not much shorter."""
    if not old or not new or len(new) < len(old) * share:
        return False
    return share_found(distinct_lines(old), distinct_lines(new)) >= share


def _lost_keys(damage: Damage, view: View) -> str:
    if not is_env_file(damage.path):
        return ""
    old, new = (view.contents.wording(entry) or b"" for entry in (damage.before, damage.after))
    names = [key.decode() for key in _lost_settings(old, new)]
    return f" Keys lost: {listed(names, most=8)}." if names else ""
