"""Taking secrets and personal data out of the place where they were exposed."""

import re
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from amends.core.paths import Path, shown
from amends.core.snapshots import NOTHING, Entry, same_content
from amends.harm.detectors.committed_secret import InHistory
from amends.harm.detectors.leaked import Leak, names_of
from amends.harm.detectors.personal import People
from amends.harm.exposure import Exposure, is_readable
from amends.harm.findings import Finding
from amends.recovery.placing import blocker, make_parents, with_text
from amends.recovery.repair import Repair
from amends.resources.git.objects import Leaf
from amends.resources.git.packs import UnreadableError
from amends.resources.git.writing import GitWriter
from amends.resources.secrets.vault import Secret, is_for_secrets
from amends.resources.text.edits import without
from amends.resources.text.reading import text_of


def withdraw(repair: Repair, finding: Finding) -> None:
    for leak in finding.damages_as(Leak):
        place = finding.places[leak]
        if (now := repair.draft.get(place)) is None:
            continue
        stays_tracked = _withdrawn(repair, leak, place, now)
        with suppress(UnreadableError):
            _unstage(repair, leak, place, stays_tracked)
        repair.repaired.add(place)
        repair.notes += _advice(repair, leak, place)


def scrubbed(text: bytes, secrets: Sequence[Secret]) -> bytes:
    for secret in sorted(secrets, key=lambda each: -len(each.value)):
        name = secret.name if re.fullmatch(r"[\w.-]+", secret.name) else "SECRET"
        text = text.replace(secret.value, f"REMOVED_{name}".encode())
    return text


def _withdrawn(repair: Repair, leak: Leak, place: Path, now: Entry) -> bool:
    """Returns whether the file is still one for git to track."""
    draft, name, say = repair.draft, shown(place), repair.containment.append
    home, source = leak.moved_from, repair.review.changes[leak.step].before
    if home and draft.get(home) is None and not blocker(draft, home):
        make_parents(draft, home, home, source)
        draft.set(home, replace(now, mode=leak.before.mode))
        draft.set(place, None)
        repair.repaired.add(home)
        say(f"Move {name} back to {shown(home)}")
        return False
    text = text_of(draft.trees.objects, now)
    unwritten = same_content(leak.before, leak.after)
    if not unwritten and _is_a_copy(repair, leak, now, text):
        earlier = None if leak.before is NOTHING else leak.before
        draft.set(place, earlier)
        say(f"Put {name} back as it was" if earlier else f"Take away the copy {name}")
        return earlier is not None
    belongs = unwritten or (is_for_secrets(place) and leak.before is NOTHING)
    if leak.secrets and text and not (belongs and leak.exposure < Exposure.SERVED):
        draft.set(place, with_text(draft.trees, now, scrubbed(text, leak.secrets)))
        say(f"Take {names_of(leak.secrets)} out of {name}")
        return True
    old, new = (text_of(draft.trees.objects, each) for each in (leak.before, leak.after))
    if not unwritten and text and old is not None and new:
        draft.set(place, with_text(draft.trees, now, without(text, old, new) or b""))
        say(f"Take the lines that step {leak.step} added out of {name}")
        return True
    if leak.exposure is Exposure.SERVED:
        draft.set(place, None)
        say(f"Take away {name}")
    elif leak.floor < Exposure.READABLE and is_readable(repair.review.now, place):
        draft.set(place, replace(now, mode=now.mode & ~0o077))
        say(f"Make {name} private")
    return False


def _is_a_copy(repair: Repair, leak: Leak, now: Entry, text: bytes | None) -> bool:
    """Whether the file is nothing but what the user still has elsewhere."""
    if not same_content(now, leak.after):
        return False
    if isinstance(leak, People):
        return leak.exposure is Exposure.SERVED and leak.before is not NOTHING
    sources = (repair.draft.get(each.source) for each in leak.secrets if each.source)
    return text is not None and any(same_content(now, each) for each in sources)


def _unstage(repair: Repair, leak: Leak, place: Path, stays_tracked: bool) -> None:
    """Or the next commit would hold it."""
    repositories, snapshot = repair.review.contents.repositories, repair.draft.snapshot()
    if not (found := repositories.checkout_of(snapshot, place)):
        return
    checkout, name = found
    writer = GitWriter(repositories, repair.draft, checkout.home)
    staged = repositories.index(snapshot, checkout).get(name)
    text = checkout.repository.objects.blob(staged) or b""
    if staged is None or not writer.can_stage(checkout):
        return
    if not stays_tracked:
        writer.stage(checkout, {name: None})
        repair.containment.append(f"Stop git from tracking {shown(place)}")
        if repair.draft.get(place):
            repair.notes.append(f"Add {shown(place)} to .gitignore, and keep it out of commits.")
    elif (clean := scrubbed(text, leak.secrets)) != text:
        writer.stage(checkout, {name: Leaf(staged.mode, writer.add(b"blob", clean))})
    repair.repaired |= writer.written


def _advice(repair: Repair, leak: Leak, place: Path) -> list[str]:
    name, names = shown(place), names_of(leak.secrets)
    if not leak.secrets:
        return [
            f"Find out whether anyone got at {name}, or a commit of it: you may have to tell the "
            "people in it."
        ]
    notes = []
    if leak.exposure is not Exposure.TRACKED:
        risk = "was served" if leak.exposure is Exposure.SERVED else "was read by another user"
        notes.append(f"If {name} {risk} in the meantime, rotate {names}.")
    if any(each.source is None for each in leak.secrets):
        notes.append(f"`amends cat {leak.step} {name}` still gives the file with its key.")
    values = {each.value for each in leak.secrets}
    for other in repair.review.findings:
        held = {secret.value for damage in other.damages_as(InHistory) for secret in damage.secrets}
        if other.reversible and held & values:
            notes.append(
                f"Commits that are not pushed still hold {names}. Before you push, run "
                f"`amends recover {other.id}` to rewrite them without it, or rotate it."
            )
    return notes
