"""SIGKILL, or a full disk, at every system call that writes. strace delivers them."""

import os
import random
import re
import shutil
import subprocess
from collections import Counter

import forks
import pytest
import sampling
from project import lines

from amends.cli.main import main

WRITES = (
    "write,pwrite64,fsync,fdatasync,ftruncate,?rename,renameat,renameat2,?unlink,unlinkat,?mkdir,"
    "mkdirat,?rmdir,linkat,symlinkat,mknodat,fchmod,fchmodat,fchown,fchownat,fsetxattr,utimensat"
)
CAN_FILL = ("write", "pwrite64", "mkdirat", "linkat", "symlinkat", "renameat", "renameat2")
HARM = (
    "chmod u+w locked; rm -rf gone locked/inner; chmod u-w locked; echo cut > text; rm was-file;"
    "mkdir was-file; echo in > was-file/in; rm -r was-folder; echo now > was-folder; chmod 600 mode"
)


@pytest.fixture(autouse=True)
def _strace(monkeypatch):
    if (
        not shutil.which("strace")
        or subprocess.run(["strace", "true"], capture_output=True).returncode
    ):
        pytest.skip("strace is not installed, or may not trace here")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def furnish(project):
    project.write({"gone/a": "a", "locked/inner": "i", "text": lines(50), "mode": "m"})
    project.write({"was-file": "f", "was-folder/x": "x", "nested/.git/HEAD": "ref"})
    project.sh("ln gone/a gone/twin; ln -s a gone/link; chmod 555 locked")


def numbers_of(call, count):
    """The first, the last and some between; `make crashes` tries all."""
    few, stride = (8, 3) if re.search("sync|rename|unlink", call) else (3, 7)  # these commit
    stride = 1 if count <= few or sampling.EXHAUSTIVE else stride
    return sorted({*range(1, count, stride), count})


def faulted(project, arguments, fault="signal=KILL", calls=None, code=0):
    """Run a command once for each write it makes, from the same start, with a fault there."""
    top = project.path.parent
    copy = (
        "rm -rf {1}; mkdir {1}; cp -a {0}/ws {1}/; [ ! -d {0}/history ] || cp -a {0}/history {1}/"
    )
    subprocess.run(["sh", "-ec", copy.format(".", "start")], cwd=top, check=True)

    def attempt(*options):
        reset = "chmod -R u+w ws; rm -rf ws history; cp -a start/* ."
        subprocess.run(["sh", "-ec", reset], cwd=top, check=True)
        strace = ["-o", top / "trace", *options]
        return forks.run(project.command(*arguments), timeout=120, strace=strace)

    def traced():
        return Counter(re.findall(r"^(\w+)\((?![12],)", (top / "trace").read_text(), re.M))

    assert attempt("-e", f"trace={WRITES}").returncode == code
    made = traced()
    assert made["pwrite64"] > 5
    for call, count in made.items():
        for number in numbers_of(call, count) if calls is None or call in calls else ():
            done = attempt("-e", f"trace={call}", "-e", f"inject={call}:{fault}:when={number}")
            assert "Traceback" not in done.stderr, done.stderr
            # Times are stored, so one run can fill a page less than another, and end early.
            assert calls or done.returncode == -9 or traced()[call] < number
            print(f"{fault} at {call} {number}: {done.stderr}")
            yield done


def assert_clean(project):
    assert main(["-C", str(project.path), "verify"]) == 0
    assert set(os.listdir(project.store)) <= {"store.db", "store.db-journal", "lock", "reserve"}


def assert_both_can_be_had(project, states):
    for step, state in states.items():
        project.library.rewind(step)
        assert project.state(folder_times=False) == state


@pytest.mark.in_memory
def test_a_killed_first_snapshot_leaves_the_workspace_alone_and_the_next_one_works(project):
    furnish(project)
    before = project.state()
    for _ in faulted(project, ["checkpoint"]):
        assert project.state() == before
        assert project.library.checkpoint() == 0
        assert project.library.cat(0, "nested/.git/HEAD") == b"ref"
        assert_clean(project)


@pytest.mark.in_memory
@pytest.mark.parametrize(
    "fault", [("signal=KILL", None), ("error=ENOSPC", CAN_FILL)], ids=["kill", "full"]
)
class TestAtEveryWrite:
    @pytest.fixture
    def states(self, project):
        furnish(project)
        project.library.checkpoint()
        old = project.state(folder_times=False)
        project.sh(HARM)
        return {0: old, 1: project.state(folder_times=False)}

    def test_of_a_snapshot(self, project, states, fault):
        for _ in faulted(project, ["checkpoint"], *fault):
            assert project.state(folder_times=False) == states[1]
            assert project.library.checkpoint() == 1
            assert_both_can_be_had(project, states)
            assert_clean(project)

    def test_of_an_apply(self, project, states, fault):
        project.library.checkpoint()
        for done in faulted(project, ["rewind", 0, "--yes"], *fault):
            assert done.returncode in (0, 4, -9)
            authors = [step.by for step in project.library.log()]
            finished = authors == ["outside", "agent", "amends"]
            assert finished or authors == ["outside", "agent"]
            assert project.state(folder_times=False) == states[0 if finished else 1]
            assert_both_can_be_had(project, states)
            assert_clean(project)

    def test_of_a_prune(self, project, fault):
        furnish(project)
        project.agent(files={"junk": random.Random(0).randbytes(60_000)})
        project.agent("rm junk")
        old = project.state(folder_times=False)
        harmful = project.agent(HARM)
        new = project.state(folder_times=False)
        size = project.store_size
        for _ in faulted(project, ["prune", "--keep-days", 0], *fault):
            assert_clean(project)
            assert main(["-C", str(project.path), "prune", "--keep-days", "0"]) == 0
            assert project.store_size < size - 40_000
            project.library.undo(harmful)
            assert project.state(folder_times=False) == old
            assert_both_can_be_had(project, {harmful: new})


