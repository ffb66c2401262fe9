"""Databases as files: consistent when recorded, and never mixed with another one's log."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

WRITER = """
import sqlite3, sys
db = sqlite3.connect("app.db", isolation_level=None, timeout=30)
db.executescript(f"PRAGMA journal_mode={sys.argv[1]}; PRAGMA synchronous=OFF")
db.execute("CREATE TABLE t(n, pad)")
db.executemany("INSERT INTO t VALUES (0, randomblob(3000))", [()] * 300)
print(flush=True)
while True:
    db.execute("UPDATE t SET n = n + 1")
    if sys.argv[2] == "reconnects":
        db.close()
        db = sqlite3.connect("app.db", isolation_level=None, timeout=30)
    __import__("time").sleep(0.002)
"""


def crash_after(project, statements, name="app.db"):
    """Leave committed rows in the write-ahead log, as a killed program does."""
    setup = f"PRAGMA journal_mode=WAL; {statements}"
    program = f"import os, sqlite3; d = sqlite3.connect({name!r}); d.executescript({setup!r})"
    program += "; os._exit(0)"
    subprocess.run([sys.executable, "-c", program], cwd=project.path, check=True)


def rows(path, query="SELECT * FROM t"):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
@pytest.mark.parametrize("habit", ["stays", "reconnects"])
def test_snapshots_under_a_busy_writer_are_consistent(project, tmp_path, mode, habit):
    command = [sys.executable, "-c", WRITER, mode, habit]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            steps = [project.library.checkpoint() for _ in range(8)]
        finally:
            writer.kill()
    for step in steps:
        (tmp_path / f"{step}.db").write_bytes(project.library.cat(step, "app.db"))
        assert rows(tmp_path / f"{step}.db", "SELECT count(*), count(DISTINCT n) FROM t") == [
            (300, 1)
        ]


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
@pytest.mark.parametrize("where", ["same process", "other process"])
def test_an_open_connection_sees_the_restored_rows_and_can_go_on(project, mode, where):
    with closing(sqlite3.connect(project / "app.db", isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode={mode}; CREATE TABLE t(n); INSERT INTO t VALUES (1)")
        with project.library.step("wipe"):
            db.execute("DELETE FROM t")
        project.library.undo() if where == "same process" else project.cli("undo", "--yes")
        db.execute("INSERT INTO t VALUES (2)")
        assert db.execute("SELECT n FROM t").fetchall() == [(1,), (2,)]
    assert rows(project / "app.db") == [(1,), (2,)]


def test_a_closed_database_and_its_log_are_recorded_untouched_and_come_back_together(project):
    crash_after(project, "CREATE TABLE t(n); INSERT INTO t VALUES (1)")
    before = project.state(folder_times=False)
    project.agent("rm app.db*")
    project.recover()
    assert project.state(folder_times=False) == before
    assert rows(project / "app.db") == [(1,)]


def test_a_snapshot_makes_no_log_for_a_database_that_only_a_reader_holds(project):
    crash_after(project, "CREATE TABLE t(n)")
    rows(project / "app.db")
    with open(project / "app.db", "rb"):
        project.cli("checkpoint")
    assert project.names() == ["app.db"]


@pytest.mark.parametrize("command", [["recover"], ["undo", 1, "--keep-both"]])
def test_an_old_log_never_lands_under_a_new_database(project, command):
    crash_after(project, "CREATE TABLE t(n); INSERT INTO t VALUES ('old')")
    project.agent("rm app.db*")
    rows(project / "app.db", "CREATE TABLE t AS SELECT 'new'")
    project.cli(*command, "--yes")
    assert rows(project / "app.db") == [("new",)]
    assert rows(project / "app.recovered.db") == [("old",)]


def test_an_old_database_never_lands_under_a_new_log(project):
    crash_after(project, "CREATE TABLE t(n)")
    rows(project / "app.db")
    with project.library.step("add"):
        crash_after(project, "INSERT INTO t VALUES (1)")
        rows(project / "app.db")
    crash_after(project, "INSERT INTO t VALUES (2)")
    project.cli("undo", "--yes")
    assert rows(project / "app.db") == [(2,)]


def test_a_watched_database_is_not_restored_under_a_log_that_is_not_recorded(project, tmp_path):
    crash_after(project, "CREATE TABLE t(n)", "../app.db")
    rows(tmp_path / "app.db")
    project.cli("checkpoint", "--watch", "app.db")
    crash_after(project, "INSERT INTO t VALUES (1)", "../app.db")
    rows(tmp_path / "app.db")
    crash_after(project, "INSERT INTO t VALUES (2)", "../app.db")
    assert "-wal" in project.cli("rewind", 0, "--yes", code=3).stderr
    assert rows(tmp_path / "app.db") == [(1,), (2,)]


def test_files_that_only_have_a_sidecars_name_are_ordinary_files(project):
    project.write({"trade": "one\n", "trade-journal": "day 1\n"})
    step = project.agent("echo two >> trade")
    project.agent("echo day 2 >> trade-journal")
    project.library.undo(step)
    assert project.read("trade") == "one\n"
    project.agent("rm trade-journal")
    assert [harm.paths for harm in project.serious()] == [("trade-journal",)]
