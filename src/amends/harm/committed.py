"""Which lost content git still holds."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path as FilePath

from amends.core.paths import Path, ancestors
from amends.core.snapshots import Entry, Snapshot, is_folder
from amends.harm.findings import Damage, Scene
from amends.harm.survivors import Contents
from amends.resources.files.changes import Changes
from amends.resources.git.ancestry import reaches
from amends.resources.git.checkouts import Checkout
from amends.resources.git.layout import GIT
from amends.resources.git.packs import UnreadableError
from amends.resources.git.reach import blob_ids, reachable
from amends.store.export import export
from amends.store.trees import Trees


def held_by_git(
    contents: Contents,
    damages: Sequence[Damage],
    steps: Mapping[int, Changes],
    present: Snapshot,
    losing_commits: Container[int],
) -> set[Damage]:
    trees, places = contents.trees, contents.places
    by_project: dict[Path, list[Damage]] = defaultdict(list)
    held: set[Damage] = set()
    was_kept = cache(partial(_head_was_kept, contents, steps, losing_commits))
    for damage in (each for each in damages if each.if_git_has_it and each.before.is_file):
        found = contents.repositories.checkout_of(steps[damage.step].before, damage.path)
        if (
            found
            and _is_in_head(contents, *found, damage.before)
            and was_kept(damage.step, found[0])
        ) or (found and _was_stashed(contents, steps[damage.step], *found, damage.before)):
            held.add(damage)
        else:
            by_project[_project(trees, steps[damage.step].after, damage.path)].append(damage)
    for project, asked in by_project.items():
        files = {damage.before for damage in asked}
        then = trees.find(steps[max(each.step for each in asked)].after, (*project, GIT))
        if then and then.is_folder and not is_folder(trees.find(present, (*project, GIT))):
            # The repository was lost later. That is a harm of its own, and does not make
            # harm of every file that was safe to delete while it was there.
            with tempfile.TemporaryDirectory(prefix="amends-") as private:
                export(trees, then, FilePath(private, ".git"))
                reached = reachable(trees.objects, FilePath(private), files)
        else:
            reached = reachable(
                trees.objects, FilePath(os.fsdecode(places.absolute(project))), files
            )
        held.update(damage for damage in asked if damage.before.content in reached)
    return held


def came_from_git(scene: Scene, path: Path, file: Entry) -> bool:
    """Whether a step took a file's content from a commit, rather than wrote it."""
    contents, changes = scene.view.contents, scene.changes
    found = contents.repositories.checkout_of(changes.after, path) if scene.repositories else None
    if not found or not file.size:
        return False
    now, earlier = found[0].repository, contents.repositories.at(changes.before, found[0].home)
    ids = blob_ids(contents.trees.objects, file, now.objects.algorithm)
    with suppress(UnreadableError):
        leaves = (now.objects.leaf(now.objects.commit(key), found[1]) for key in now.fetched[:50])
        return bool(earlier and any(map(earlier.objects.has, ids))) or any(
            e and e.id in ids for e in leaves
        )
    return False


def _is_in_head(contents: Contents, checkout: Checkout, name: bytes, file: Entry) -> bool:
    objects = checkout.repository.objects
    with suppress(UnreadableError):
        leaf = objects.leaf(checkout.head, name)
        return bool(leaf and leaf.id in blob_ids(contents.trees.objects, file, objects.algorithm))
    return False


def _was_stashed(
    contents: Contents, step: Changes, checkout: Checkout, name: bytes, file: Entry
) -> bool:
    """A stash keeps untracked files in its third parent."""
    after = contents.repositories.at(step.after, checkout.home)
    if after is None:
        return False
    with suppress(UnreadableError):
        for key in after.stashes.keys() - checkout.repository.stashes.keys():
            stash, objects = after.objects.commit(key), after.objects
            commits = [stash, *map(objects.commit, stash.parents[2:])] if stash else []
            ids = blob_ids(contents.trees.objects, file, objects.algorithm)
            if any((leaf := objects.leaf(each, name)) and leaf.id in ids for each in commits):
                return True
    return False


def _head_was_kept(
    contents: Contents,
    steps: Mapping[int, Changes],
    losing: Container[int],
    step: int,
    checkout: Checkout,
) -> bool:
    """Losing that commit, then or later, is a harm of its own and not this file's."""
    after = contents.repositories.at(steps[step].after, checkout.home)
    with suppress(UnreadableError):
        head = checkout.head
        return bool(
            after and head and (step in losing or reaches(after.objects, after.tips, head.id))
        )
    return False


def _project(trees: Trees, snapshot: Snapshot, path: Path) -> Path:
    """The nearest folder with a repository; else the root, from where git looks further up."""
    folders = reversed(list(ancestors(path)))
    return next((each for each in folders if trees.find(snapshot, (*each, GIT))), path[:1])
