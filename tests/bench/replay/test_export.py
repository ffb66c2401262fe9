"""`bench export`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from replay_folders import BACK, Made, png

from amends.bench.results import Answer
from amends.core.actions import Click, Done, Look, Shell


def triples(folder="out"):
    return [json.loads(line) for line in Path(folder, "triples.jsonl").read_text().splitlines()]


@pytest.fixture
def made():
    made = Made("run")
    made.drifted("a")
    made.recovered("a", strategy="implicit")
    made.recovered("a", strategy="none", steps=[(Look(), Answer()), (BACK[0], Answer())])
    made.recovered("a", False, budget=1, steps=[(Shell("rm z"), Answer(exit_code=1))])
    made.recovered("a", budget=3, error="the server is down")
    return made


def test_each_distinct_success_is_one_triple(made, amends_cli):
    os.mkdir("out")
    assert amends_cli("bench", "export", made, "--out", "out", "--json")["triples"] == 1
    (triple,) = triples()
    commands = [[e["command"] for e in triple[part]] for part in ("history", "drift", "actions")]
    assert commands == [["make a"], ["mv a z"], ["mv z a"]]
    assert triple["error_state"] == {"screenshot": None, "files": "z"}
    assert triple["target_state"] == {"screenshot": None, "files": "a"}
    assert triple["differing_facts"] == ["files/a", "files/z"]
    assert triple["episodes"] == ["a.0.d1-0.none.10", "a.0.d1-0.implicit.10"]
    assert (triple["corrected_by"], triple["ends_at_target"]) == ("solution", True)


def test_failures_come_only_when_asked_for_and_errors_never(made, amends_cli):
    amends_cli("bench", "export", made, "--out", "out", "--failed")
    rewards = {each["actions"][0]["command"]: each["reward"] for each in triples()}
    assert rewards == {"mv z a": 1, "rm z": 0}


def test_each_action_comes_with_the_screen_before_it(amends_cli):
    made = Made("run")
    made.drifted("a", screen=True)
    steps = [
        (Click(1, 1), Answer()),
        (Click(9999, 1), Answer(error="off the screen")),
        (Click(2, 2), Answer()),
        (Done(), Answer()),
    ]
    pictures = ["red.png", "blue.png", None, "green.png", "white.png"]
    made.recovered("a", strategy="implicit", steps=steps, pictures=pictures)
    amends_cli("bench", "export", made, "--out", "deep/out")
    (triple,) = triples("deep/out")
    assert ([each["x"] for each in triple["actions"]], triple["ends_at_target"]) == ([1, 2], None)
    names = [triple[each]["screenshot"] for each in ("error_state", "target_state")]
    shown = [Path("deep/out", name).read_bytes() for name in (*names, *triple["screenshots"])]
    assert shown == [*map(png, ["red", "green", "red", "blue"])]
    assert len(os.listdir("deep/out/screenshots")) == 3


@pytest.mark.parametrize("name", ["../../../private.png", "link.png", "record.json", "gone.png"])
def test_only_the_folders_own_pictures_are_copied(name, amends_cli):
    Path("private.png").write_bytes(png("black"))
    made = Made("run")
    made.drifted("a", screen=True, picture=name)
    made.recovered("a")
    Path("run/samples/a.0/link.png").symlink_to(Path("private.png").absolute())
    assert "is not a screenshot" in amends_cli("bench", "export", made, "--out", "out", code=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("target", ["mine", "mine/file", "run/episodes/out"])
def test_a_target_that_is_in_use_is_refused(target, made, amends_cli):
    os.mkdir("mine")
    Path("mine/file").write_text("only copy")
    before = sorted(Path().rglob("*"))
    assert "Give --out" in amends_cli("bench", "export", made, "--out", target, code=2)
    assert (sorted(Path().rglob("*")), Path("mine/file").read_text()) == (before, "only copy")


def test_nothing_to_export_is_said(amends_cli):
    (failing := Made("run")).recovered("a", False)
    assert "no successful" in amends_cli("bench", "export", failing, "--out", "out", code=4)
    plain = Made("plain", replay=None)
    assert "no recoveries" in amends_cli("bench", "export", plain, "--out", "out", code=2)


def test_a_killed_export_leaves_no_target_and_can_be_run_again(made, amends_cli):
    program = (
        "import os; from amends.cli.main import main\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "main(['bench', 'export', 'run', '--out', 'out'])"
    )
    assert subprocess.run([sys.executable, "-c", program], timeout=120).returncode == -9
    assert not Path("out").exists()
    amends_cli("bench", "export", made, "--out", "out")
    assert len(triples()) == 1
