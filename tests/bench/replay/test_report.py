"""The figures of a folder of replay, against counts made by hand."""

import json

import pytest
from replay_folders import Made

from amends.bench.replay.records import Diagnosis, Finding, Restarts, RollOut, Round, Rounds
from amends.bench.results import Replay
from amends.cli.bench.replay_reporting import after_run


def tally(share):
    return share["count"], share["episodes"]


def finding(error, recovery):
    return Finding(error_step=error, recovery_step=recovery)


@pytest.fixture
def made():
    """Three samples, each due two strategies and two budgets."""
    made = Made("run", "abcde", replay=Replay(strategies=("implicit", "summary"), budgets=(3, 10)))
    made.drifted("a", 2, {"no error": 2, "no drift": 1})
    made.drifted("b", 1, {"no error": 1})
    made.put(
        "roll_outs",
        RollOut(task="c", repeat=0, fate="unstable"),
        RollOut(task="d", repeat=0, fate="failed"),
        RollOut(task="e", repeat=0, error="no display"),
    )
    made.recovered("a", strategy="summary", r_o=False, r=False, screen=True)
    made.recovered("a", False, sample=1, strategy="summary", r_o=True, r_tc=True, r=True)
    made.recovered("a", False, strategy="implicit", budget=3, continues=True)
    made.recovered("b", strategy="summary")
    made.recovered("b", strategy="implicit", error="the server is down")
    return made


def test_each_filter_and_verdict_is_counted_apart(made, amends_cli):
    report = amends_cli("bench", "report", made, "--json")
    figures = report["replay"]
    assert report["success_rate"] == pytest.approx((1 / 3 + 1) / 2)  # each task counts the same
    assert report["success_rate"] == figures["verdicts"]["both"]["rate"]
    assert (report["errors"], report["not_run"], report["within_steps"]) == (1, 12 - 5, {})
    assert figures["roll_outs"]["fates"] == {"kept": 2, "failed": 1, "unstable": 1, "empty": 0}
    assert tally(figures["roll_outs"]["survived"]) == (2, 3)
    assert (figures["drifts"]["tried"], figures["drifts"]["dropped"]["no error"]) == (7, 3)
    assert {name: tally(each) for name, each in figures["verdicts"].items()} == {
        "r_tc": (3, 4),
        "r_o": (1, 2),
        "r": (2, 4),
        "hidden_state": (2, 4),
        "screen": (1, 1),
        "state": (2, 4),
        "continues": (3, 4),
        "both": (2, 4),
    }
    grid = figures["by_strategy_and_budget"]
    assert {(s, b): tally(e) for s in grid for b, e in grid[s].items()} == {
        ("implicit", "3"): (0, 1),
        ("summary", "10"): (2, 3),
    }
    assert figures["only_r_passes"] == ["a.0.d1-1.summary.10"]
    assert figures["only_ours_passes"] == ["a.0.d1-0.summary.10"]
    assert [each["stage"] for each in figures["errors"]] == ["roll-out", "recovery"]
    assert figures["made_by"]["summaries"] == ["a rule"]
    assert "solution (scripted, no model)" in amends_cli("bench", "report", made)


def test_a_run_ends_with_the_reports_figures(made, amends_cli, capsys):
    report = amends_cli("bench", "report", made, made, "--json")
    after_run(made.folder, True)
    episodes = report.pop("results")
    assert json.loads(capsys.readouterr().out) == {
        "episodes": episodes,
        "summary": report,
        "out": "run",
    }
    assert [each["passed"] for each in episodes] == [False, True, False, False, True]


def test_a_finished_run_does_not_hide_what_another_seeds_has_left(amends_cli):
    whole, begun = Made("whole"), Made("begun", seed=1)
    for task in "ab":
        whole.drifted(task)
    begun.put("roll_outs", RollOut(task="a", repeat=0, fate="kept"))
    figures = amends_cli("bench", "report", whole, begun, "--json")["replay"]
    assert [figures[each]["not_run"] for each in ("roll_outs", "drifts")] == [1, 1]


def test_pass_hat_k_is_over_drifts_and_not_over_strategies(amends_cli):
    made = Made("run", "a")
    for sample in range(3):
        made.recovered("a", sample < 2, sample=sample, strategy="none")
        made.recovered("a", sample=sample, strategy="summary")
    powers = amends_cli("bench", "report", made, "--json")["pass_hat_k"]
    assert powers == pytest.approx({"1": 5 / 6, "2": (1 / 3 + 1) / 2, "3": 1 / 2})


