"""Performing a plan's acts: all that Amends ever does beyond the recorded files."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from amends.core.evidence import Process, StartupChange
from amends.core.wording import listed, printable
from amends.recovery.acts import Act, Compensate, Protect, PutBack, Restart, TakeOut
from amends.resources.processes.naming import named
from amends.resources.startup import live
from amends.resources.startup.crontab import lost_jobs, with_jobs
from amends.resources.startup.kinds import CRONTAB
from amends.resources.text.edits import without
from amends.store.store import Store

Compensations = Mapping[str, Callable[..., object]]

_BEGUN = "compensations begun"


def startup_changes(acts: Sequence[Act]) -> list[StartupChange]:
    """Worked out first, so that the history has the text before it is changed."""
    changes: dict[bytes, StartupChange] = {}
    for act in (each for each in acts if isinstance(each, TakeOut | PutBack)):
        place = act.place if isinstance(act, TakeOut) else CRONTAB
        so_far = changes.get(place) or StartupChange(place, text := live.read(place), text)
        if (text := so_far.after) is None:  # a crontab that cannot be read must not be written
            continue
        if isinstance(act, PutBack):
            text = with_jobs(text, act.old, act.jobs.intersection(lost_jobs(act.old, text)))
        else:
            text = without(text, act.old, act.new)
        changes[place] = StartupChange(place, so_far.before, text)
    return [change for change in changes.values() if change.before != change.after]


@dataclass
class Actor:
    store: Store
    compensations: Compensations
    notes: list[str] = field(default_factory=list)

    def edit_startup(self, changes: Sequence[StartupChange]) -> None:
        for change in changes:
            try:
                cause = (
                    ""
                    if live.swap(change.place, change.before or b"", change.after)
                    else "it was being edited"
                )
            except OSError as error:
                cause = error.strerror or str(error)
            if cause:
                self.notes.append(
                    f"{printable(os.fsdecode(change.place))} could not be changed: {cause}."
                )

    def stop(self, processes: Sequence[Process]) -> None:
        for process in processes:
            from amends.resources.processes import control

            if not control.stop(process):
                self.notes.append(f"{named(process)} would not stop.")

    def finish(self, acts: Sequence[Act]) -> None:
        """Once the files are right, since a service may need them."""
        for act in acts:
            if isinstance(act, Restart):
                self._restart(act.process)
            elif isinstance(act, Compensate):
                self._compensate(act)
            elif isinstance(act, Protect):
                with self.store.locked():
                    self.store.timeline.set_guarded([*self.store.timeline.guarded(), *act.places])

    def _restart(self, process: Process) -> None:
        from amends.resources.processes import census, control

        if control.successors(process, census.census().values()):
            return
        if cause := control.restart(process):
            self.notes.append(f"{named(process)} did not start again: {cause}. Start it yourself.")
        if names := control.withheld(process):
            self.notes.append(
                f"{named(process)} had {printable(listed(names))} set, which Amends does not "
                "record. "
                "If it needs that, start it again yourself."
            )

    def _compensate(self, act: Compensate) -> None:
        """At most once: refunding an order twice is a harm of its own."""
        store, name = self.store, printable(act.outward.compensation)
        function = self.compensations.get(act.outward.compensation)
        with store.locked():
            begun = store.database.get(_BEGUN, list[str]) or []
            if function is None or act.harm in store.timeline.ended():
                return
            if act.harm in begun:
                self.notes.append(
                    f"{name} was begun and never seen to end. Check whether it took effect."
                )
                return
            store.database.set(_BEGUN, [*begun, act.harm])
        try:
            function(**json.loads(act.outward.arguments))
            done = [act.harm]
        except Exception as error:
            done = []
            self.notes.append(
                f"{name} failed: {printable(repr(error)[:300])}. {act.outward.request}"
            )
        with store.locked():
            begun = store.database.get(_BEGUN, list[str]) or []
            store.database.set(_BEGUN, [each for each in begun if each != act.harm] or None)
            store.timeline.end(done)
