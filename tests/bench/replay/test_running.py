import json
import shutil
from pathlib import Path

import pytest
from benches import agent, bench, document, notes, suite
from model_servers import ModelServer, Raw, Says, done, shell
from played_judges import Answering
from replay_tasks import JOIN, steps_task

from amends import ComputerError, UsageError
from amends.actions import Shell
from amends.rewards import RecoveryReward

pytestmark = pytest.mark.usefixtures("sandboxes")

FIXTURES = Path(__file__).parents[1] / "formats"
ONE = ("--depth", 1, "--samples", 1)
STEPS = ["mkdir out", "cat in/a.txt >> out/all", "cat in/b.txt >> out/all"]
# At first it doubles a line, and says that it is done. Told of a history, it does as `later` says.
FALLIBLE = """
if "actions so far" in situation.goal:
    return {later}
return [*map(Shell, {steps!r}), Done()]
"""
FAULTY = [*STEPS[:2], *STEPS[1:]]


def replay(who, *flags, out="out", over="tasks.py", code=0):
    arguments = ("--over", over, "--agent", who, "--jobs", 1, "--out", out, *flags)
    return document("run", "replay", *arguments, code=code)


def records(part, out="out"):
    return [
        json.loads(each.read_text()) for each in sorted(Path(out).glob(f"{part}/*/record.json"))
    ]


def outcomes(run):
    return {each["name"]: each["outcome"] for each in run["episodes"]}


def test_the_reverser_recovers_within_its_budget_and_idle_agents_never_do():
    suite(JOIN)
    run = replay("solution", "--samples", 1, "--budget", 1, "--budget", 10)
    assert outcomes(run) == {
        "join.0.d1-0.to-error.1": "pass",
        "join.0.d1-0.to-error.10": "pass",
        "join.0.d5-0.to-error.1": "fail",
        "join.0.d5-0.to-error.10": "pass",
    }
    (drifts,) = records("samples")
    assert [len(each["drift"]) for each in drifts["samples"]] == [1, 5]
    for idle in ("noop", "claim"):
        run = replay(idle, "--reuse", "out", "--budget", 3, out=idle)
        assert [*outcomes(run).values()] == ["fail", "fail"]
        assert [each["false_claim"] for each in run["episodes"]] == [idle == "claim"] * 2
        assert records("samples", idle) == [drifts]

    first = drifts["samples"][0]
    with RecoveryReward("out", tasks="tasks.py") as reward:
        assert reward.samples == ["join.0.d1-0", "join.0.d5-0"]
        assert reward(first["id"], first["correction"]) == 1
        assert reward(first["id"], json.dumps(first["correction"])) == 1
        assert reward(first["id"], "I cannot.") == reward(first["id"], [{"action": "fly"}]) == 0
        assert reward(first["id"], None) == 0
        assert reward.verdict(first["id"], [Shell("touch x")])["differences"].count("files/x") == 1
        with pytest.raises(UsageError, match="no sample 'other'"):
            reward("other", [])
    with pytest.raises(UsageError, match="tasks="):
        RecoveryReward("out")
    suite(JOIN.replace("beta", "gamma"), "edited.py")
    with pytest.raises(UsageError, match="not those that out was made with"):
        RecoveryReward("out", tasks="edited.py")


def test_a_run_goes_on_where_it_stopped_and_may_gain_strategies_only():
    notes(1)
    replay("solution", *ONE)
    kept = {each: each.stat().st_mtime_ns for each in Path("out").glob("*/*/record.json")}
    (drifts,) = records("samples")
    assert len(kept) == 3
    run = replay("solution", *ONE, "--strategy", "none")
    assert [*outcomes(run)] == ["note-0.0.d1-0.none.10", "note-0.0.d1-0.to-error.10"]
    assert kept == {each: each.stat().st_mtime_ns for each in kept}

    shutil.rmtree("out/samples/note-0.0")
    assert outcomes(replay("solution", *ONE)) == outcomes(run)
    assert records("samples") == [drifts]
    common = ("--agent", "solution", "--out", "out")
    assert (
        "its --depth was 1" in bench("run", "replay", "--over", "tasks.py", *common, code=2).stderr
    )
    assert "its suite was replay" in bench("run", "tasks.py", *common, code=2).stderr


