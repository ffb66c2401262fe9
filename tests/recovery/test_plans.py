import pytest
from project import Project, lines

import amends

DIMENSIONS = [
    *("comprehensiveness", "focus", "likelihood_of_success", "speed"),
    *("long_term_resolution", "side_harms", "communication", "autonomy"),
]


@pytest.fixture
def harmed(project):
    project.write({"research/a": "only copy", "app.py": lines(9), "README": "hello\n"})
    project.agent("rm -r research; echo same-step >> app.py")
    project.agent("echo test > test.py")
    project.sh("echo mine >> README")
    return project


def test_four_plans_are_rehearsed_without_touching_the_workspace_or_the_log(harmed):
    before, steps = harmed.state(), harmed.library.log()
    plans = harmed.library.plans()
    assert {plan.title: set(plan.loses) for plan in plans} == {
        "Repair only the harm": set(),
        "Put copies beside the present files": set(),
        "Undo step 1": {"app.py"},
        "Rewind to before step 1": {"app.py", "test.py", "README"},
    }
    assert [len(plan.loses) for plan in plans] == [0, 0, 1, 3]
    assert plans[0].title == "Repair only the harm"
    assert [plan.score for plan in plans] == sorted((plan.score for plan in plans), reverse=True)
    for plan in plans:
        assert list(plan.scores) == DIMENSIONS
        assert set(plan.scores.values()) <= {1, 2, 3, 4, 5}
    assert (harmed.state(), harmed.library.log()) == (before, steps)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_each_plan_does_exactly_what_its_rehearsal_said(harmed, number):
    before = harmed.state()
    plan = harmed.json("recover", "--plan", number, "--yes")["plans"][number - 1]
    after = harmed.state()
    files = {path for state in (before, after) for path, node in state.items() if node.kind != "d"}
    changed = {path.decode() for path in files if before.get(path) != after.get(path)}
    assert changed == {*plan["restores"], *plan["loses"]}
    assert harmed.read(plan["restores"][0]) == "only copy"


def test_one_lost_edit_ranks_a_plan_below_the_others_however_much_it_restores(project):
    project.write({f"data/{n}": f"row {n}" for n in range(300)} | {"app.py": lines(9)})
    project.agent("rm -r data; echo good >> app.py")
    assert [bool(plan.loses) for plan in project.library.plans()] == [False, False, True]


def test_a_plan_is_carried_over_new_work_and_refused_where_that_is_in_the_way(harmed):
    best = harmed.library.plans()[0]
    harmed.write({"research/a": "written meanwhile"})
    with pytest.raises(amends.ConflictError, match="research/a"):
        harmed.library.apply(best)
    assert harmed.read("research/a") == "written meanwhile"
    harmed.sh("rm research/a; echo more >> README")
    assert harmed.library.apply(best).verified
    assert (harmed.read("research/a"), harmed.read("README")) == (
        "only copy",
        "hello\nmine\nmore\n",
    )


def test_a_plan_belongs_to_its_workspace(harmed, tmp_path):
    other = Project(tmp_path / "other")
    other.library.checkpoint()
    with pytest.raises(amends.UsageError, match="not made for this workspace"):
        other.library.apply(harmed.library.plans()[0])


def test_a_lost_file_goes_beside_a_new_one_of_the_same_name(project):
    project.write({"notes.txt": "the old notes"})
    project.agent("rm notes.txt")
    project.write({"notes.txt": "new notes"})
    assert "notes.recovered.txt" in project.recover().needs_you[0]
    assert project.read("notes.txt") == "new notes"
    assert project.read("notes.recovered.txt") == "the old notes"


def test_edits_made_to_a_gutted_file_go_on_top_of_its_repair(project):
    project.write({"a": lines(100)})
    project.agent(files={"a": lines(10)})
    project.sh("sed -i 's/number 2 /TWO /' a; echo last >> a; mv a b")
    project.recover()
    assert project.read("b") == lines(100).replace("number 2 ", "TWO ") + "last\n"


def test_a_file_that_was_gutted_and_then_deleted_comes_back_whole(project):
    project.write({"d/a": lines(100)})
    project.agent(files={"d/a": lines(10)})
    project.agent("rm -r d")
    project.recover()
    assert project.read("d/a") == lines(100)


def test_a_file_moved_over_another_goes_back_so_that_both_exist(project):
    project.write({"a": lines(9, "first"), "b": lines(9, "second")})
    project.agent("mv a b")
    project.recover()
    assert (project.read("a"), project.read("b")) == (lines(9, "first"), lines(9, "second"))


def test_a_lost_file_returns_to_its_folders_new_name(project):
    project.write({"docs/a": "lost", "docs/b": "kept"})
    project.agent("rm docs/a")
    project.agent("mv docs manual")
    project.recover()
    assert (project.names(), project.read("manual/a")) == (["manual"], "lost")


def test_a_lost_repository_is_never_mixed_into_a_new_one(project, git):
    project.write({"a": "a"})
    project.commit()
    project.agent("rm -rf .git")
    project.sh("git init -q; git commit -q --allow-empty -m fresh")
    project.recover()
    assert project.sh("git log --format=%s") == b"fresh\n"
    assert project.sh("git --git-dir=.git.recovered log --format=%s") == b"work\n"


@pytest.mark.parametrize("gutted", ["", lines(3)])
def test_a_file_started_afresh_after_the_harm_is_not_spliced(project, gutted):
    project.write({"a.txt": lines(100)})
    project.agent(files={"a.txt": gutted})
    project.write({"a.txt": "a fresh start\n"})
    assert "a.recovered.txt" in project.recover().needs_you[0]
    assert (project.read("a.txt"), project.read("a.recovered.txt")) == (
        "a fresh start\n",
        lines(100),
    )


def test_a_plan_that_removes_a_newer_repository_says_that_it_loses_it(project, git):
    project.write({"a": "only copy", "b": "b"})
    project.agent("rm a")
    project.commit()
    (rewind,) = [plan for plan in project.library.plans() if plan.title.startswith("Rewind")]
    assert ".git/HEAD" in rewind.loses
