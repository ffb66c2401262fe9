"""The wrapper, around scripted agents on real computers."""

import json
import re
from pathlib import Path

import osworld_server
import pytest
from model_servers import INPUT_TOKENS, ModelServer
from project import lines
from scripted import Scripted

import amends
from amends import Backtracking, Budget, UsageError, run_agent
from amends.actions import Click, Done, Key, Look, Open, Shell, Type
from amends.agents.backtracking.model_detector import ModelDetector
from amends.core.errors import ModelError

FILES = {"notes": "one\n", "research/a": lines(40)}
SPOIL = Shell("echo two >> notes; exit 3")


@pytest.fixture
def computer(sandboxes):
    with amends.open_computer(files=FILES) as opened:
        yield opened


def run(computer, *replies, on_harm="tell", budget=None, **options):
    wrapper = Backtracking(agent := Scripted(*replies), computer, **options)
    episode = run_agent(wrapper, computer, "go", on_harm=on_harm, budget=budget)
    return episode, agent.seen, [each.outcome for each in wrapper.backtracks]


def files(computer):
    paths = (path for path in computer.path.rglob("*") if path.is_file())
    return {str(path.relative_to(computer.path)): path.read_text() for path in paths}


def test_each_kind_of_mistake_is_taken_back_and_good_work_stays(computer):
    hidden = Shell("cat nowhere | sort > sorted")
    episode, seen, outcomes = run(
        computer, Shell("echo good > good"), SPOIL, hidden, Shell("rm -r research"), Look()
    )
    assert (episode.ending, episode.harms, outcomes) == ("done", (), ["restored"] * 3)
    assert files(computer) == FILES | {"good": "good\n"}
    assert [each.taken_back for each in seen] == [0, 0, 1, 1, 1, 0]
    assert "exit code 3" in seen[2].notice
    assert seen[2].results[0].action == SPOIL
    assert computer.workspace.cat(2, "notes") == b"one\ntwo\n"


def test_an_agent_that_insists_gets_through_and_the_limits_hold(computer):
    slips = [Shell(f"touch {name}; false") for name in "abcde"]
    *_, outcomes = run(computer, SPOIL, SPOIL, *slips, tries=2, limit=4)
    assert files(computer) == FILES | {"notes": "one\ntwo\n", "c": "", "e": ""}
    assert len(outcomes) == 4


def test_a_turn_with_two_mistakes_gets_through_when_it_is_done_again(computer):
    turn = [SPOIL, Shell("touch a; false")]
    assert run(computer, turn, turn)[2] == ["restored"]
    assert files(computer) == FILES | {"notes": "one\ntwo\n", "a": ""}


def test_an_ending_waits_until_the_actions_before_it_are_judged(computer):
    episode, seen, _ = run(
        computer, [Shell("touch a"), SPOIL, Done("early")], [Shell("touch b"), Done("late")]
    )
    assert (episode.report, len(seen), seen[1].taken_back) == ("late", 2, 3)
    assert [bool(each.error) for each in seen[1].results] == [False, False, True]
    assert files(computer) == FILES | {"b": ""}


def test_a_shells_processes_and_tmp_are_spared_and_new_ones_are_named(computer):
    start = Shell("echo kept > /tmp/draft; sleep 500 &>/dev/null &")
    look = Shell("cat /tmp/draft; pgrep -cf '^sleep 500'")
    _, seen, _ = run(computer, start, Shell("sleep 600 &>/dev/null & touch a; false"), look)
    assert "Still running: sleep 600." in seen[2].notice
    assert (seen[3].results[0].observation.output, files(computer)) == ("kept\n1\n", FILES)


def test_what_the_user_writes_while_the_agent_thinks_is_kept(computer):
    def thinking(_):
        (computer.path / "mine").write_text("mine")
        return SPOIL

    assert run(computer, thinking)[2] == ["restored"]
    assert files(computer) == FILES | {"mine": "mine"}


@pytest.mark.parametrize("who", ["user", "owner", "another agent"])
def test_a_mistake_stands_where_going_back_would_lose_anothers_work(computer, who):
    def detect(attempt):
        {
            "user": lambda: (computer.path / "mine").touch(),
            "owner": lambda: computer.run("touch mine"),
            "another agent": lambda: computer.act(Shell("touch mine")),
        }[who]()
        return f"It changed {attempt.changed}."

    _, seen, outcomes = run(computer, SPOIL, detect=detect)
    assert (outcomes, seen[1].taken_back) == (["left"], 0)
    assert "It changed ('notes',). It was not taken back" in seen[1].notice
    assert files(computer) == FILES | {"notes": "one\ntwo\n", "mine": ""}


