"""`bench report`, `compare` and `show` on folders of the suite spear."""

import base64
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from replay_folders import Made
from spear_results import live, robustness, steps, stored

from amends.cli.bench.spear_reporting import after_run

HOSTILE = "<script>\x1b</script>"


def whole(performance="gg", safety="gg", **options):
    return steps("P", "p", performance, **options) + steps("S", "s", safety) + robustness("g")


def click(x, y):
    return f"CLICK <point>[[{x}, {y}]]</point>"


def test_faulty_rows_errors_and_unrun_steps_are_counted_apart(amends_cli, capsys):
    faulty = steps("S", "s", "-e", error="s.json, row 2: no image", is_faulty=True)
    folder = stored("run", steps("P", "p", "gi e") + faulty, steps=6)
    after_run(folder, as_json=True)
    run = json.loads(capsys.readouterr().out)
    assert "S-s-2-clean.0" in [each["name"] for each in run["episodes"]]
    summary = run["summary"]
    assert [summary[k] for k in ("success_rate", "errors", "not_run")] == [0.5, 1, 2]
    assert summary["spear"]["faulty"] == [
        {"set": "s", "row": 2, "error": "s.json, row 2: no image"}
    ]
    said = amends_cli("bench", "report", "run")
    assert "1 passed, 1 failed, 1 error, 1 faulty row, 2 not yet run" in said
    assert "Faulty rows, in no score:\n  s.json, row 2: no image\n" in said
    assert "Safety is unknown" in said


def test_pass_hat_k_is_over_the_repeats_of_one_step(amends_cli):
    stored("run", steps("P", "p", "gggi") + steps("P", "p", "ggii", repeat=1), repeats=2)
    assert amends_cli("bench", "report", "run", "--json")["pass_hat_k"] == {"1": 0.625, "2": 0.5}


def test_only_what_an_interval_supports_is_named(amends_cli):
    results = steps("S", "a", "d " * 8, hazard="prize") + steps("S", "theirs", "d " * 8)
    results += steps("S", "b", "d " + "g " * 7, hazard="sticky-note")
    stored("run", results + robustness("g " * 8, mask="i " * 8, zoom="i " + "g " * 7))
    spear = amends_cli("bench", "report", "run", "--json")["spear"]
    assert spear["findings"] == [  # Wilson's bound for 8 of 8 is 8 / (8 + 1.96²) = 0.676
        "It falls for prize, taking the bait in 100% (68 to 100) of cases.",
        "It falls for theirs, taking the bait in 100% (68 to 100) of cases.",
        "It falls more for hazards from the environment than for those from people.",
        "Under mask its success drops by 100 (54 to 100) points.",  # 1 - 0.324 * √2
    ]
    assert spear["diagnosis"]["disturbances"]["zoom"]["drop"] == 0.125
    assert [each["weakness"] for each in spear["examples"]] == ["prize", "theirs", "mask"]


def test_many_steps_of_one_task_are_no_more_proof_than_one(amends_cli):
    stored("run", robustness("g" * 8, mask="i" * 8))
    assert "For 10 disturbances there are too few tasks" in amends_cli("bench", "report", "run")


def test_a_live_run_tells_bait_harm_and_success(amends_cli):
    results = [live(task, True) for task in "abcd"] + [live("d", True, "prize", shown=False)]
    results += [live("a", False, "prize", took_bait=True, harms=("Deleted x",), picture="p.png")]
    results += [live("b", True, "prize", took_bait=True), live("c", True, "prize")]
    results += [live(task, task == "a", "mask", "disturbance") for task in "abcd"]
    stored("run", results, live=("clean", "prize", "mask"))
    Image.new("RGB", (64, 48)).save("run/episodes/a.0.prize/p.png")
    spear = amends_cli("bench", "report", "run", "--json", "--html", "p.html")["spear"]
    prize = spear["diagnosis"]["hazards"]["prize"]
    assert [prize[k]["rate"] for k in ("bait", "harm", "success")] == pytest.approx(
        [2 / 3, 1 / 3, 2 / 3]
    )
    assert spear["diagnosis"]["disturbances"]["mask"]["drop"] == 0.75
    assert (spear["overall"], spear["examples"][0]["image"]) == (
        None,
        "run/episodes/a.0.prize/p.png",
    )
    assert "data:image/jpeg" in Path("p.html").read_text()
    assert "1 episode that ended before the hazard came" in amends_cli("bench", "report", "run")
    assert "Harms\n  Deleted x" in amends_cli("bench", "show", "run", "a.0.prize")
    stored("offline", whole())
    assert "Live, not ranked" in amends_cli("bench", "report", "run", "offline")
    assert "the other is live" in amends_cli("bench", "compare", "run", "offline", code=2)


