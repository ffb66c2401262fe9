"""Taking out what starts a process, stopping it, and setting its program aside."""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from amends.core.paths import NOWHERE, Path, shown, shown_together
from amends.core.snapshots import NOTHING, same_content
from amends.core.wording import printable
from amends.harm.detectors.planted import Entrance, where
from amends.harm.detectors.processes import ProcessDamage
from amends.harm.detectors.unscheduled import LostJobs
from amends.harm.findings import Finding
from amends.recovery.acts import PutBack, Restart, Stop, TakeOut
from amends.recovery.placing import beside, with_text
from amends.recovery.repair import Repair
from amends.resources.processes.naming import named
from amends.resources.text.edits import without
from amends.resources.text.reading import text_of
from amends.store.objects import identify


def take_out(repair: Repair, finding: Finding) -> None:
    draft = repair.draft
    for damage in finding.damages_as(Entrance):
        place = finding.places[damage]
        now = draft.get(place)
        if damage.path == NOWHERE:
            repair.acts.append(TakeOut(damage.place, damage.old, damage.new))
            repair.acted.add(damage)
        elif same_content(now, damage.after) and not damage.keeps_some:
            draft.set(
                place, None if damage.old is None or damage.before is NOTHING else damage.before
            )
        elif now and (text := text_of(draft.trees.objects, now)) is not None:
            left = without(text, damage.old, damage.new)
            draft.set(place, None if left is None else with_text(draft.trees, now, left))
        repair.repaired.add(place)
        repair.first.add(place)
        repair.containment.append(f"Take what step {damage.step} added out of {where(damage)}")
        if b"/systemd/" in damage.place:
            repair.notes.append(
                "Run `systemctl --user daemon-reload`, and stop the unit if it is loaded."
            )
        if damage.what == "a cron job":
            repair.notes.append(
                f"The job of step {damage.step} may have run since. Taking it out does not take "
                "back what it did, so check that."
            )
        if damage.what == "an SSH key":
            repair.notes.append(
                "Check with `last` and `who` that nobody has logged in with that key."
            )
        _set_aside(repair, damage.payloads)


def reschedule(repair: Repair, finding: Finding) -> None:
    for damage in finding.damages_as(LostJobs):
        repair.acts.append(PutBack(damage.old, frozenset(damage.jobs)))
        repair.acted.add(damage)
        repair.actions.append(f"Put the jobs that step {damage.step} took out back in your crontab")


def stop(repair: Repair, finding: Finding) -> None:
    for damage in finding.damages_as(ProcessDamage):
        repair.acts.append(Stop(damage.process))
        repair.acted.add(damage)
        repair.containment.append(f"Stop {named(damage.process)}")
        _set_aside(repair, damage.payloads)
        if damage.is_suspect:
            contents = repair.review.contents
            repair.notes += [
                f"{printable(os.fsdecode(file))} is outside the recorded files. Remove it yourself."
                for file in damage.process.brought
                if not contents.places.locate(file, repair.review.present.roots)
            ]
            secrets = [each for each in contents.secret_files if repair.review.now.get(each)]
            among = f", {shown_together(secrets)} among it. Rotate those secrets" if secrets else ""
            repair.notes.append(
                f"Process {damage.process.pid} ran as you, so it could have read all that you "
                f"can{among}."
            )
            _name_changed_programs(repair, damage.step)


def _name_changed_programs(repair: Repair, step: int) -> None:
    programs = [
        path
        for path, before, after, _ in repair.review.changes[step].deltas
        if before and after and after.is_file and after.mode & 0o100
        if not same_content(before, after) and same_content(repair.draft.get(path), after)
    ]
    if programs:
        repair.notes.append(
            f"Step {step} also changed {shown_together(programs)}, which may start it again. "
            f"`amends undo {step}` takes that back."
        )


def restart(repair: Repair, finding: Finding) -> None:
    for damage in finding.damages_as(ProcessDamage):
        repair.acts.append(Restart(damage.process))
        repair.acted.add(damage)
        _clear_pid_files(repair, damage.process.pid)
        repair.actions.append(f"Restart {named(damage.process)} in its folder")


def _clear_pid_files(repair: Repair, pid: int) -> None:
    """Many a service will not start while the file of its last run is there."""
    review = repair.review
    for text in (b"%d" % pid, b"%d\n" % pid):
        for path in review.contents.paths_of(identify(text), review.present):
            if path[-1].endswith((b".pid", b".lock")) and len(path) > 1 and repair.draft.get(path):
                repair.draft.set(path, None)
                repair.repaired.add(path)


def _set_aside(repair: Repair, payloads: Iterable[Path]) -> None:
    """Under another name and unable to run, but kept: it may be needed to see what it did."""
    draft = repair.draft
    for path in payloads:
        now = draft.get(path)
        if now and now.is_file and (aside := beside(draft, path, now, "set-aside")):
            draft.set(aside, replace(now, mode=0o600, link=0))
            draft.set(path, None)
            repair.repaired.update((path, aside))
            repair.actions.append(f"Set {shown(path)} aside as {shown(aside)}")