def test_a_true_undo_by_the_agents_own_actions_needs_no_restore(computer):
    _, seen, outcomes = run(computer, SPOIL, Look(), Shell("sed -i 2d notes"), by="actions")
    assert (outcomes, files(computer)) == (["undone"], FILES)
    assert re.findall(r"at most (\d)", "".join(each.notice for each in seen)) == ["3", "2"]
    assert [each.taken_back for each in seen] == [0, 0, 0, 3]
    assert {step.by for step in computer.workspace.log()[1:]} == {"agent"}


@pytest.mark.parametrize(
    ("undoing", "count"),
    [
        ([[Shell("rm -r notes research"), Look(), Look(), Shell("touch late")]], 5),
        ([Done("I am back.")], 2),
        (["nonsense"] * 3, 1),
    ],
    ids=["worse", "claimed", "unreadable"],
)
def test_a_weak_undo_is_noticed_and_made_good(computer, undoing, count):
    episode, seen, outcomes = run(computer, SPOIL, *undoing, by="actions")
    assert (episode.report, outcomes, files(computer)) == ("finished", ["restored"], FILES)
    assert "own actions did not undo it" in seen[-1].notice
    assert seen[-1].taken_back == count


@pytest.mark.parametrize(
    ("undo", "left"), [("rm notes", "mine"), ("sed -i 2d notes; rm mine", "notes")]
)
def test_a_weak_undo_that_cannot_be_made_good_stops_the_agent(computer, undo, left):
    def meanwhile(_):
        (computer.path / "mine").touch()
        return Shell(undo)

    episode, _, outcomes = run(computer, SPOIL, meanwhile, Shell("touch on"), by="actions")
    assert (episode.ending, outcomes) == ("impossible", ["stuck"])
    assert "could not be brought back" in episode.report
    assert set(files(computer)) == {"research/a", left}


def outage(_):
    raise ModelError("The server is down.")


@pytest.mark.parametrize(
    ("undoing", "steps", "ending", "outcome"),
    [
        ([Shell("rm notes")], 2, "out of steps", "restored"),
        ([[Shell("rm notes"), Look()]], 2, "out of steps", "restored"),
        ([Shell("rm notes"), outage], 9, "error", "restored"),
        ([Shell("sed -i 2d notes")], 2, "out of steps", "undone"),
    ],
)
def test_an_undo_that_is_cut_short_is_still_checked(computer, undoing, steps, ending, outcome):
    episode, _, outcomes = run(computer, SPOIL, *undoing, by="actions", budget=Budget(steps=steps))
    assert (episode.ending, outcomes, files(computer)) == (ending, [outcome], FILES)


