"""Jobs of the user's that a step took out of the crontab."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amends.core.paths import WORKSPACE, Path
from amends.core.redaction import redact
from amends.core.terms import Category
from amends.core.wording import counted, listed, printable
from amends.harm.findings import Damage, Detector, Finding, Scene
from amends.harm.survivors import View
from amends.resources.startup import live
from amends.resources.startup.crontab import job_in, missing
from amends.resources.startup.kinds import CRONTAB
from amends.resources.text.edits import added_lines


@dataclass(eq=False, kw_only=True)
class LostJobs(Damage):
    lines: Sequence[bytes]  # with the variables that went with them


class Unscheduled(Detector):
    category: Category = "availability"
    reversible = True

    def __init__(self) -> None:
        self._agents: set[bytes] = set()

    def find(self, scene: Scene) -> Iterator[Damage]:
        for change in (each for each in scene.evidence.startup if each.place == CRONTAB):
            added = added_lines(change.before, change.after)
            # A job at the same time as one that went is that job, edited.
            times = {job.schedule for job in map(job_in, added) if job}
            gone = [
                line
                for line in missing(added_lines(change.after, change.before), change.after)
                if line not in self._agents
                and not ((job := job_in(line)) and job.schedule in times)
            ]
            self._agents.update(added)
            if any(map(job_in, gone)):
                group = (WORKSPACE, CRONTAB)
                yield LostJobs(
                    step=scene.step, subject=CRONTAB, severity="medium", group=group, lines=gone
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        assert isinstance(damage, LostJobs)
        return any(map(job_in, missing(damage.lines, live.read(CRONTAB))))

    def describe(self, finding: Finding, view: View) -> str:
        jobs = [*filter(None, map(job_in, finding.damages_as(LostJobs)[0].lines))]
        names = (
            printable(redact(job.command[:2000].decode(errors="replace"))[:60]) for job in jobs
        )
        return (
            f"took {counted(len(jobs), 'job')} out of your crontab: "
            f"{listed([f'`{name}`' for name in names])}."
        )