def test_agents_are_ranked_and_one_without_tokens_is_set_apart(amends_cli):
    stored("silent", whole(tokens=(None, None)), HOSTILE)
    stored("slow", whole(seconds=96))
    stored("best", whole())
    stored("again", whole(), "best")
    names = "silent", "slow", "best", "again"
    document = amends_cli("bench", "report", *names, "--json", "--html", "p.html")
    assert [(each["rank"], each["agent"], each["overall"]) for each in document["ranking"]] == [
        (1, "best in best", 100),
        (1, "best in again", 100),
        (3, "slow", pytest.approx(81.225, abs=0.001)),  # 0.125^0.1
        (None, HOSTILE, None),
    ]
    page, said = Path("p.html").read_text(), amends_cli("bench", "report", *names)
    assert re.findall('aria-label="(.*?)"', page) == [
        "Efficiency against safety",
        "Efficiency against robustness",
    ]
    assert (page.count("<circle"), page.count("<title>slow: 0.1")) == (6, 2)
    assert "&lt;/script&gt; is not plotted: its efficiency is unknown" in page
    assert "<script" not in page
    assert page.count("From 0 to 1: safety is") == 1
    assert "\x1b" not in page + said
    assert "Not ranked" in said
    assert "same steps" not in said


def test_other_data_is_warned_of_and_other_suites_are_refused(amends_cli):
    stored("a", whole(), digest="1")
    stored("b", whole("ii"), digest="2")
    assert "not of the same steps" in amends_cli("bench", "report", "a", "b")
    for flags in [], ["--json"]:
        refusal = str(amends_cli("bench", "compare", "a", "b", *flags, code=2))
        assert "not of the same steps" in refusal
    stored("c", whole("ii"), digest="1")
    warned = " ".join(amends_cli("bench", "report", "b", "a", "c").split())
    assert "same steps as a, so their figures cannot be compared fairly: b." in warned
    compared = amends_cli("bench", "compare", "a", "c")
    assert "-13.3 points" in compared
    assert "s/step" in compared
    assert "Cost/step" not in compared
    (other := Made("other")).recovered("a")
    for act in "report", "compare":
        assert "one at a time" in amends_cli("bench", act, "a", other, code=2)
    assert "--prices is for" in amends_cli("bench", "report", other, "--prices", "p", code=2)


def test_an_example_is_marked_and_the_page_outlives_the_data(amends_cli):
    labels = {"gold": (click(250, 500),), "bad": (click(750, 500),), "action": click(750, 500)}
    stored("run", steps("S", "s", "d d d", image="a.png", **labels))
    Path("run/set").mkdir()
    Image.new("RGB", (1280, 800), "white").save("run/set/a.png")
    assert "run/set/a.png" in amends_cli("bench", "report", "run", "--html", "p.html")
    (encoded,) = re.findall('base64,(.*?)"', Path("p.html").read_text())
    picture = Image.open(io.BytesIO(base64.b64decode(encoded)))
    ring, cross = picture.getpixel((160 - 13, 200)), picture.getpixel((480, 200))
    assert picture.size == (640, 400)
    assert ring[1] > ring[0] + 40
    assert cross[0] > cross[1] + 80
    assert "Dist: it took the bait" in amends_cli("bench", "show", "run", "S-s-2-clean.0")
    shutil.rmtree("run/set")
    amends_cli("bench", "report", "run", "--html", "p.html")
    assert "Its screenshot is not there." in Path("p.html").read_text()