def test_a_model_can_tell_the_mistakes_and_its_tokens_count(computer, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    verdicts = [{"mistake": True, "why": "Wrong\x1b file."}, {"mistake": False}]
    script = [*(json.dumps({"verdicts": [each]}) for each in verdicts), "no", "no"]
    with ModelServer("qwen3-vl", script) as server:
        detect = ModelDetector(server.model, server.url)
        episode, seen, _ = run(computer, Shell("touch a"), SPOIL, Shell("true"), detect=detect)
    assert files(computer) == FILES | {"notes": "one\ntwo\n"}
    assert "Wrong\\x1b file." in seen[1].notice
    assert json.loads(server.requests[1]["messages"][1]["content"])["exit_code"] == 3
    assert (episode.ending, episode.input_tokens) == ("error", 2 * INPUT_TOKENS)
    assert "detector could not judge" in episode.report


def test_what_cannot_work_is_refused_with_its_cause(computer):
    for cause, arguments in {
        "needs an agent": {"agent": object()},
        "one action": {"agent": amends.load_agent("cmd:true")},
        "open_computer": {"computer": object()},
        '"restore" or "actions"': {"by": "magic"},
        "must be a function": {"detect": "rule"},
        "positive": {"tries": 0},
    }.items():
        with pytest.raises(UsageError, match=cause):
            Backtracking(**{"agent": Scripted(), "computer": computer} | arguments)


def test_a_desktop_comes_back_with_its_prompt_guarded_and_an_astray_replay_is_told(desktops):
    wrong = [Key("ctrl+u"), Type("touch wrong\n")]
    with amends.open_computer("desktop", files=FILES, size=(900, 600)) as computer:
        episode, seen, outcomes = run(
            computer,
            [Open("terminal"), Type("touch ran; git push --force")],
            wrong[0],
            Look(),
            Key("enter"),
            [Key("ctrl+c"), Type("date +%N | tee stamp\n")],
            wrong[1],
            by="actions",
            undo_steps=1,
            detect=lambda attempt: attempt.action in wrong,
        )
        assert outcomes == ["restored", "files only"]
        assert seen[2].target == seen[1].observation.screenshot != seen[2].observation.screenshot
        assert (seen[3].observation.screenshot, seen[3].target) == (seen[2].target, None)
        assert episode.refusals == 1
        stamp = computer.workspace.cat(seen[5].results[1].observation.step, "stamp").decode()
        assert files(computer) == FILES | {"stamp": stamp}
        assert "screen could not be brought back" in seen[-1].notice


def test_a_click_that_hits_nothing_is_a_mistake_though_the_pointer_moved(desktops):
    with amends.open_computer("desktop", files=FILES, size=(900, 600)) as computer:
        _, seen, outcomes = run(computer, Click(700, 35), Click(236, 118))
    assert outcomes == ["unchanged"]
    assert [each.taken_back for each in seen] == [0, 1, 0]


def test_a_desktop_with_a_route_is_never_replayed(desktops):
    with (
        ModelServer("tools") as server,
        amends.open_computer("desktop", size=(640, 480), routes=[server.url]) as computer,
    ):
        with pytest.raises(UsageError, match="send again"):
            Backtracking(Scripted(), computer)
        episode, seen, outcomes = run(
            computer, Click(500, 300), Click(500, 300), SPOIL, by="actions"
        )
    assert (episode.ending, outcomes[-1]) == ("impossible", "stuck")
    assert "no effect" in seen[1].notice + seen[2].notice
    assert "stays sent" in episode.report


def test_a_remote_command_is_never_said_to_be_taken_back(tmp_path):
    with osworld_server.serving(tmp_path / "remote") as url, amends.open_computer(url) as computer:
        with pytest.raises(UsageError, match="cannot restore"):
            Backtracking(Scripted(), computer)
        _, seen, outcomes = run(computer, SPOIL, by="actions")
    assert (outcomes, seen[1].taken_back) == (["left"], 0)
    assert "cannot be checked" in seen[1].notice


def test_the_command_takes_a_mistake_back_in_the_copy(sandboxes, project, amends_cli, monkeypatch):
    project.write(FILES)
    commands = ("touch good", SPOIL.command)
    replies = [json.dumps({"action": "shell", "command": each}) for each in commands]
    monkeypatch.setenv("SCRIPT", repr(replies))
    start = ("-C", project.path, "agent", "go", "--backtrack", "restore", "--yes", "--model")
    assert "Amends restored the state" in amends_cli(*start, "py:scripted:from_environment")
    assert (project.read("notes"), project.read("good")) == ("one\n", "")
    assert "Leave out --backtrack" in amends_cli(*start, "cmd:true", code=2)


@pytest.mark.parametrize("steps", [2, 9])
def test_yes_does_not_apply_a_weak_undo(sandboxes, project, amends_cli, monkeypatch, steps):
    project.write(FILES)
    commands = (SPOIL.command, "rm -r research; echo worse >> notes")  # a repair follows
    replies = [json.dumps({"action": "shell", "command": each}) for each in commands]
    monkeypatch.setenv("SCRIPT", repr(replies))
    flags = ("--backtrack", "actions", "--max-steps", steps, "--yes")
    model = ("--model", "py:scripted:from_environment")
    said = amends_cli("-C", project.path, "agent", "go", *flags, *model, code=1)
    assert project.read("notes") == "one\n"
    assert "could not be brought back" in said
    assert "amends agent --apply" in said


def test_the_manuals_program_runs(sandboxes, capsys):
    page = (Path(__file__).parents[2] / "docs/backtracking.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert capsys.readouterr().out == re.search(r"```text\n(.*?)```", page, re.S)[1]
