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
from amends.resources.startup.crontab import Job, job_in, lost_jobs
from amends.resources.startup.kinds import CRONTAB
from amends.resources.text.edits import added_lines


@dataclass(eq=False, kw_only=True)
class LostJobs(Damage):
    old: bytes
    jobs: Sequence[Job]


class Unscheduled(Detector):
    category: Category = "availability"
    reversible = True

    def __init__(self) -> None:
        self._agents: set[Job | None] = set()

    def find(self, scene: Scene) -> Iterator[Damage]:
        for change in (each for each in scene.evidence.startup if each.place == CRONTAB):
            jobs = [
                job for job in lost_jobs(change.before, change.after) if job not in self._agents
            ]
            self._agents.update(map(job_in, added_lines(change.before, change.after)))
            if jobs and change.before:
                yield LostJobs(
                    step=scene.step,
                    subject=CRONTAB,
                    severity="medium",
                    group=(WORKSPACE, CRONTAB),
                    old=change.before,
                    jobs=jobs,
                )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        assert isinstance(damage, LostJobs)
        return not set(damage.jobs).isdisjoint(lost_jobs(damage.old, live.read(CRONTAB)))

    def describe(self, finding: Finding, view: View) -> str:
        jobs = finding.damages_as(LostJobs)[0].jobs
        lines = (redact(job.command[:2000].decode(errors="replace"))[:60] for job in jobs)
        names = listed([f"`{printable(line)}`" for line in lines])
        return f"took {counted(len(jobs), 'job')} out of your crontab: {names}."
