import os

import pytest
from project import lines

import amends


def test_later_renames_of_the_file_and_its_folder_are_followed(project):
    project.write({"src/a.py": lines(20), "src/gone.py": "gone"})
    step = project.agent("sed -i 's/number 2 /TWO /' src/a.py; rm src/gone.py")
    project.agent("mv src/a.py src/b.py; echo later >> src/b.py")
    project.sh("mv src lib")
    project.library.undo(step)
    assert project.names() == ["lib"]
    assert project.read("lib/b.py") == lines(20) + "later\n"
    assert project.read("lib/gone.py") == "gone"


def test_a_move_is_taken_back_with_the_edits_made_since(project):
    project.write({"old/a": lines(9)})
    step = project.agent("mv old new")
    project.sh("echo later >> new/a")
    project.library.undo(step)
    assert (project.names(), project.read("old/a")) == (["old"], lines(9) + "later\n")


def test_mode_and_content_merge_apart(project):
    project.write({"a": "a\n", "b": "b\n"})
    project.sh("chmod 644 a b")
    step = project.agent("chmod 755 a; echo agent >> b")
    project.sh("echo later >> a; chmod 600 b")
    project.library.undo(step)
    state = project.state()
    assert (state[b"a"].mode, state[b"a"].content) == (0o644, b"a\nlater\n")
    assert (state[b"b"].mode, state[b"b"].content) == (0o600, b"b\n")


def test_several_steps_are_taken_back_and_the_one_between_stays(project):
    project.write({"a": lines(9)})
    for number in (1, 4, 7):
        project.agent(f"sed -i 's/number {number} /edit /' a")
    project.library.undo(1, 3)
    assert project.read("a") == lines(9).replace("number 4 ", "edit ")


def test_a_folder_that_the_step_made_stays_for_later_work_in_it(project):
    step = project.agent("mkdir out; echo agent > out/a")
    project.write({"out/mine": "mine"})
    project.library.undo(step)
    assert os.listdir(project / "out") == ["mine"]


@pytest.mark.parametrize(
    ("old", "harm", "later"),
    [
        ("one\n", "echo two > a.txt", "echo three > a.txt"),
        ("\0one", "printf '\\0two' > a.txt", "printf '\\0three' > a.txt"),
        ("one\n", "rm a.txt", "echo other > a.txt"),
    ],
)
def test_a_conflict_changes_nothing_unless_both_versions_are_kept(project, old, harm, later):
    project.write({"a.txt": old})
    step = project.agent(f"{harm}; touch extra")
    project.sh(later)
    before = project.state()
    with pytest.raises(amends.ConflictError) as caught:
        project.library.undo(step)
    assert [conflict.path for conflict in caught.value.conflicts] == ["a.txt"]
    assert project.state() == before
    for _ in range(2):
        project.cli("undo", step, "--keep-both", "--yes")
        assert project.names() == ["a.recovered.txt", "a.txt"]
    assert project.read("a.recovered.txt") == old
    assert project.state()[b"a.txt"] == before[b"a.txt"]


def test_undo_never_puts_old_bytes_into_a_live_repository(project, git):
    project.write({"a": "one\n"})
    project.commit()
    step = project.agent("echo two >> a; git commit -qam two")
    project.agent("echo b > b; git add b; git commit -qm three")
    inside = {path: node for path, node in project.state().items() if path.startswith(b".git")}
    assert "keeps its commits" in project.cli("undo", step, "--yes").stdout
    assert project.read("a") == "one\n"
    assert inside.items() <= project.state().items()


def test_a_rewind_restores_a_repository_but_never_a_lock_file(project, git):
    project.write({"a": "one\n"})
    project.commit()
    project.sh("touch .git/index.lock")
    project.agent("rm .git/index.lock; echo two >> a; git commit -qam two")
    project.library.rewind(0)
    assert not (project / ".git/index.lock").exists()
    assert project.sh("git log --format=%s; git status --short") == b"work\n"


def test_undoing_a_rewind_brings_back_the_commits_that_it_took_away(project, git):
    project.write({"a": "one\n"})
    project.commit()
    project.agent("echo two >> a; git commit -qam two")
    step = project.library.rewind(0)
    project.sh("git status")
    project.library.undo(step)
    assert (
        project.sh("git fsck --strict; git log --format=%s; git status --short") == b"two\nwork\n"
    )
