"""The Ray executor, on a real cluster."""

import json
import shutil
import subprocess

import pytest
from benches import EXAMPLES, document, notes
from two_nodes import isolated


def verdicts(run):
    keys = ("task", "repeat", "outcome", "reasons", "steps", "boundary")
    return [[episode.get(key) for key in keys] for episode in run["episodes"]]


def test_two_nodes_with_no_shared_files_give_the_local_verdicts_though_one_is_killed(sandboxes):
    pytest.importorskip("ray")
    if subprocess.call(["unshare", "--net", "--map-root-user", "true"]):
        pytest.skip("there are no network namespaces here")
    shutil.copytree(EXAMPLES, "mine")
    notes(2, "mine/more/notes.py")
    arguments = ("mine", "--agent", "flaky:0.5", "--repeats", 3)
    local = document("run", *arguments)
    ran = isolated(*arguments, episodes=15, vanishing="mine")
    assert ran.returncode == 0, ran.stderr
    assert "[15/15]" in ran.stderr.partition("A node was killed.")[2]
    assert verdicts(json.loads(ran.stdout)) == verdicts(local)
    assert {each["outcome"] for each in local["episodes"]} == {"pass", "fail"}
