"""A really full disk, the size cap, the free-space floor and pruning."""

import os
import random
import subprocess
from contextlib import suppress

import pytest
from project import Project

import amends


def noise(seed, size=1_000_000):
    return random.Random(seed).randbytes(size)


def fill(disk):
    with suppress(OSError), open(disk / "filler", "ab", buffering=0) as file:
        while True:
            file.write(b"x" * 4096)
    assert os.statvfs(disk).f_bavail == 0


def steps(project):
    return [step.id for step in project.library.log()]


@pytest.fixture
def cramped(small_disk, monkeypatch):
    monkeypatch.setenv("AMENDS_HOME", str(small_disk / "history"))
    return small_disk


def test_a_full_history_disk_stops_a_snapshot_and_loses_nothing(project, cramped):
    project.write({"a": "old"})
    project.library.checkpoint()
    fill(cramped)
    project.write({"a": noise(0, 6_000_000)})
    assert "full" in project.cli("checkpoint", code=4).stderr
    fill(cramped)
    assert project.cli("cat", 0, "a").stdout == "old"
    assert project.json("verify")["ok"]
    (cramped / "filler").unlink()
    assert project.library.checkpoint() == 1
    assert project.library.cat(1, "a") == noise(0, 6_000_000)


def test_pruning_works_on_a_full_disk(project, cramped):
    for seed in range(10):
        project.agent(files={"made": noise(seed)})
    fill(cramped)
    assert project.json("prune", "--keep-days", 0)["freed"] > 8_000_000
    assert project.json("verify")["ok"]


def test_recovery_works_while_an_agents_junk_fills_the_shared_disk(cramped):
    project = Project(cramped / "ws")
    project.write({"notes/a": "only copy"})
    project.agent("rm -r notes")
    fill(project.path)
    assert project.json("recover", "--yes")["verified"]
    assert project.read("notes/a") == "only copy"
    assert (project / "filler").stat().st_size > 10_000_000


def test_a_restore_that_fills_the_workspaces_disk_is_taken_back(small_disk):
    project = Project(small_disk / "ws")
    project.write({"a": "old", "z": noise(0, 5_000_000)})
    project.agent("echo new > a; rm z")
    (small_disk / "other").write_bytes(bytes(22_000_000))
    before = project.state()
    assert "No space left" in project.cli("rewind", 0, "--yes", code=4).stderr
    assert project.state() == before
    (small_disk / "other").unlink()
    project.cli("rewind", 0, "--yes")
    assert (project / "z").read_bytes() == noise(0, 5_000_000)


def test_the_floor_refuses_to_record(project):
    project.write({"a": "a", "amends.toml": 'min_free = "900TB"'})
    assert "space" in project.run("touch started", code=4).stderr
    assert "started" not in project.names()


def test_the_cap_prunes_the_oldest_steps_but_not_a_standing_harm(project):
    project.write({"amends.toml": 'max_size = "5MB"', "only/copy": noise(99)})
    project.agent("rm -r only")
    for seed in range(8):
        project.agent(files={"made": noise(seed)})
    assert project.store_size <= 5_000_000
    assert steps(project)[0] == 1
    assert 2 not in steps(project)
    project.recover()
    assert (project / "only/copy").read_bytes() == noise(99)


def test_recording_stops_loudly_when_what_must_be_kept_leaves_no_room(project):
    project.write({"only/copy": noise(0)})
    log = project.path.parent / "stderr"
    script = (
        "await() { for _ in $(seq 600); do eval $1 && break; sleep 0.1; done; }; rm -r only;"
        f"await '{' '.join(project.command('log'))} | grep -q agent';"
        f"head -c 1500000 /dev/urandom > big; await 'grep -q STOPPED {log}'; touch end"
    )
    with log.open("w") as stderr:
        command = project.command("run", "--max-size", "2MB", "--", "sh", "-c", script)
        assert subprocess.run(command, stderr=stderr).returncode == 4
    said = log.read_text()
    assert "STOPPED" in said
    assert "NOT recorded" in said
    assert "end" in project.names()
    assert project.store_size < 2_000_000
    project.recover()
    assert (project / "only/copy").read_bytes() == noise(0)


def test_prune_keeps_recent_steps_and_frees_an_accepted_loss(project):
    project.write({"big": noise(0)})
    project.agent("rm big")
    assert project.json("prune")["dropped"] == []
    assert project.json("prune", "--keep-days", 0)["protected"] == [1]
    project.library.accept(*project.library.harms())
    assert project.json("prune", "--keep-days", 0, "--dry-run")["freed"] == 0
    assert project.json("prune", "--keep-days", 0)["size"] < 200_000
    assert "pruned" in project.cli("rewind", 0, "--yes", code=2).stderr
    assert "pruned" in project.cli("undo", "--yes", code=2).stderr
    assert project.agent("touch next") == 2


def test_prune_to_a_size_keeps_the_newest_steps(project):
    for seed in range(6):
        project.agent(files={"made": noise(seed)})
    project.cli("prune", "--max-size", "3.5MB")
    assert steps(project) == [5, 6]
    assert project.store_size < 3_500_000
    project.library.undo(6, 5)
    assert (project / "made").read_bytes() == noise(3)


def test_pruning_remembers_what_the_agent_made_and_what_it_only_moved(project):
    project.write({"mine": "the user's"})
    project.agent("echo scratch > made; mv mine moved")
    project.agent("touch other")
    project.cli("prune", "--keep-days", 0)
    project.agent("rm made moved")
    found = [(harm.severity, harm.paths) for harm in project.library.harms()]
    assert found == [("high", ("moved",)), ("low", ("made",))]


def test_pruning_keeps_a_run_in_progress(project):
    project.write({"a": "one"})
    with project.library.step("long"):
        for text in ("two", "three"):
            project.write({"a": text})
            project.cli("checkpoint")
        project.cli("prune", "--keep-days", 0)
    assert steps(project) == [1, 2]
    with pytest.raises(amends.UsageError, match="pruned"):
        project.library.show(0)


def test_undo_works_on_a_disk_that_something_else_filled(project, cramped):
    project.write({"a": "old"})
    project.agent("echo new > a")
    fill(cramped)
    project.cli("undo", "--yes")
    assert project.read("a") == "old"
