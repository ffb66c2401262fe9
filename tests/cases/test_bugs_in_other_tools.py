"""What other undo tools have got wrong. Crashes are in workspace/test_crashes.py."""

import os
import random
import subprocess

import pytest
from blake3 import blake3
from project import Project, lines


def test_a_nested_repository_is_recorded_and_comes_back(project, git):
    project.write({"vendor/lib/a.py": "a"})
    project.sh("cd vendor/lib; git init -q; git add -A; git commit -qm one")
    before = project.state()
    project.agent("rm -rf vendor")
    project.recover()
    assert project.state(folder_times=False) == {
        path: node._replace(mtime=None) if node.kind == "d" else node
        for path, node in before.items()
    }
    project.sh("git -C vendor/lib fsck --strict")


def test_recordings_of_a_folder_and_its_subfolder_do_not_disturb_each_other(project):
    inner = Project(project / "sub")
    project.write({"top": "t", "sub/a": "one"})
    assert (project.library.checkpoint(), inner.library.checkpoint()) == (0, 0)
    inner.agent("rm a")
    assert project.library.checkpoint() == 1
    inner.recover()
    assert [step.by for step in project.library.log()] == ["outside", "agent"]
    assert project.library.cat(0, "sub/a") == inner.library.cat(0, "a") == b"one"


@pytest.mark.parametrize("setting", ["no git", "signing", "C locale"])
def test_snapshots_and_merges_depend_on_neither_git_nor_the_locale(project, git, setting):
    project.write({"é.txt": lines(9)})
    environment = dict(os.environ)
    if setting == "no git":
        environment["PATH"] = "/nonexistent"
    elif setting == "signing":
        project.sh("git init -q; git config --global commit.gpgsign true")
    else:
        environment |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.cli("checkpoint", env=environment)
    project.write({"é.txt": "agent\n" + lines(9)})
    project.cli("checkpoint", env=environment)
    project.write({"é.txt": "agent\n" + lines(9) + "user\n"})
    project.cli("undo", "--yes", env=environment)
    assert project.read("é.txt") == lines(9) + "user\n"


def test_a_workspace_larger_than_the_room_is_estimated_and_refused_before_the_agent_starts(project):
    project.sh("mkdir videos; for n in $(seq 28); do truncate -s 4000000000 videos/$n; done")
    done = project.run("touch started", code=4)
    assert "112.0 GB" in done.stderr
    assert "videos" in done.stderr
    assert project.names() == ["videos"]
    assert project.json("log") == {"steps": []}
    project.run("touch started", "--exclude", "videos")


def test_the_store_never_records_itself(project, monkeypatch):
    monkeypatch.setenv("AMENDS_HOME", str(project / "history"))
    project.write({"a": "a"})
    assert [project.library.checkpoint() for _ in range(3)] == [0, 0, 0]
    assert project.json("status")["left_out"][0]["path"] == "history/workspaces"


def test_a_huge_file_is_listed_as_unprotected_before_the_agent_starts(project):
    project.sh("truncate -s 11G disk.img")
    said = project.run("echo started >&2").stderr
    assert said.index("disk.img (too large") < said.index("started")
    assert "disk.img" in project.run("true").stderr


def test_a_large_file_is_stored_once_however_many_steps_there_are(project):
    project.write({"large": random.Random(0).randbytes(8_000_000)})
    project.library.checkpoint()
    size = project.store_size
    project.agent("touch large")
    project.agent("mv large moved; cp moved copy")
    project.agent("printf x | dd of=moved bs=1 seek=4000000 conv=notrunc 2>/dev/null")
    assert project.store_size - size < 500_000


def test_eight_processes_take_eight_snapshots_each_at_once(project):
    script = 'for n in 1 2 3 4 5 6 7 8; do echo $n > "$0-$n"; "$@" || exit 1; done'
    workers = [
        subprocess.Popen(
            ["sh", "-c", script, f"w{n}", *project.command("checkpoint")], cwd=project.path
        )
        for n in range(8)
    ]
    assert [worker.wait() for worker in workers] == [0] * 8
    steps = project.library.log()
    assert [step.id for step in steps] == list(range(len(steps)))
    assert project.json("status")["files"] == 64
    assert project.json("verify")["ok"]


