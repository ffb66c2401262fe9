"""Backtracking in the bench, and restoring a scene with sites."""

import json
import random
from pathlib import Path

import pytest
from benches import bench, document, suite
from desks import skip_without
from scripted import Scripted

from amends import Backtracking, run_agent
from amends.actions import Done, Look, Shell
from amends.bench.references import reference_named
from amends.bench.references.slips import slipped
from amends.bench.scenes import Scene
from amends.bench.sites import addresses, pointing
from amends.bench.sites.records import Email
from amends.bench.stage.building import Rigging
from amends.bench.stage.live import Stage
from amends.core.agents import Situation
from amends.core.computers import Observation
from amends.sandbox import needs

COUNTING = """
@task()
def count(scene):
    return Brief(
        instruction="Write three lines to n.",
        check={"they are there": lambda state: state.lines("n") == ["1", "2", "3"]},
        solution=[*(Shell(f"echo {n} >> n; test {n} != 2") for n in (1, 2, 3)), Done()],
    )
"""


def after(taken_back):
    return Situation(goal="", observation=Observation(), taken_back=taken_back)


def test_flaky_rolls_once_for_each_action_and_afresh_for_one_that_was_taken_back():
    solution = [Shell(f"touch file{n}") for n in range(9)]
    agent, dice = reference_named("flaky:0.5").make(solution, random.Random(1)), random.Random(1)
    for taken_back, place in [(0, 0), (0, 1), (1, 1), (1, 1), (0, 2), (0, 3), (3, 1), (0, 2)]:
        wanted = slipped(solution[place], dice) if dice.random() < 0.5 else solution[place]
        assert agent.act(after(taken_back)) == wanted


def test_a_script_that_has_run_past_its_end_can_still_go_back():
    agent = reference_named("solution").make([Look(), Done()], random.Random(0))
    assert [agent.act(after(each)) for each in (0, 0, 0, 3, 0)][3:] == [Look(), Done()]


@pytest.mark.parametrize(
    ("by", "flags"), [("restore", [0, 1, 0, 0, 0]), ("actions", [0, 1, 1, 1, 0, 0, 0])]
)
def test_a_run_records_what_was_taken_back_and_resumes_only_alike(sandboxes, by, flags):
    start = ("run", suite(COUNTING), "--agent", "solution", "--out", "out")
    (episode,) = document(*start, "--backtrack", by)["episodes"]
    assert (episode["passed"], episode["backtracks"]) == (True, 1)
    assert f"backtracking by {by} with a rule" in episode["boundary"]["model"]
    record = json.loads(Path(episode["record"]).read_text())
    assert [each["taken_back"] for each in record["actions"]] == flags
    (line,) = record["approvals_refusals_and_handovers"]
    assert line.startswith("Action 2 was taken for a mistake. The command ended with exit code 1.")
    assert f"its --backtrack was {by}" in bench(*start, code=2).stderr


def test_a_run_records_an_undo_that_its_budget_cut_short(sandboxes):
    flags = ("--agent", "solution", "--backtrack", "actions", "--max-steps", "3", "--out", "out")
    (episode,) = document("run", suite(COUNTING), *flags)["episodes"]
    record = json.loads(Path(episode["record"]).read_text())
    assert (episode["ending"], episode["backtracks"]) == ("out of steps", 1)
    assert [each["taken_back"] for each in record["actions"]] == [0, 1, 1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--agent noop --detector a/b", "Add --backtrack"),
        ("--agent noop --backtrack restore --detector-url http://localhost", "Add --detector"),
        ("--agent noop --backtrack restore --detector nonsense", "PROVIDER/MODEL"),
        ("--agent cmd:true --backtrack restore", "Leave out --backtrack"),
    ],
)
def test_flags_that_do_not_fit_are_refused(amends_cli, flags, cause):
    assert cause in amends_cli("bench", "run", suite(COUNTING), *flags.split(), code=2)


def test_a_sites_rows_go_back_with_the_files(sandboxes):
    scene = Scene("0")
    scene.add(Email(sender="a@example.org", subject="Hello", body="Hello."))
    send = (
        f"printf 'Subject: %s\\n\\nHi' $0 | curl -s smtp://localhost:{addresses.SMTP_PORT} "
        "--mail-from me@web.test --mail-rcpt a@example.org -T -"
    )
    agent = Scripted(Shell(send.replace("$0", "Oops") + "; false"), Shell(send.replace("$0", "Re")))
    with Stage("shell", scene.contents(), Rigging()) as stage:
        run_agent(wrapper := Backtracking(agent, stage.computer), stage.computer, "go")
        emails = [each for each in stage.state().records if isinstance(each, Email)]
    assert [each.outcome for each in wrapper.backtracks] == ["restored"]
    assert [each.subject for each in emails] == ["Hello", "Re"]


def test_a_scene_with_sites_is_restored_signed_in_and_its_ticket_stays_spent():
    skip_without(needs.BENCH, needs.DESKTOP, needs.BROWSER)
    scene = Scene("0")
    scene.add(Email(sender="a@example.org", subject="Hello", body="Hello."))
    scene.open("browser", addresses.url("mail", "/inbox"))
    contents = scene.contents()
    with Stage("browser", contents, Rigging()) as stage:
        computer, start = stage.computer, stage.state().records
        mark, screen = computer.snapshot(), computer.observe().screenshot
        computer.act(pointing.row_button(0))
        assert stage.state().records != start
        computer.restore(mark)
        assert (stage.state().records, computer.observe().screenshot) == (start, screen)
        link = addresses.sign_in_url(contents.records[0].ticket, "mail")
        assert "link has expired" in computer.act(Shell(f"curl -s '{link}'")).output