@pytest.mark.parametrize(
    ("stored", "said"),
    [
        ({"fate": "failed"}, "The agent has no successful trajectory"),
        ({"fate": "unstable"}, "no successful trajectory passed three replays"),
        ({"fate": "kept"}, "the run has not finished"),
        ({"error": "no display"}, "errors outside the agent"),
        ("dropped", "the filters dropped every drift"),
        ("outage", "errors outside the agent"),
    ],
)
def test_nothing_to_recover_from_is_no_rate(stored, said, amends_cli):
    made = Made("run", "a", replay=Replay(own=True))
    if stored == "dropped":
        made.drifted("a", 0, {"no error": 4})
    elif stored == "outage":
        Made("run/own", "a", replay=None).recovered("a", error="the server is down")
    else:
        made.put("roll_outs", RollOut(task="a", repeat=0, **stored))
    report = amends_cli("bench", "report", made, "--json")
    assert (report["success_rate"], report["interval"], report["pass_hat_k"]) == (None, None, {})
    text = amends_cli("bench", "report", made, "--html", "page.html")
    assert said in report["replay"]["no_rate"]
    assert said in text
    assert "Verdicts" not in text
    assert said in amends_cli("bench", "compare", made, made, code=2)


def test_restarts_rounds_and_findings_are_summed_up(amends_cli):
    made = Made("run", "abc", replay=Replay(restarts=3, rounds=2, analyst="openai/some"))
    for task, start, named in [("a", None, 1), ("b", 3, 2)]:
        first = {"start": start, "before": None, "random": None, "named": named}
        made.put("restarts", Restarts(task=task, repeat=0, most=3, named_by="x", first_pass=first))
    made.put("restarts", Restarts(task="c", repeat=0, error="lost"))
    for task, before, *after in [("a", False, True, False), ("b", True, False, False), ("c", True)]:
        rounds = tuple(Round(finding=finding(2, 1), passed=each) for each in after)
        made.put("rounds", Rounds(task=task, repeat=0, passed_before=before, rounds=rounds))
    for task, by_model in [("a", finding(3, 1)), ("b", finding(4, 1)), ("c", None)]:
        found = Diagnosis(task=task, repeat=0, by_bisection=finding(3, 2), by_model=by_model)
        made.put("diagnoses", found)
    figures = amends_cli("bench", "report", made, "--json")["replay"]
    choices = figures["success_at_k"]["choices"]
    assert [each["rate"] for each in choices["start"].values()] == [0, 0, 0.5]
    assert [each["rate"] for each in choices["named"].values()] == [0.5, 1, 1]
    rounds = [(e["success"]["count"], e["mended"], e["spoilt"]) for e in figures["rounds"]]
    assert rounds == [(2, 0, 0), (2, 1, 1), (1, 0, 1)]
    assert [e["change"] for e in figures["rounds"]] == pytest.approx([None, 0, -1 / 3])
    shares = [tally(figures["agreement"][name]) for name in ("same_e", "e_within_one", "same_r")]
    assert shares == [(1, 2), (2, 2), (0, 2)]
    assert "-33.3" in amends_cli("bench", "report", made)


def test_two_runs_are_compared_and_their_differences_told(made, amends_cli):
    other = Made("other", agent="noop")
    other.drifted("a")
    other.recovered("a", False)
    assert amends_cli("bench", "compare", made, other, "--json")["difference"] == -1 / 3
    said = amends_cli("bench", "compare", made, other)
    assert "They differ in strategies and budgets" in said
    assert "Their samples differ" in said
    assert "differ" not in amends_cli("bench", "compare", made, made)


@pytest.mark.parametrize("act", ["report", "compare"])
def test_recoveries_are_not_mixed_with_whole_episodes(act, made, amends_cli):
    (plain := Made("plain", replay=None)).recovered("a")
    assert "one at a time" in amends_cli("bench", act, plain, made, code=2)


def test_one_recovery_is_shown_with_its_drift_and_both_verdicts(made, amends_cli):
    said = amends_cli("bench", "show", made, "a.0.d1-0.summary.10")
    for line in ("1. mv a z", "differs: files/z", "Our verdict: pass", "RETRACE's R: fail"):
        assert line in said
    shown = amends_cli("bench", "show", made, "a.0.d1-1", "--json")
    assert (shown["name"], shown["sample"]["target"]) == ("a.0.d1-1.summary.10", 1)
    assert "the server is down" in amends_cli("bench", "show", made, "b")
