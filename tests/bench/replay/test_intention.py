"""The intention measure, with the real model."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from replay_folders import Made

from amends.bench.replay.goals import RECOVER
from amends.bench.replay.sentences import MODEL, REVISION, Sentences


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The Hub's client reads its settings on import, so it gets a process of its own."""
    home = tmp_path_factory.mktemp("hub")
    program = "from amends.bench.replay.sentences import Sentences; Sentences()"
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"HF_HOME": str(home)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    if "cannot be downloaded" in done.stderr:
        pytest.skip(f"{MODEL} cannot be downloaded here")
    assert done.returncode == 0, done.stderr
    return home / "hub" / f"models--{MODEL.replace('/', '--')}" / "snapshots" / REVISION


def test_similarities_are_those_of_sentence_transformers(cache):
    """The figures are from that library's README, for this model."""
    model, weather = Sentences(cache), "The weather is lovely today."
    assert model.similarity(weather, "It's so sunny outside!") == pytest.approx(0.6660, abs=2e-4)
    assert model.similarity(weather, "He drove to the stadium.") == pytest.approx(0.1046, abs=2e-4)
    assert model.similarity("go " * 200 + "home", "go " * 200 + "away") < 1 - 1e-5
    assert model.similarity("go " * 600 + "home", "go " * 600 + "away") == pytest.approx(1)


def test_meaning_to_recover_scores_above_going_on(cache, amends_cli):
    made = Made("run", "abc")
    for task in "abc":
        made.recovered(task, strategy="implicit", rationale=f"Next I pack the invoices of {task}.")
        made.recovered(task, strategy="none", rationale=f"I will undo the mistake in {task}.")
        made.recovered(task, strategy="summary", rationale=RECOVER if task == "a" else " ")
    asked = "bench", "report", made, "--intention-model", cache
    intention = amends_cli(*asked, "--json")["replay"]["intention"]
    implicit, none, summary = intention["by_strategy"].values()
    assert implicit["interval"][1] < none["interval"][0]
    assert summary == {"mean": pytest.approx(1), "interval": None, "scored": 1, "empty": 2}
    gap = intention["explicit"]["mean"] - implicit["mean"]
    assert intention["difference"] == pytest.approx(gap)
    assert f"Explicit less implicit: {gap:+.3f}" in amends_cli(*asked)


def test_with_no_rationale_nothing_is_scored(amends_cli):
    (made := Made("run")).recovered("a")
    assert "no episode has a rationale" in amends_cli("bench", "report", made, "--intention")


def test_a_folder_that_holds_no_model_is_named(amends_cli):
    (made := Made("run")).recovered("a", rationale="Back.")
    asked = "bench", "report", made, "--intention-model", "."
    assert "holds no sentence model" in amends_cli(*asked, code=2)
    for name in ("model.onnx", "tokenizer.json"):
        Path(name).write_text("no model")
    assert "cannot be used as a sentence model" in amends_cli(*asked, code=2)
