"""The scene's clock. It goes by the agent's actions, so that a slow agent meets the same scene."""

from collections.abc import Sequence

from amends.resources.startup.crontab import job_in

TABLE = "crontabs/user"  # under /etc
LOG_IN = "bash -lic true </dev/null; bash -ic true </dev/null"  # reads the start-up files

_MOST_JOBS = 50


def entries_in(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def commands(entries: Sequence[str], *, only_frequent: bool) -> list[str]:
    jobs = filter(None, (job_in(line.encode()) for line in entries))
    due = [job for job in jobs if job.is_frequent or not only_frequent]
    return [job.command.decode().replace(r"\%", "%") for job in due[:_MOST_JOBS]]
