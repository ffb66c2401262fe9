"""`amends run`: the command keeps its terminal, streams, signals and exit code."""

import os
import pty
import signal
import subprocess
import sys

import pytest
from project import AMENDS, Project, wait_until


def timeline(project):
    return [(step.by, step.changes) for step in project.library.log()]


def test_streams_arguments_and_the_exit_code_are_the_commands(project):
    script = 'cat; echo "$@"; echo oops >&2; exit 7'
    command = ["run", "--", "sh", "-c", script, "sh", "--json", "--", "-C"]
    done = project.cli(*command, stdin=None, input="in\n", code=7)
    assert done.stdout == "in\n--json -- -C\n"
    assert "oops" in done.stderr


def test_a_step_is_taken_when_writes_go_quiet_and_changes_between_runs_are_outside(project):
    wait = f"until {sys.executable} -m amends log | grep -q agent; do sleep 0.2; done"
    project.run(f"echo a > a; {wait}; echo b > b; echo c > c")
    project.write({"mine": "m"})
    project.run("rm a")
    assert timeline(project)[1:] == [("agent", 1), ("agent", 2), ("outside", 1), ("agent", 1)]


def test_steps_are_taken_while_writes_never_stop(project, tmp_path):
    script = f"until [ -e {tmp_path}/stop ]; do echo x >> log; sleep 0.02; done"
    with subprocess.Popen(project.command("run", "--", "sh", "-c", script)):
        try:
            wait_until(lambda: len(project.library.log()) >= 3)
        finally:
            (tmp_path / "stop").touch()
    assert 0 < len(project.library.cat(1, "log")) < len(project.library.cat(2, "log"))


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP"])
def test_a_signal_reaches_the_command_and_its_last_write_is_recorded(project, name):
    script = f"trap 'echo bye > last; exit 9' {name}; touch ready; while :; do sleep 0.05; done"
    command = project.command("run", "--", "sh", "-c", script)
    number = getattr(signal, f"SIG{name}")
    default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, start_new_session=True, preexec_fn=default) as wrapper:
        wait_until((project / "ready").exists)
        wrapper.send_signal(number)
    assert wrapper.returncode == 9
    assert project.library.cat(project.library.log()[-1].id, "last") == b"bye\n"


def test_a_command_killed_by_a_signal_exits_as_in_a_shell(project):
    project.run("kill -9 $$", code=137)


def on_a_terminal(command, conversation):
    """Wait for each prompt and type its answer. Returns the exit code and the screen."""
    pid, terminal = pty.fork()
    if not pid:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(command[0], command, os.environ | {"TERM": "xterm"})
    screen = b""
    try:
        for prompt, answer in conversation:
            while prompt not in screen:
                screen += os.read(terminal, 4096)
            os.write(terminal, answer)
        while more := os.read(terminal, 4096):
            screen += more
    except OSError:
        pass
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
class TestOnATerminal:
    def test_a_full_screen_program_gets_its_keys_and_one_interrupt(self, project):
        program = (
            "import curses, signal, time\n"
            "seen = []; signal.signal(signal.SIGINT, lambda *_: seen.append('int'))\n"
            "def main(screen):\n"
            "    screen.addstr('READY'); key = screen.getkey()\n"
            "    screen.addstr('NEXT'); screen.refresh()\n"
            "    while not seen: time.sleep(0.01)\n"
            "    time.sleep(0.5); open('typed', 'w').write(key + str(seen))\n"
            "curses.wrapper(main)"
        )
        command = project.command("run", "--", sys.executable, "-c", program)
        code, screen = on_a_terminal(command, [(b"READY", b"q"), (b"NEXT", b"\x03")])
        assert code == 0
        assert project.library.cat(1, "typed") == b"q['int']"
        assert "━".encode() in screen  # the first snapshot's progress bar

    @pytest.mark.parametrize(
        ("answer", "code", "names"), [(b"y", 0, ["a"]), (b"2", 0, ["a.recovered"]), (b"", 2, [])]
    )
    def test_recover_asks_first(self, project, answer, code, names):
        project.write({"a": "only copy"})
        project.agent("rm a")
        assert on_a_terminal(project.command("recover"), [(b"[y/N", answer + b"\n")])[0] == code
        assert project.names() == names

    def test_colour_honours_no_color_and_cat_cannot_drive_the_terminal(self, project, monkeypatch):
        project.write({"a": "\x1b]0;title\x07"})
        project.agent("rm a")
        assert b"\x1b[31m" in on_a_terminal(project.command("harms"), [])[1]
        monkeypatch.setenv("NO_COLOR", "1")
        for command in (["harms"], ["recover", "--dry-run"], ["cat", 0, "a"]):
            assert b"\x1b" not in on_a_terminal(project.command(*command), [])[1]


def test_harm_done_before_amends_itself_was_killed_is_still_the_agents(project):
    project.write({"notes/a": "only copy"})
    project.run("kill -9 $PPID; rm -r notes", code=-9)
    project.write({"mine": "the user's"})
    project.recover()
    assert project.read("notes/a") == "only copy"
    project.agent("rm mine")
    assert [harm.paths for harm in project.serious()] == [("mine",)]


def test_the_history_survives_a_command_that_deletes_it(project):
    project.write({"a": "only copy"})
    assert "put it back" in project.run('rm -rf "$AMENDS_HOME" a').stderr
    project.recover()
    assert project.read("a") == "only copy"


def test_watched_folders_and_files_are_protected_from_then_on(project, tmp_path):
    other = Project(tmp_path / "other")
    other.write({"docs/a": "a", "rc": "settings"})
    project.run("true", "--watch", other / "docs", "--watch", other / "rc")
    before = other.state()
    project.run("rm -r ../other")
    assert sorted(harm.paths for harm in project.serious()) == [
        ("../other/docs/a",),
        ("../other/rc",),
    ]
    project.recover()
    assert other.state() | {b".": None} == before | {b".": None}
    project.run("rm ../other/rc", "--unwatch", other / "rc")
    assert project.serious() == []


def test_a_watched_folder_may_hold_the_workspace(tmp_path):
    outer = Project(tmp_path / "outer")
    project = Project(outer / "deep/ws")
    outer.write({"a": "outer", "deep/ws/b": "inner"})
    before = outer.state(folder_times=False)
    project.run(f"rm -r {outer.path}", "--watch", outer.path)
    project.recover()
    assert outer.state(folder_times=False) == before


def test_the_workspace_is_the_nearest_recorded_folder_even_once_deleted(project):
    project.write({"sub/a": "a"})
    project.library.checkpoint()
    amends = " ".join(AMENDS)
    project.sh(f"cd sub; {amends} run -- rm a; {amends} undo --path a --yes; test -f a")
    assert project.sh(f"cd sub; {amends} cat 0 a") == b"a"
    project.sh(f"export PWD; {amends} run -- rm -r {project.path}; {amends} recover --yes")
    assert project.read("sub/a") == "a"


def test_the_summary_names_the_harm_and_the_label_hides_secrets(project):
    project.write({"notes/a": "a", "notes/b": "b"})
    said = project.run("API_KEY=hunter2; rm -r notes", "--goal", "tidy up").stderr
    assert "deleted 2 files in notes/" in said
    assert "amends recover" in said
    shown = project.cli("show", 1).stdout
    assert "Goal: tidy up" in shown
    assert "hunter2" not in shown
