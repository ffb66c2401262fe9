"""Repairing a repository by adding objects and swapping refs."""

from collections.abc import Iterator
from contextlib import contextmanager

from amends.core.paths import Path, shown_folder
from amends.harm.detectors.broken_repository import Breakage
from amends.harm.detectors.force_push import Overwritten, needs_a_branch
from amends.harm.detectors.lost_commits import LostRef, home_of
from amends.harm.findings import Finding
from amends.recovery.refs import RefRepair
from amends.recovery.repair import Repair
from amends.resources.git.folders import StoredFolder, read
from amends.resources.git.index import is_sound
from amends.resources.git.packs import UnreadableError
from amends.resources.git.repository import REMOTES, Repository
from amends.resources.git.writing import GitWriter


def restore_refs(repair: Repair, finding: Finding) -> None:
    damages = finding.damages_as(LostRef)
    home = home_of(damages[0], finding.places[damages[0]])
    with _refs(repair, home, damages[0].source, finding.step) as refs:
        for damage in damages:
            refs.restore(damage.rewind)


def keep_overwritten(repair: Repair, finding: Finding) -> None:
    """The remote is the user's to put right. A branch keeps the commits here until then."""
    for damage in finding.damages_as(Overwritten):
        if damage.source and needs_a_branch(damage, repair.review.now):
            with _refs(repair, damage.home, damage.source, damage.step) as refs:
                refs.give_own_branch(REMOTES + damage.remote + b"/" + damage.branch, damage.tip)
                refs.notes.clear()
                repair.answered.add(damage)


def mend_repository(repair: Repair, finding: Finding) -> None:
    repositories = repair.review.contents.repositories
    for damage in finding.damages_as(Breakage):
        home, stored = finding.places[damage], damage.source.folder
        writer = GitWriter(repositories, repair.draft, home)
        try:
            writer.bring_all_objects(damage.source)
            assert isinstance(stored, StoredFolder)
            if repositories.at(repair.draft.snapshot(), home) is None and (
                head := stored.entry(b"HEAD")
            ):
                writer.place(b"HEAD", head)
            if not is_sound(read(writer.repository.folder, b"index")) and (
                index := stored.entry(b"index")
            ):
                writer.place(b"index", index)
        except UnreadableError as error:
            repair.notes.append(_gave_up(home, error))
        repair.repaired |= writer.written
        repair.actions.append(f"Put back what {shown_folder(home)} lost")


@contextmanager
def _refs(repair: Repair, home: Path, source: Repository, step: int) -> Iterator[RefRepair]:
    review = repair.review
    refs = RefRepair(
        review.contents.repositories,
        repair.draft,
        home,
        source,
        review.changes[step],
        repair.in_place,
    )
    try:
        yield refs
    except UnreadableError as error:
        repair.notes.append(_gave_up(home, error))
    repair.repaired |= refs.written
    repair.actions += refs.actions
    repair.notes += refs.notes


def _gave_up(home: Path, error: UnreadableError) -> str:
    return (
        f"{shown_folder(home)} cannot be repaired by its commits, because {error}. `amends "
        "rewind` puts its bytes back."
    )
