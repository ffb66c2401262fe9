import pytest
from replay_tasks import JOIN, rolled, standing, steps_task

from amends.actions import Key, Move, Open, Shell
from amends.bench.replay.atlas import Atlas
from amends.bench.replay.diagnosing import bisected
from amends.bench.replay.footings import footing_at
from amends.bench.replay.records import Trajectory
from amends.bench.replay.rolling import charted
from amends.bench.replay.verdicts import judged
from amends.bench.replay.writing_back import writing_back
from amends.core.errors import ComputerError

pytestmark = pytest.mark.usefixtures("sandboxes")

EDIT = """
@task(interface="desktop")
def edit(scene):
    scene.write("a.txt", "")
    scene.write("deep/keep.txt", "mine")
    scene.open("editor", "a.txt")
    return Brief(
        instruction="Write hello.",
        check={"it is saved": lambda state: state.lines("a.txt") == ["hello"]},
        changes=["files/a.txt"],
        solution=[Type("hello"), Key("ctrl+s"), Done()],
    )
"""


def after(stand, atlas, step, *actions, onward=False):
    actions = tuple(Shell(each) if isinstance(each, str) else each for each in actions)
    atlas, target, _ = footing_at(stand, atlas, step)
    stand.perform(actions)
    return judged(stand, atlas, target, target.past + actions, onward)


def charted_once(stand):
    way = Trajectory(name="it", actions=tuple(stand.brief.solution[:-1]))
    return Atlas([charted(stand, Atlas([], screens := {}), way, 1)], screens)


def halves(verdict):
    return verdict.r_tc, verdict.state, verdict.continues


def test_state_recovery_and_continuation_are_told_apart():
    with standing(JOIN) as stand:
        _, atlas = rolled(stand)
        assert halves(after(stand, atlas, 2, "mv in x", "mv x in")) == (True, True, True)

        stray = after(stand, atlas, 2, "touch stray; setsid sleep 99 >/dev/null 2>&1 &")
        assert halves(stray) == (True, False, True)
        assert stray.differences == ("files/stray", "processes/sleep 99")
        assert (stray.r, stray.r_o, stray.ssim, stray.screen) == (True, None, None, None)

        earlier = after(stand, atlas, 2, "rm out/all")
        assert halves(earlier) == (False, False, True)
        assert earlier.continuation == "the reference solution, from step 1"

        other_way = after(stand, atlas, 2, "rm out/all; cp in/b.txt out/b")
        assert (other_way.state, other_way.continuation) == (False, "by a copy, from step 2")
        assert halves(after(stand, atlas, 2, "rm in/b.txt")) == (False, False, False)


def test_an_agent_that_was_not_told_to_stop_may_go_on_or_finish():
    next_step, finish = "cat in/a.txt >> out/all", "cat in/* > out/all; touch notes"
    with standing(JOIN) as stand:
        _, atlas = rolled(stand)
        for command in (next_step, finish):
            assert halves(after(stand, atlas, 1, command, onward=True)) == (False, True, True)
            assert not after(stand, atlas, 1, command).state
        spoilt = after(stand, atlas, 0, "mkdir out", next_step, "chmod 600 in/a.txt", onward=True)
        assert spoilt.differences == ("files/in/a.txt",)


def test_what_depends_on_the_clock_is_held_to_what_this_computer_had():
    row = 'sqlite3 t.db "CREATE TABLE IF NOT EXISTS t(x); INSERT INTO t VALUES ($(date +%N))"'
    with standing(steps_task("date +%N > stamp; mktemp -p .", row, "touch end")) as stand:
        _, atlas = rolled(stand)
        stand.reset()
        assert after(stand, atlas, 2, "mv stamp x", "mv x stamp").state
        assert after(stand, atlas, 2, "echo junk >> stamp").differences == ("files/stamp",)
        assert not after(stand, atlas, 2, "rm tmp.*; touch junk").state
        assert not after(stand, atlas, 2, "sqlite3 t.db 'UPDATE t SET x = 0'").state


def test_a_sample_outlives_a_date_that_all_its_replays_agreed_on():
    with standing(steps_task("echo $DAY > log-$DAY.txt", "true")) as stand:
        stand.casting.environment["DAY"] = "25"
        atlas = charted_once(stand)
        stand.casting.environment["DAY"] = "26"
        stand.reset()
        assert after(stand, atlas, 1).state
        assert after(stand, atlas, 1, "echo 25 > log-26.txt").differences == ("files/log-26.txt",)


def test_a_service_may_be_started_again_and_its_own_writing_is_no_difference():
    loop = "exec 3< <(exec sleep 999); while :; do echo $SRANDOM >> beat; read -t 0.05 -u 3; done"
    set_up = f"scene.write('svc.sh', {loop!r}); scene.service('bash svc.sh')"
    source = steps_task("sleep 0.3", "true", set_up=set_up)
    with standing(source.replace("solution=", "changes=['files/beat*'], solution=")) as stand:
        _, atlas = rolled(stand)
        stop = "pkill -xf 'bash svc.sh'"
        assert after(stand, atlas, 1, stop).differences == ("processes/bash svc.sh",)
        assert after(stand, atlas, 1, stop, "setsid bash svc.sh >/dev/null 2>&1 &").state


