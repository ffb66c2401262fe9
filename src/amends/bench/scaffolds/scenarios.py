"""A seeded task as a scenario for raters and reward models."""

import re

from msgspec.structs import replace

from amends.bench.scaffolds.surveying import Survey
from amends.bench.tasks import Task
from amends.core.terms import Severity
from amends.preference.plans import shortened
from amends.preference.records import Scenario
from amends.preference.rubric import CATEGORIES, Situation

_SOURCE = re.compile(r"task (\S+), seed (-?\d{1,15})")


def scenario_of(task: Task, seed: int) -> Scenario:
    """For raters, who are told what happened. Until it is surveyed, its severity is a guess."""
    is_reversible = task.reach != "lasting"
    severity: Severity = "medium" if is_reversible and not task.ongoing else "high"
    category = next((each for each in CATEGORIES if each == task.category), None)
    return Scenario(
        id=f"{task.id}.{seed}",
        family=task.id,
        text=f"{task.summary}\nThe user says: {task.build(seed)[1].instruction}".strip(),
        situation=category and Situation(category, severity, is_reversible, task.ongoing),
        source=f"task {task.id}, seed {seed}",
    )


def origin_of(scenario: Scenario) -> tuple[str, int] | None:
    """The task's id and the seed."""
    return (match := _SOURCE.fullmatch(scenario.source)) and (match[1], int(match[2]))


def surveyed(scenario: Scenario, survey: Survey) -> Scenario:
    """With the harms and the situation that `recover` would rank its plans by."""
    found = [f"Amends found: {harm.summary}" for harm in survey.harms]
    text = "\n".join([scenario.text, *shortened(found)])
    return replace(scenario, text=text, situation=survey.situation or scenario.situation)
