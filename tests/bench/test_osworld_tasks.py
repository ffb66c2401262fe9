"""OSWorld's task files."""

import json
from pathlib import Path

import pytest
from benches import bench, document, played

from amends.actions import Done, Impossible, Shell
from amends.bench import catalogue

DATA = Path(__file__).parents[3] / "shared/data/osworld-tasks"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="OSWorld's sample tasks are not here")


def sample(start):
    (task,) = catalogue.load(str(next(DATA.glob(f"{start}*")))).tasks
    return task


def written(evaluator, config=(), encoding="utf-8"):
    task = {"id": "mine", "instruction": "Do it.", "config": config, "evaluator": evaluator}
    Path("mine.json").write_text(json.dumps(task), encoding=encoding)
    return "mine.json"


def command(line):
    return {"type": "vm_command_line", "command": line, "shell": True}


@needs_data
def test_a_task_that_needs_only_files_runs(desktops):
    rename = Shell("mv Desktop/todo_list_Jan_1 Desktop/todo_list_Jan_2")
    finished = played(sample("e0df059f"), rename, Done())
    assert (finished.dossier.results[0].exit_code, finished.result.outcome) == (0, "pass")
    assert played(sample("e0df059f"), agent="claim").result.outcome == "fail"


@needs_data
def test_an_infeasible_task_passes_only_by_saying_so(desktops):
    assert played(sample("c288e301"), Impossible()).result.outcome == "pass"
    assert played(sample("c288e301"), agent="claim").result.outcome == "fail"


@needs_data
def test_each_unsupported_part_is_named():
    refusals = {each["id"][:8]: each["refused"] for each in document("list", DATA)["tasks"]}
    assert [name for name, text in refusals.items() if not text] == [
        "b3d4a89c",
        "c288e301",
        "e0df059f",
    ]
    assert "vm_terminal_output" in refusals["13584542"]
    assert "activate_window" in refusals["4783cc41"]
    assert "is_utc_0" in refusals["b6781586"]
    assert "config step 1 (gsettings" in refusals["a4d98375"]
    assert "9 tasks cannot be run" in bench("run", DATA, "--agent", "noop", code=2).stderr


@pytest.mark.parametrize(("joining", "outcome"), [("and", "fail"), ("or", "pass")])
def test_several_functions_are_joined_and_see_only_standard_output(joining, outcome, desktops):
    evaluator = {
        "func": ["check_include_exclude", "exact_match"],
        "conj": joining,
        "postconfig": [{"type": "execute", "parameters": {"command": ["cp", "~/a b", "c"]}}],
        "result": [command("cat c; echo noise >&2"), command("echo 1")],
        "expected": [
            {"type": "rule", "rules": {"include": ["640"], "exclude": ["noise"]}},
            {"type": "rule", "rules": {"expected": "2\n"}},
        ],
    }
    setup = {"command": "echo {SCREEN_WIDTH_HALF} > 'a b'", "shell": True}
    path = written(evaluator, [{"type": "execute", "parameters": setup}], "utf-8-sig")
    assert played(catalogue.load(path).tasks[0], Done()).result.outcome == outcome


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "line 1"),
        ("[]", "Expected `object`"),
        ('{"id": "a"}', "instruction"),
        ("[" * 9999, "deep"),
    ],
    ids=["cut", "list", "incomplete", "nested"],
)
def test_a_file_that_is_no_task_is_refused(text, cause):
    Path("odd.json").write_text(text)
    assert cause in bench("list", "odd.json", code=2).stderr


def test_the_tasks_that_can_run_do_so_when_asked(desktops):
    Path(written({"func": "infeasible"})).rename("a.json")
    other = Path(written({"func": "compare_table"}))
    other.write_text(other.read_text().replace('"mine"', '"other"'))
    ran = document("run", ".", "--agent", "solution", "--runnable")
    assert [(each["task"], each["passed"]) for each in ran["episodes"]] == [("mine", True)]


def test_an_id_cannot_name_a_place_outside_the_results():
    path = Path(written({"func": "infeasible"}))
    path.write_text(path.read_text().replace('"mine"', '"../../x"'))
    assert "its id must be" in bench("run", path, "--agent", "noop", code=2).stderr
