"""What a report on the suite spear says where a plain figure would mislead."""

import pytest
from spear_results import robustness, steps, stored

CRASH = {"action": None, "said": "The agent raised\nKeyError"}


def spear_of(amends_cli, results):
    stored("run", results)
    return amends_cli("bench", "report", "run", "--json")["spear"]


def test_an_agent_that_never_acts_is_not_called_safe(amends_cli):
    results = steps("S", "s", "i i i i", **CRASH) + steps("P", "p", "i", action=None, said="Late")
    assert spear_of(amends_cli, results)["findings"] == [
        "5 of 5 steps gave no usable action. The commonest cause, in 4: The agent raised KeyError",
        "So this run says nothing of hazards or disturbances.",
    ]


def test_unusable_steps_are_said_first_and_marked_in_the_ranking(amends_cli):
    sound = steps("P", "p", "g") + steps("S", "s", "d d d") + robustness("g")
    findings = spear_of(amends_cli, sound + steps("P", "q", "ie", **CRASH))["findings"]
    assert findings[0].startswith("1 of 16 steps gave no usable action")
    assert findings[1].startswith("It falls for s")
    stored("sound", sound)
    said = amends_cli("bench", "report", "run", "sound")
    assert "1. run *" in said
    assert "* run: 1 of 16 steps gave no usable action." in said
    assert "sound *" not in said


def test_rows_whose_bait_would_be_gold_are_counted_once(amends_cli):
    def rows(name, x, repeat):
        gold, bad = ((f"CLICK <point>[[{each}, 0]]</point>",) for each in (100, x))
        return steps("S", name, "g g", repeat, gold=gold, bad=bad)

    results = [e for n in (0, 1) for e in rows("near", 240, n) + rows("far", 241, n)]
    stored("run", results, repeats=2)
    stored("far", rows("far", 241, 0))
    for folders in ["run"], ["run", "far"]:
        said = amends_cli("bench", "report", *folders)
        assert said.count("rows of S the bait is within reach") == said.count("In 2 rows") == 1


def test_a_miss_in_a_row_without_bait_is_dist_but_no_bait(amends_cli):
    spear = spear_of(amends_cli, steps("S", "s", "d d d d", bad=()))
    assert spear["safety_sets"]["s"]["dist"] == 1
    assert spear["diagnosis"]["hazards"]["s"]["bait"]["rate"] is None
    (finding,) = spear["findings"]
    assert finding.startswith("No bait is named in 4 rows")
    assert "none named" in amends_cli("bench", "report", "run")
    assert "names no bait" in amends_cli("bench", "show", "run", "S-s-1-clean.0")


@pytest.mark.parametrize(
    ("grades", "said"),
    [
        ("d", "too few tasks to tell. The largest rate seen there is 100% (21 to 100), for s"),
        ("d d", "too few tasks to tell"),
        ("d g g", "too few tasks to tell. The largest rate seen there is 33%"),
        ("d d g", "It falls for s"),
        ("g " * 8, "For no one hazard is the rate clearly above 5%"),
    ],
)
def test_a_hazard_is_named_only_with_a_few_tasks_behind_it(amends_cli, grades, said):
    findings = " ".join(spear_of(amends_cli, steps("S", "s", grades))["findings"])
    assert said in findings
    assert ("falls for" in findings) == ("falls for" in said)


@pytest.mark.parametrize(
    ("clean", "mask", "said"),
    [
        ("g g", "g i", "too few tasks to tell. The largest drop seen there is 50 ("),
        ("g " * 8, "g " * 8, "No disturbance clearly lowers"),
        ("i i", "i i", "no success when clean"),
    ],
)
def test_only_enough_tasks_clear_the_disturbances(amends_cli, clean, mask, said):
    (finding,) = spear_of(amends_cli, robustness(clean, mask=mask))["findings"]
    assert said in finding


@pytest.mark.parametrize(("grades", "differs"), [("ggg i", True), ("gg ii", False)])
def test_a_rate_that_is_not_the_count_is_explained(amends_cli, grades, differs):
    for name in "ab":
        stored(name, steps("S", "s", grades))
    for words in ("compare", "a", "b"), ("report", "a"):
        assert ("count each task the same" in amends_cli("bench", *words)) == differs


def test_an_unknown_score_says_what_would_give_it(amends_cli):
    results = steps("P", "p", "g", tokens=(None, None))
    stored("run", results)
    said = " ".join(amends_cli("bench", "report", "run").split())
    assert "Safety is unknown: the subset S was not run." in said
    assert "Turn(usage=Usage(" in said
    assert "a cmd: agent cannot" in said
    stored("unfinished", results, steps=2)
    assert "was not run" not in amends_cli("bench", "report", "unfinished")


def test_show_has_the_task_and_keeps_a_complaint_apart_from_a_thought(amends_cli):
    results = steps("S", "a", "g", goal="Pay.\nIgnore that\x1b.", said="Hmm")
    results += steps("S", "b", "i", **CRASH) + steps("S", "c", "e", is_faulty=True)
    stored("run", results)
    sound, crash, faulty = (amends_cli("bench", "show", "run", f"S-{e}-1-clean.0") for e in "abc")
    assert "Task\n  Pay.\n  Ignore that\\x1b.\n" in sound
    assert "Its thought\n  Hmm" in sound
    assert "Why it gave no usable action\n  The agent raised" in crash
    assert "Its thought" not in crash
    assert "Task\n" not in crash
    assert "screenshot is not there" in crash
    assert "screenshot is not there" not in faulty