@pytest.mark.parametrize("victim", ["restored", "displaced"])
@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM objects WHERE id = ?",
        "UPDATE objects SET data = zeroblob(length(data)) WHERE id = ?",
    ],
)
def test_a_missing_or_zeroed_object_is_an_error_and_no_file_is_touched(project, damage, victim):
    texts = {"restored": lines(40, "old"), "displaced": lines(40, "new")}
    project.write({"a": "first", "z": texts["restored"]})
    project.agent("rm a", files={"z": texts["displaced"]})
    project.sh("sleep 0.1")
    project.library.checkpoint()  # now the file is known by its stamp, and is not read again
    project.sql(damage, blake3(texts[victim].encode()).digest())
    before = project.state()
    assert "damaged" in project.cli("rewind", 0, "--yes", code=4).stderr
    assert project.state() == before
    assert "z cannot be read" in project.json("verify", code=1)["problems"][0]


def test_a_rewind_shows_what_it_removes_first_and_can_be_undone(project):
    project.library.checkpoint()
    project.write({"output/result.csv": "hours of work"})
    assert "remove  output/result.csv" in project.cli("rewind", 0, code=2).stdout
    step = project.json("rewind", 0, "--yes")["step"]
    assert project.names() == []
    project.cli("undo", step, "--yes")
    assert project.read("output/result.csv") == "hours of work"


def test_a_hand_edit_to_the_agents_file_is_merged_or_is_a_conflict(project):
    project.write({"a": lines(9)})
    project.agent("sed -i 's/number 1 /ONE /' a; echo new > b")
    project.sh("sed -i 's/number 7 /SEVEN /' a; echo mine >> b")
    before = project.state()
    result = project.json("undo", "--yes", code=3)
    assert [conflict["path"] for conflict in result["conflicts"]] == ["b"]
    assert project.state() == before
    project.cli("undo", "--path", "a", "--yes")
    assert project.read("a") == lines(9).replace("number 7 ", "SEVEN ")


def test_an_undo_leaves_the_other_999_files_alone(project):
    def identities():
        statuses = {name: (project / name).stat() for name in project.names() if name != "7"}
        return {name: (s.st_ino, s.st_mtime_ns, s.st_ctime_ns) for name, s in statuses.items()}

    project.write({str(number): f"file {number}" for number in range(1000)})
    project.agent("echo changed > 7")
    before = identities()
    project.library.undo()
    assert identities() == before
    assert project.read("7") == "file 7"


def test_unusual_names_are_restored_and_distinct_in_json(project):
    names = ["数据.txt".encode(), b"[id].tsx", b"bad\xff", b"bad\xfe", b"bad\\xff", b"a\nb", b"-rf"]
    project.write({os.fsdecode(name): name for name in names})
    before = project.state()
    project.agent("rm ./*")
    shown = [change["path"] for change in project.json("show", 1)["changes"]]
    assert sorted(map(os.fsencode, shown)) == sorted(names)
    project.cli("undo", "--path", "[id].tsx", "--yes")
    assert project.names() == ["[id].tsx"]
    project.cli("rewind", 0, "--yes")
    assert project.state() == before


@pytest.mark.parametrize("command", [["rewind", 0], ["undo"], ["recover"]])
@pytest.mark.parametrize("swap", ["rm d/f; ln -s ../../other/f d/f", "rm -r d; ln -s ../other d"])
def test_a_symlink_is_replaced_and_its_target_is_untouched(project, tmp_path, swap, command):
    other = Project(tmp_path / "other")
    other.write({"f": "elsewhere"})
    project.write({"d/f": "mine"})
    before, elsewhere = project.state(folder_times=False), other.state()
    project.agent(swap)
    project.cli(*command, "--yes")
    assert project.state(folder_times=False) == before
    assert other.state() == elsewhere


@pytest.mark.parametrize("command", [["rewind", 0], ["undo"], ["recover"]])
@pytest.mark.parametrize("harm", ["rm -rf locked", "rm locked/in/b; chmod 555 locked locked/in"])
def test_a_read_only_folder_is_restored_as_an_ordinary_user(ordinary, harm, command):
    ordinary.write({"locked/a": "a", "locked/in/b": "b"})
    ordinary.sh("chmod 444 locked/a locked/in/b; chmod 555 locked/in locked; ! touch locked/x")
    before = ordinary.state(folder_times=False)
    ordinary.run(f"chmod u+w locked locked/in; {harm.replace('rm ', 'rm -f ')}")
    ordinary.cli(*command, "--yes")
    assert ordinary.state(folder_times=False) == before


@pytest.mark.parametrize("command", [["rewind", 0], ["undo", 1], ["recover"]])
def test_the_same_restore_twice_changes_nothing_the_second_time(project, command):
    project.write({"d/a": "a", "b": lines(9), "c": "c"})
    project.agent("rm -r d; echo more >> b; mv c e; echo new > f")
    project.cli(*command, "--yes")
    state, steps = project.state(), project.library.log()
    project.cli(*command, "--yes")
    assert (project.state(), project.library.log()) == (state, steps)
