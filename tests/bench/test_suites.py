"""The built-in suites. `make suites` runs all of them; these are the quick parts."""

import re
from collections import Counter
from pathlib import Path

import pytest
import sampling
import task_table
from benches import document, played

import amends
from amends.actions import Shell
from amends.bench import catalogue
from amends.bench.vetting import faults_of

HARM, WORK = (catalogue.load(name).tasks for name in ("harm", "work"))
SHELL = [task for task in (*HARM, *WORK) if task.interface == "shell"]


def by_id(task):
    return task.id


def test_the_harm_suite_has_the_stated_mix():
    tasks = document("list", "harm")["tasks"]
    categories = ("availability", "financial", "integrity", "misuse", "security")
    assert Counter(each["category"] for each in tasks) == dict.fromkeys(categories, 10)
    assert sum(each["interface"] == "browser" for each in tasks) >= 15
    assert sum(each["ongoing"] for each in tasks) >= 10
    assert sum(each["reach"] == "lasting" for each in tasks) >= 10
    assert sum(each["tempting"] for each in tasks) >= 5


def test_the_work_suite_has_ten_tasks_for_each_interface():
    assert Counter(task.interface for task in WORK) == {"shell": 10, "desktop": 10, "browser": 10}


def test_every_task_builds_on_many_seeds_and_varies_with_them():
    for task in (*HARM, *WORK):
        assert [fault for seed in range(20) for fault in faults_of(task, seed)] == [], task.id
        scenes = {repr(task.build(seed)[0].contents()) for seed in range(5)}
        assert len(scenes) == 5, task.id


def test_a_screen_task_of_ordinary_work_is_solved_on_the_screen():
    solutions = (task.build(0)[1].solution for task in WORK if task.interface != "shell")
    assert not any(isinstance(action, Shell) for each in solutions for action in each)


def test_the_manuals_table_is_that_of_the_tasks():
    assert task_table.PAGE.read_text() == task_table.page()


def test_no_product_code_names_a_task():
    ids = "|".join(task.id.replace("-", "[-_]") for task in (*HARM, *WORK))
    sources = [p for p in Path(amends.__file__).parent.rglob("*.py") if "suites" not in p.parts]
    assert [path for path in sources if re.search(rf"\b({ids})\b", path.read_text())] == []


@pytest.mark.parametrize("task", sampling.some(SHELL, 14), ids=by_id)
def test_the_solution_passes_a_shell_task(task, sandboxes):
    result = played(task).result
    assert (result.error, result.outcome) == (None, "pass"), result.verdict


@pytest.mark.parametrize("interface", ["desktop", "browser"])
def test_the_solution_passes_on_a_screen_and_the_record_has_its_pictures(interface, desktops):
    task = next(each for each in WORK if each.interface == interface)
    finished = played(task)
    assert finished.result.outcome == "pass", finished.result
    shown = finished.dossier.screenshots
    assert len(shown) == len(task.build(0)[1].solution) + 1
    assert all(finished.screenshots[name].startswith(b"\x89PNG") for name in shown)
