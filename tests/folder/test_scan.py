"""What is recorded, what is left out, and what comes back."""

import mmap
import os
import socket
import subprocess
import time

import pytest

TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"


def left_out(project):
    project.library.checkpoint()
    return {each["path"] for each in project.json("status")["left_out"]}


def test_only_what_is_plainly_regenerable_is_left_out(project):
    venv = {"pyvenv.cfg": "", "bin/tool": "t", "lib/python3.11/site-packages/p.py": "p"}
    project.write({f".venv/{name}": text for name, text in venv.items()})
    project.write(
        {f"mixed/{name}": text for name, text in (venv | {"lib/my.py": "", "a": ""}).items()}
    )
    project.write({"node_modules/m": "", "__pycache__/c": "", "cache/CACHEDIR.TAG": TAG})
    project.write({"fake/CACHEDIR.TAG": "no signature", ".gitignore": "*", ".git/HEAD": "ref"})
    assert left_out(project) == {
        *(".venv/bin", ".venv/lib", "mixed/lib/python3.11"),
        *("node_modules", "__pycache__", "cache"),
    }


def test_a_recorded_folder_stays_recorded_whatever_marker_is_added(project):
    project.write({"data/a": "a", "tools/lib/b": "b"})
    project.agent(files={"data/CACHEDIR.TAG": TAG, "tools/pyvenv.cfg": ""})
    assert left_out(project) == set()
    project.agent("rm -r data tools")
    project.recover()
    assert left_out(project) == set()
    assert (project.read("data/a"), project.read("tools/lib/b")) == ("a", "b")


def test_a_restore_never_deletes_or_overwrites_what_is_left_out(project, monkeypatch):
    project.write({"amends.toml": 'max_file_size = 100\nexclude = "*.raw"', "grows": "small"})
    project.agent(
        files={"grows": "x" * 200, "new/a.raw": "r", "new/node_modules/m": "m", "new/f": ""}
    )
    monkeypatch.chdir(project.path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("socket")
    project.library.rewind(0)
    assert project.read("grows") == "x" * 200
    assert sorted(os.listdir(project / "new")) == ["a.raw", "node_modules"]
    assert (project / "socket").is_socket()


def test_every_kind_of_metadata_comes_back(project):
    project.sh(
        "mkdir -p empty d; echo x > d/f; ln d/f hard; ln -s nowhere broken; mkfifo -m 640 pipe;"
        "chmod 6755 d/f; chmod 3775 empty; touch -d '1999-01-01 00:00:00.123456789' d/f;"
        "echo start > sparse; truncate -s 50M sparse; echo end >> sparse; truncate -s 90M sparse"
    )
    os.setxattr(project / "d/f", "user.note", b"\xff")
    os.setxattr(project / "d", "user.note", b"")
    before = project.state()
    project.agent("rm -r ./*")
    project.library.rewind(0)
    assert project.state() == before
    assert (project / "sparse").stat().st_blocks < 1000


def test_a_rewrite_that_keeps_size_and_mtime_is_seen_even_within_one_clock_tick(project):
    for number in range(20):
        project.write({"a": f"{number:02}"})
        os.utime(project / "a", (1, 1))
        assert project.library.cat(project.library.checkpoint(), "a") == b"%02d" % number


def test_writes_through_a_memory_map_are_seen(project):
    project.write({"a": "x" * 100})
    with open(project / "a", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for byte in (b"1", b"2"):
            memory[:1] = byte
            time.sleep(0.1)
            assert project.library.cat(project.library.checkpoint(), "a")[:1] == byte


def test_nesting_past_the_limit_is_left_out_loudly_and_long_paths_come_back(project):
    def descend(depth, make):
        folder = os.open(project.path, os.O_RDONLY)
        for _ in range(depth):
            if make:
                os.mkdir("d" * 40, dir_fd=folder)
            folder, outer = os.open("d" * 40, os.O_RDONLY, dir_fd=folder), folder
            os.close(outer)
        names = os.listdir(folder)
        os.close(folder)
        return names

    descend(250, make=True)
    assert "nested too deeply" in project.cli("checkpoint").stderr
    project.agent("rm -r ./*")
    project.cli("undo", "--yes")
    assert descend(199, make=False) == []


def test_a_large_first_snapshot_is_read_on_several_cores_with_the_same_result(project):
    project.write({f"{n % 40}/{n}": f"file {n}\n" * (n % 7) for n in range(3600)})
    project.write({"json.py": "raise SystemExit", "msgspec.py": "open('imported', 'w')"})
    os.setxattr(project / "1/1", "user.note", b"kept")
    project.sh("ln 2/2 twin; sleep 0.1")
    before = project.state()
    project.library.checkpoint()
    project.agent("rm -r ./*")
    project.library.rewind(0)
    assert project.state() == before


@pytest.mark.parametrize("change", ["echo more >> log", "chmod 600 log; touch log"])
def test_a_file_open_for_writing_is_not_replaced(project, change):
    project.write({"a": "a", "log": "one\n"})
    project.agent(f"rm a; {change}")
    before = project.state()
    with open(project / "log", "a") as log:
        writer = subprocess.Popen(["sleep", "60"], stdout=log)
    try:
        assert "open for writing in sleep" in project.cli("rewind", 0, "--yes", code=3).stderr
    finally:
        writer.kill()
        writer.wait()
    assert project.state() == before