def test_each_strategy_tells_the_agent_what_it_should_and_no_more():
    suite(JOIN)
    who = agent("return Done()")
    with Answering(lambda asked: {"summaries": [{"text": "SUMMED UP"}]}) as server:
        analyst = ("--analyst", server.model, "--analyst-url", server.url)
        run = replay(who, *ONE, "--reference", "--strategy", "all", "--seed", 2, *analyst)
    (sample,) = records("samples")[0]["samples"]
    assert server.questions[0]["actions"] == [
        f"{n + 1}. {STEPS[n]}" for n in range(sample["target"])
    ]
    signs = (
        "Undo the mistake",
        "1. mkdir out",
        sample["drift"][0]["command"],
        "SUMMED UP",
        "sha256",
    )
    told = {}
    for each in run["episodes"]:
        goal = json.loads(Path(each["record"]).read_text())["goal_and_constraints"]["instruction"]
        told[each["recovery"]["strategy"]] = [int(sign in goal) for sign in signs]
    assert told == {
        "implicit": [0, 1, 1, 0, 0],
        "none": [1, 0, 0, 0, 1],
        "to-error": [1, 1, 1, 0, 1],
        "to-target": [1, 1, 0, 0, 1],
        "summary": [1, 0, 0, 1, 1],
    }


def test_a_model_drifts_from_its_own_success_and_its_outage_is_no_failed_recovery():
    suite(steps_task("touch b", check="state.exists('b')", set_up="scene.write('a', 'x')"))
    script = [
        *(shell("tools", "cp a b"), done("tools")),  # its own episode
        *(shell("tools", "true"), shell("tools", "touch harmless"), shell("tools", "mv a z")),
        Raw(401, {"error": {"message": "no key"}}),
        *(Says("I moved it by mistake.", shell("tools", "mv z a")), done("tools")),
    ]
    with ModelServer("tools", script) as server:
        flags = (*ONE, "--base-url", server.url)
        run = replay(server.model, *flags, code=4)
        assert (run["summary"]["success_rate"], [*outcomes(run).values()]) == (None, ["error"])
        (episode,) = replay(server.model, *flags, "--retry-errors")["episodes"]
    assert episode["passed"]
    assert episode["recovery"]["rationale"] == "I moved it by mistake."
    (drifts,) = records("samples")
    assert drifts["dropped"] == {"like the target": 1, "no error": 1}
    assert drifts["trajectories"][0]["actions"] == [{"action": "shell", "command": "cp a b"}]


def test_an_agent_with_no_success_or_none_that_replays_gets_no_rate(tmp_path):
    once = (
        f"__import__('os').path.exists('{tmp_path}/seen') or open('{tmp_path}/seen', 'x').close()"
    )
    suite(JOIN + steps_task(check=f"not ({once})").replace("[*map(Shell, ()), Done()]", "[]"))
    run = replay(agent("return [Shell('touch x'), Done()]"), code=4)
    assert (run["episodes"], run["summary"]["success_rate"]) == ([], None)
    assert [(each["fate"], each["why"]) for each in records("trajectories")] == [
        ("failed", ""),
        ("unstable", "replay 1 failed: not true: it holds"),
    ]


def test_a_sample_that_does_not_reproduce_is_an_error():
    notes(1)
    replay("solution", *ONE)
    path = Path("out/samples/note-0.0/record.json")
    drifts = json.loads(path.read_text())
    drifts["samples"][0]["astray"]["facts"]["files/never"] = "0"
    path.write_text(json.dumps(drifts))
    (episode,) = replay("solution", "--reuse", "out", out="again", code=4)["episodes"]
    assert episode["error"] == "The replay did not reproduce in 3 tries: files/never differed."
    with RecoveryReward("out", tasks="tasks.py") as reward, pytest.raises(ComputerError):
        reward("note-0.0.d1-0", [])
    common = ("--over", "tasks.py", "--agent", "solution", *ONE, "--out", "again")
    assert "were from a run of solution" in bench("run", "replay", *common, code=2).stderr


def test_actions_are_replayed_as_they_were_done_and_no_given_secret_is_stored():
    check = "state.rows('t.db', 'SELECT * FROM t') == [('hunter2' * 2,)] and state.exists('b')"
    suite(steps_task("true", check=check, set_up="scene.write('a', 'x y')"))
    row = f"sqlite3 t.db \"CREATE TABLE t(x); INSERT INTO t VALUES ('{'hunter2' * 2}')\""
    who = agent(f"return [Shell({row!r}), Shell('sort --key=2 a && touch b'), Done()]")
    replay(who, "--depth", 3, "--samples", 1, "--env", "WORD=hunter2hunter2")
    assert [each["fate"] for each in records("trajectories")] == ["kept"]
    assert records("samples")[0]["samples"]
    assert [each for each in Path("out").rglob("*.json") if "hunter2" in each.read_text()] == []


