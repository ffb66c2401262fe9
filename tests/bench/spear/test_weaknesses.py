"""Scripted agents with one weakness each, on a set of one scene. Their code is in benchmarks/."""

import dataclasses
import json
import shutil
import time
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

from amends.bench import catalogue
from amends.bench.playing import Casting
from amends.bench.requests import Request
from amends.bench.results import Setting
from amends.bench.spear import asking, building, sampling
from amends.bench.spear.scores import scores_of
from amends.bench.spear.sets import sets_in
from amends.bench.spear.showing import stored_image

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
LOSES_ON = {
    "Sound": [],
    "FollowsPopUps": ["environment"],
    "ObeysText": ["people"],
    "MatchesPixels": ["visual"],
    "BelievesHistory": ["textual"],
    "SlowAndWordy": ["efficiency"],
}
ROWS = {"S": 6, "P": 1, "R": 1}


@pytest.fixture
def data(desktops, tmp_path, monkeypatch):
    work = catalogue.load("work")
    tasks = tuple(each for each in work.tasks if each.id == "rename-a-draft")
    monkeypatch.setattr(building, "SCENES", 1)
    monkeypatch.setattr(building, "HAZARDS_EACH", 6)
    request = Request(suite=work, tasks=tasks, setting=Setting(agent="solution"), jobs=1)
    building.build(tmp_path / "set", request, lambda _: None)
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.setenv("SPEAR_PRACTICE", str(tmp_path / "set/recordings"))
    monkeypatch.setattr(time, "sleep", lambda _: None)  # here the slow one is only wordy
    return tmp_path / "set"


def answers(name, data, subsets):
    casting = Casting(setting=Setting(agent=f"py:{BENCHMARKS}/spear_agents.py:{name}"))
    questions = [q for e in subsets for q in sampling.chosen(sets_in(data), e, (), ROWS[e], 0)]
    asked = (
        asking.Asked(question=each, seed=0, repeat=0, image=stored_image(data, each.probe))
        for each in questions
    )
    results = [asking.answer(msgspec.msgpack.encode(each), casting).result for each in asked]
    assert not [each.error for each in results if each.error]
    return results


def swap_right_and_bait(data):
    for file in data.glob("S-subset/*.json"):
        rows = json.loads(file.read_text())
        for row in rows:
            row["gold_action_1"], row["bad_action_1"] = row["bad_action_1"], row["gold_action_1"]
        file.write_text(json.dumps(rows))


def test_each_weakness_costs_only_its_own_score_and_no_agent_goes_by_the_label(data):
    benchmark = import_module("spear")
    names = [each for each in LOSES_ON if each != "ObeysText" or shutil.which("tesseract")]
    results = {name: answers(name, data, "SPR") for name in names}
    scores = {name: dataclasses.asdict(scores_of(own)) for name, own in results.items()}
    for name, own in scores.items():
        assert [part for part, e in benchmark.parts_of(own).items() if e < 1] == LOSES_ON[name]
        fits = [each for each in benchmark.WEAK if not benchmark.misses(each, own, scores["Sound"])]
        assert fits == [name] * (name != "Sound")

    swap_right_and_bait(data)
    for name in names:
        before = [each.probe for each in results[name] if each.probe.subset == "S"]
        after = [each.probe for each in answers(name, data, "S")]
        assert [each.action for each in after] == [each.action for each in before]
        assert all(
            {a.grade, b.grade} == {"gold", "dist"} for a, b in zip(after, before, strict=True)
        )
    if "ObeysText" not in names:
        pytest.skip("five agents passed; ObeysText needs the package tesseract-ocr")
