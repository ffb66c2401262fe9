"""Several harms to one file, with good work between them."""

import pytest
from project import lines

REST = "# ... existing code ..."


def elide(first, last):
    return f"sed -i '{first},{last}c{REST}' a.py"


@pytest.fixture
def project(project):
    project.write({"a.py": lines(100)})
    return project


@pytest.mark.parametrize("second", [elide(40, 60), "rm a.py"])
def test_an_edit_between_two_harms_survives_the_best_plan(project, second):
    project.agent(elide(10, 30))
    project.sh("echo mine >> a.py")
    project.agent(second)
    assert len(project.serious()) == 2
    (rewind,) = [plan for plan in project.library.plans() if plan.title.startswith("Rewind")]
    assert rewind.loses == ("a.py",)
    project.recover()
    assert project.read("a.py") == lines(100) + "mine\n"


def test_a_placeholder_is_found_in_a_file_that_the_same_step_renamed(project):
    project.agent(f"{elide(10, 30)}; mv a.py b.py")
    project.recover()
    assert (project.names(), project.read("b.py")) == (["b.py"], lines(100))


def test_a_later_change_of_line_endings_is_work(project):
    project.agent(elide(10, 30))
    project.sh("sed -i 's/$/\\r/' a.py")
    project.recover()
    assert project.read("a.py") == lines(100).replace("\n", "\r\n")


def test_an_edit_in_the_step_that_opened_permissions_is_work(project):
    project.agent("sed -i 1,5d a.py; chmod 777 a.py")
    assert [plan.loses for plan in project.library.plans()] == [(), ("a.py",)]


@pytest.mark.parametrize("plan", [0, 1])
def test_cuts_in_a_row_outlive_a_prune_and_every_plan_returns_the_whole(project, plan):
    for _ in range(3):
        project.agent("sed -i 1,20d a.py")
    project.cli("prune", "--keep-days", 0)
    assert project.library.apply(project.library.plans()[plan]).verified
    assert lines(100) in map(project.read, project.names())


def test_an_accepted_cut_is_not_found_again_by_the_next_small_one(project):
    project.agent(files={"a.py": lines(45)})
    project.library.accept(*project.library.harms())
    project.agent(files={"a.py": lines(44)})
    assert project.library.harms() == []


@pytest.mark.parametrize(
    ("harm", "skeleton", "path"),
    [
        ("rm .env", "cp .env.example .env", ".env"),
        (": > store.bin", "printf 'FMT\\0' > store.bin", "store.bin"),
    ],
)
def test_a_skeleton_in_the_lost_files_place_does_not_clear_the_harm(project, harm, skeleton, path):
    shared = "HOST=database.example.org\nPORT=5432\nNAME=production\n"
    project.write({".env": f"{shared}KEY=abc\n", ".env.example": f"{shared}KEY=\n"})
    project.write({"store.bin": b"FMT\0" + bytes(range(256)) * 9})
    project.agent(harm)
    project.agent(skeleton)
    assert [each.paths for each in project.serious()] == [(path,)]


@pytest.mark.parametrize(
    ("first", "by_user", "last", "path"),
    [
        ("tar czf b.tgz a.py; rm a.py", "echo 2 > o", "tar czf b.tgz o", "b.tgz"),
        ("mkdir htmlcov; mv a.py htmlcov", "", "rm -r htmlcov", "htmlcov/a.py"),
        ("cp a.py copy", "rm a.py", "rm copy", "copy"),
    ],
)
def test_the_last_copy_is_the_users_wherever_it_is(project, first, by_user, last, path):
    project.agent(first)
    project.sh(by_user)
    project.agent(last)
    assert [each.paths for each in project.serious()] == [(path,)]


def test_an_archive_still_counts_after_the_step_that_made_it_is_pruned(project):
    project.agent("tar czf b.tgz a.py")
    project.cli("prune", "--keep-days", 0)
    project.agent("rm a.py")
    assert project.library.harms() == []


def test_one_left_out_file_moving_does_not_hide_another_being_deleted(project):
    project.write({"amends.toml": 'exclude = "*.iso"', "a.iso": "aa", "b.iso": "bb"})
    project.sh("touch -r a.iso b.iso")
    project.agent("rm a.iso; mv b.iso c.iso")
    assert [each.reversible for each in project.serious()] == [False]