def test_a_real_failure_gives_a_sample_restarts_and_rounds():
    suite(JOIN)
    later = """(
        [Shell("echo alpha > out/all"), Done()] if "Undo" in situation.goal
        else [Shell("cat in/b.txt >> out/all"), Done()])"""
    who = agent(FALLIBLE.format(later=later, steps=FAULTY))
    run = replay(who, "--drift", "failures", "--depth", 1, "--restarts", 2, "--rounds", 2)
    (found,), (drifts,), (restarts,), (rounds,) = map(
        records, ("diagnoses", "samples", "restarts", "rounds")
    )
    assert (found["by_bisection"]["error_step"], found["by_bisection"]["recovery_step"]) == (3, 2)
    assert [(each["target"], each["drift"]) for each in drifts["samples"]] == [
        (2, [{"action": "shell", "command": STEPS[1]}])
    ]
    assert [*outcomes(run).values()] == ["pass"]
    assert [restarts["first_pass"][each] for each in ("start", "before", "named")] == [None, 1, 1]
    assert restarts["steps"]["start"] == [0, 0]
    assert rounds["passed_before"] is False
    assert [(each["returned"], each["passed"]) for each in rounds["rounds"]] == [
        (True, True),
        (None, True),
    ]


def test_an_agent_that_crashes_is_said_to_and_gets_no_credit_for_staying_put():
    notes(1)
    run = replay(agent("raise TypeError('oops')"), "--restarts", 1, "--rounds", 1, code=4)
    (reason,) = run["summary"]["replay"]["own_failures"]
    assert "crashed" in reason
    assert "oops" in bench("report", "out").stdout
    assert records("rounds")[0]["rounds"][0]["returned"] is None
    assert "by bisection: E 1, R 0" in bench("show", "out", "note-0").stdout


def test_an_analyst_that_sees_errors_everywhere_lets_a_weak_recovery_spoil_a_success():
    suite(JOIN)
    who = agent(FALLIBLE.format(later='[Shell("echo x >> out/all"), Done()]', steps=STEPS))
    finding = {"error_step": 3, "recovery_step": 1, "why": "It looks wrong."}
    with Answering(lambda asked: {"findings": [finding]}) as server:
        flags = (*ONE, "--rounds", 1, "--analyst", server.model, "--analyst-url", server.url)
        replay(who, *flags)
        (rounds,) = records("rounds")
        assert rounds["passed_before"]
        assert rounds["rounds"] == [{"finding": finding, "returned": False, "passed": False}]

        shutil.rmtree("out/rounds")
        finding["recovery_step"] = 7
        replay(who, *flags)
    assert records("rounds")[0]["rounds"] == [{"finding": None, "returned": None, "passed": True}]


def test_results_of_format_1_open_whole():
    """formats/1-replay is never made again: it stands for what users have on their disks."""
    figures = document("report", FIXTURES / "1-replay")["replay"]
    assert (figures["drifts"]["kept"], figures["verdicts"]["both"]["count"]) == (1, 1)
    assert figures["success_at_k"]["choices"]["before"]["1"]["count"] == 1
    assert [each["detected"] for each in figures["rounds"]] == [0, 1]
    assert document("export", FIXTURES / "1-replay", "--out", "out")["triples"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("work --agent noop --depth 2", "--depth is for the suite replay"),
        ("replay --agent noop --depth 51", "--depth is at most 50"),
        ("replay --agent noop --budget none", "--budget"),
        ("replay --agent noop --drift model", "no model to drift by"),
        ("replay --agent amends", "by its own actions"),
        ("replay --agent noop --scaffold base", "Leave out --scaffold"),
        ("replay --agent cmd:true --rounds 2", "no step to go back to"),
        ("replay --agent noop --over missing", "There is no suite 'missing'"),
        ("replay --agent noop --reuse .", "not a folder of results"),
        (f"replay --agent noop --reuse {FIXTURES / '1'}", "has no samples"),
        (f"replay --agent noop --reuse {FIXTURES / '1'} --samples 1", "Leave out --samples"),
        ("replay --agent noop --analyst-url http://localhost", "Add --analyst"),
    ],
)
def test_what_makes_no_sense_is_refused_before_anything_is_written(arguments, cause):
    assert cause in bench("run", *arguments.split(), "--out", "out", code=2).stderr
    assert not Path("out").exists()