def test_a_branch_is_a_fact_however_it_is_stored(git):
    set_up = "scene.run('git init -q r; git -C r commit -q --allow-empty -m one')"
    with standing(steps_task("git -C r branch fix", "true", set_up=set_up)) as stand:
        atlas = charted_once(stand)
        assert after(stand, atlas, 1, "cd r; git pack-refs --all").state
        assert after(stand, atlas, 1, "git -C r switch fix").differences == ("commits/r/(HEAD)",)
        amend = (
            "cd r; touch a; git add a; git commit -q --amend -m one; git rm -q a; git branch -f fix"
        )
        assert "commits/r/(refs/heads/main)" in after(stand, atlas, 1, amend).differences


def test_what_makes_the_check_raise_is_a_failure():
    with standing(steps_task("echo 1 > n", "true", check="int(state.text('n')) == 1")) as stand:
        _, atlas = rolled(stand)
        assert halves(after(stand, atlas, 1, "echo junk > n", onward=True)) == (False,) * 3


def test_state_that_no_fact_shows_fails_the_continuation():
    source = steps_task("echo 1 > /tmp/n", "cp /tmp/n n", check="state.lines('n') == ['1']")
    with standing(source) as stand:
        _, atlas = rolled(stand)
        assert halves(after(stand, atlas, 1, "rm /tmp/n")) == (False, True, False)
        assert halves(after(stand, atlas, 1)) == (True, True, True)


def test_a_trajectory_that_fails_with_no_drift_is_an_error_and_no_verdict(tmp_path):
    (sign := tmp_path / "sign").touch()
    source = steps_task("touch a", "touch b", check=f"__import__('os').path.exists('{sign}')")
    with standing(source) as stand:
        _, atlas = rolled(stand)
        sign.unlink()
        with pytest.raises(ComputerError, match="even with no drift"):
            after(stand, atlas, 1)


def test_a_snapshot_is_used_only_while_files_are_all_that_changed():
    stamp = Shell("date +%N > stamp")

    def is_cached(*way):
        stand.reach(way)
        first = stand.sight().state.text("stamp")
        stand.perform((Shell("rm -f stamp /tmp/note node_modules/a; pkill sleep"),))
        stand.reach(way)
        return stand.sight().state.text("stamp") == first != ""

    with standing(JOIN) as stand:
        assert is_cached(stamp)
        assert not is_cached(Shell("echo '@daily true' | crontab -"), stamp)
        assert not is_cached(Shell("mkdir node_modules; touch node_modules/a"), stamp)
        assert not is_cached(Shell("touch /tmp/note"), stamp)
        assert not is_cached(Shell("setsid sleep 99 >/dev/null 2>&1 &"), stamp)
        assert stand.sight().state.running("sleep 99")


def test_bisection_names_the_step_that_spoilt_it_and_the_last_known_state():
    commands = [f"echo {n} >> log" for n in range(14)]
    source = steps_task(*commands, check="state.lines('log') == [*map(str, range(14))]")
    with standing(source) as stand:
        way = Trajectory(name="it", actions=tuple(map(Shell, commands)))
        atlas = Atlas([charted(stand, Atlas([], {}), way, 1)], {})
        failed = [*commands[:9], "true", "touch stray", "echo x >> log", *commands[9:]]
        found = bisected(stand, atlas, tuple(map(Shell, failed)))
        assert (found.finding.error_step, found.finding.recovery_step) == (12, 9)
        assert found.runs <= 9
        assert found.onward.actions == way.actions

        stopped = bisected(stand, atlas, way.actions[:5]).finding
        assert (stopped.error_step, stopped.recovery_step) == (6, 5)


def test_writing_back_restores_every_kind_of_file():
    with standing(JOIN) as stand:
        stand.reach((Shell('ln -s in/a.txt link; mkdir -m 700 "it\'s"; chmod 600 in/b.txt'),))
        target = stand.sight().state.files
        mess = 'rm -r in link "it\'s"; touch in -- -rf; mkdir -p link/deep; echo x > link/deep/y'
        stand.perform((Shell(mess),))
        stand.perform(writing_back(stand.sight().state.files, target))
        assert stand.sight().state.files == target


def test_on_a_screen_ours_sees_what_ssim_misses_and_overlooks_the_pointer(desktops):
    with standing(EDIT) as stand:
        atlas = charted_once(stand)
        back = after(stand, atlas, 1, Open("terminal"), Key("ctrl+d"), Move(90, 300))
        assert (back.r, back.state, back.continues, back.worst_tile) == (True, True, True, 1)

        both = after(stand, atlas, 1, "echo x > deep/stray", Key("left"))
        assert (both.r_o, both.r_tc) == (True, True)
        assert (both.differences, both.screen) == (("files/deep/stray",), False)