@pytest.mark.in_memory
@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_recovery_of_rows_and_commits_can_be_killed_at_any_sync(project, git, mode):
    project.write({"a": "a", ".gitignore": "app.db*"})
    project.commit()
    project.sh("echo b >> a; git commit -qam second")
    rows = ", ".join(f"({number}, '{number:0200}')" for number in range(1, 101))
    project.execute(f"PRAGMA journal_mode = {mode}; CREATE TABLE t(id INTEGER PRIMARY KEY, v)")
    project.execute(f"INSERT INTO t VALUES {rows}")
    with project.library.step():
        project.execute("DELETE FROM t; VACUUM")
        if mode == "DELETE":
            project.sh("git reset -q --hard @~; git reflog expire --expire=now --all; git prune")
    project.execute("INSERT INTO t(v) VALUES ('late')")
    project.library.checkpoint()
    calls = ("fdatasync", "renameat", "renameat2", "unlink")
    for _ in faulted(project, ["recover", "--yes"], "signal=KILL", calls):
        project.fsck()
        assert main(["-C", str(project.path), "recover", "--yes"]) == 0
        assert project.rows("PRAGMA integrity_check") == [("ok",)]
        assert project.rows("SELECT count(*), sum(v = 'late') FROM t") == [(101, 1)]
        assert (project.git("log --format=%s"), project.git("status -s")) == ("second\nwork", "")


def test_bringing_in_an_agents_work_can_be_killed_at_any_sync(project, sandboxes):
    project.write({"a": lines(40), "b": "b"})
    project.cli("agent", "go", "--model", "cmd:rm a; echo 2 >> b; echo c > c", code=2)
    calls = ("fdatasync", "renameat", "renameat2", "unlinkat")
    for _ in faulted(
        project, ["agent", "--apply", "--yes", "--keep-both"], "signal=KILL", calls, 1
    ):
        if len(project.library.log()) == 1:
            assert project.names() == ["a", "b"]
            assert main(["-C", str(project.path), "agent", "--apply", "--yes"]) == 1
        assert [(step.by, step.changes) for step in project.library.log()[1:]] == [
            ("agent", 3),
            ("agent", 0),
        ]
        assert (project.names(), project.read("b")) == (["b", "c"], "b2\n")
        assert project.library.cat(0, "a").decode() == lines(40)
        assert_clean(project)


@pytest.fixture
def interrupted(project):
    """A rewind that was killed after putting back `a`, and before `b` and `c`."""
    project.write({name: f"old {name}" for name in "abc"})
    project.agent(files={name: f"new {name}" for name in "abc"})
    calls = "?renameat,renameat2"
    kill = ["strace", "-qq", "-o", os.devnull, "-e", f"inject={calls}:signal=KILL:when=2"]
    assert subprocess.run([*kill, *project.command("rewind", 0, "--yes")]).returncode == -9
    assert [project.read(name) for name in "abc"] == ["old a", "new b", "new c"]
    return project


def test_work_done_after_a_crash_stays_and_the_next_command_says_what_it_did(interrupted):
    interrupted.write({"b": "mine", "d": "also mine"})
    said = interrupted.cli("log").stderr
    assert "interrupted" in said
    assert "left as it is: b" in said
    contents = {name: interrupted.read(name) for name in interrupted.names()}
    assert contents == {"a": "old a", "b": "mine", "c": "old c", "d": "also mine"}
    steps = [(step.by, step.changes) for step in interrupted.library.log()]
    assert steps[2:] == [("outside", 2), ("amends", 2)]


def test_a_dry_run_only_reports_an_open_move(interrupted):
    before = interrupted.state()
    assert "interrupted" in interrupted.cli("rewind", 1, "--dry-run").stderr
    assert interrupted.state() == before


def test_a_move_that_cannot_be_finished_is_taken_back(interrupted):
    with open(interrupted / "c", "a"):
        assert "taken back" in interrupted.cli("log").stderr
    assert [interrupted.read(name) for name in interrupted.names()] == ["new a", "new b", "new c"]


def test_snapshots_killed_again_and_again_leave_nothing_behind(project):
    project.library.checkpoint()
    kill = ["strace", "-qq", "-o", os.devnull, "-e", "inject=pwrite64:signal=KILL:when=4500"]
    for seed in range(3):
        project.write({"large": random.Random(seed).randbytes(45_000_000)})
        assert subprocess.run([*kill, *project.command("checkpoint")]).returncode == -9
    assert project.store_size > 30_000_000
    project.write({"large": "small"})
    assert project.library.checkpoint() == 1
    assert project.store_size < 200_000
    assert_clean(project)
