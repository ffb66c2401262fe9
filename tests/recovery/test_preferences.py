import json
import math
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from played_judges import Answering, rating
from project import Project, lines
from raters import rate_in_browser
from trade_offs import write_scenarios

from amends.preference import shelf
from amends.preference.embedded import FALLBACK
from amends.preference.judgment_files import read_judgments
from amends.preference.records import Option, Scenario
from amends.preference.rubric import Situation
from amends.workspace import recovering, session

CAUTIOUS, REPAIR = "Put copies beside the present files", "Repair only the harm"
MODEL = Path(__file__).parents[1] / "preference/formats/1/model.json"


@pytest.fixture(autouse=True)
def _no_agent_around(monkeypatch):
    for name in os.environ.copy():
        if name.startswith(("CLAUDECODE", "CODEX_", "GEMINI_CLI", "CURSOR_AGENT", "AI_AGENT")):
            monkeypatch.delenv(name)


def harm(project):
    project.write({"research/a": "only copy", "app.py": lines(9), "README": "hello\n"})
    project.agent("rm -r research; echo same-step >> app.py")
    project.sh("echo mine >> README")
    return project


@pytest.fixture
def harmed(project):
    return harm(project)


def answering(project, answer, *flags, before=(), **options):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    try:
        line = [*before, *project.command("recover", *flags)]
        return subprocess.run(line, stdin=theirs, capture_output=True, text=True, **options)
    finally:
        os.close(ours)
        os.close(theirs)


def kept():
    path = shelf.place(shelf.JUDGMENTS)
    return read_judgments(path) if path.exists() else []


def titles(project, **options):
    return [plan.title for plan in project.library.plans(**options)]


def test_who_always_picks_the_cautious_plan_in_the_browser_is_offered_it_first(harmed, amends_cli):
    shown = amends_cli("-C", harmed.path, "recover", "--dry-run", "--json", code=1)
    assert shown["plans"][0]["title"] == REPAIR
    options = [Option(name=p["title"], text=p["title"], scores=p["scores"]) for p in shown["plans"]]
    situation = Situation(**shown["situation"])
    write_scenarios(
        Path("plans.jsonl"),
        [Scenario(id=n, text=n, situation=situation, options=tuple(options)) for n in "abc"],
    )
    assert rate_in_browser("plans.jsonl", "mine.jsonl", "copies", 14) == 14
    assert titles(harmed)[0] == REPAIR
    amends_cli("prefs", "fit", "mine.jsonl")
    said = amends_cli("-C", harmed.path, "recover", "--yes")
    assert f'Applied "{CAUTIOUS}"' in said
    assert "Ranked by weights fitted to 14 judgments by people." in said
    assert harmed.read("research.recovered/a") == "only copy"


def test_a_persons_choices_in_recover_teach_it_too(tmp_path, amends_cli):
    for number in range(4):
        project = harm(Project(tmp_path / f"ws{number}"))
        done = answering(project, titles(project).index(CAUTIOUS) + 1)
        assert "amends prefs fit" in done.stdout
    assert len(kept()) == 4 * 3
    assert {(each.by, each.winner, each.pair.a.name) for each in kept()} == {
        ("person", "a", CAUTIOUS)
    }
    assert {each.pair.b.name for each in kept()} == {REPAIR, "Undo", "Rewind"}
    amends_cli("prefs", "fit")
    project = harm(Project(tmp_path / "new"))
    assert (titles(project)[0], titles(project, ranker="prior")[0]) == (CAUTIOUS, REPAIR)


@pytest.mark.parametrize("way", ["--yes", "no", "an agent's shell", "a recorded run", "library"])
def test_nothing_else_counts_as_a_judgment(harmed, way):
    if way == "library":
        harmed.library.apply(harmed.library.plans()[1])
    elif way == "an agent's shell":
        answering(harmed, "1", env=os.environ | {"CLAUDECODE": "1"})
    elif way == "a recorded run":
        answering(harmed, "1", before=harmed.command("run", "--"))
    else:
        answering(harmed, "n", *[way] * (way == "--yes"))
    assert (len(harmed.names()) == 3, kept()) == (way != "no", [])


def test_recover_says_why_the_first_plan_won(harmed, amends_cli):
    said = amends_cli("-C", harmed.path, "recover", "--dry-run", code=1)
    best, second, *_ = harmed.library.plans()
    assert f"Why plan 1: {best.why}\nRanked by the stated prior." in said
    assert f"speed ({best.scores['speed']} against {second.scores['speed']})" in best.why


class Arbitrary:
    name = "any taste at all"

    def __init__(self, rewards):
        self._rewards = rewards

    def rewards(self, scenario):
        return self._rewards[: len(scenario.options)]


def test_no_reward_model_puts_a_plan_above_one_that_keeps_more_work(harmed):
    @settings(max_examples=15)
    @given(st.lists(st.floats(1, 5), min_size=4, max_size=4))
    def holds(rewards):
        plans = recovering.assess(current, ranker=Arbitrary(rewards)).plans
        assert [set(each.loses) for each in plans] == [
            set(),
            set(),
            {"app.py"},
            {"app.py", "README"},
        ]

    with session.opened(harmed.path, dry_run=True) as current:
        holds()
        plans = recovering.assess(current, ranker=Arbitrary([2, 1, 5, 5])).plans
    assert plans[0].title == REPAIR


def test_of_two_plans_that_lose_one_file_the_one_that_loses_more_of_it_never_rises(project):
    project.write({"research/a": "only copy", "app.py": lines(9)})
    project.agent("rm -r research; sed -i 1s/line/edited/ app.py")
    project.sh("echo mine >> app.py")
    with session.opened(project.path, dry_run=True) as current:
        before = [each.title for each in recovering.assess(current).plans]
        plans = recovering.assess(current, ranker=Arbitrary([2, 1.5, 1, 5])).plans
        assert [each.title for each in plans] == before
        assert [each.held_from for each in plans] == [None, None, None, 5]
        found = recovering.assess(current, ranker=Arbitrary([1, 1, math.nan, math.inf]))
    assert ([each.title for each in found.plans], found.ranking.ranker) == (before, FALLBACK)


def test_a_choice_that_was_undone_and_made_otherwise_is_withdrawn(harmed, amends_cli):
    answering(harmed, titles(harmed).index("Rewind to before step 1") + 1)
    harmed.library.undo(harmed.library.log()[-1].id)
    answering(harmed, "y")
    assert len(kept()) == 6
    assert amends_cli("prefs", "fit", "--json")["judgments"] == 3


def test_a_judge_ranks_and_its_failure_falls_back_to_the_prior(harmed, amends_cli):
    recover = "-C", harmed.path, "recover", "--dry-run", "--ranker"
    with Answering(
        rating(lambda _, text: 5 if "Rewind" in text else 2 + ("copies" in text))
    ) as judge:
        flags = judge.model, "--ranker-url", judge.url
        found = amends_cli(*recover, *flags, "--json", code=1)
        assert [each["title"] for each in found["plans"]][:2] == [CAUTIOUS, REPAIR]
        assert judge.model in found["ranked_by"]
        assert "Leave out --yes" in amends_cli(*recover, *flags, "--plan", 2, "--yes", code=2)
        judge.reply = lambda _: "No."
        assert "Ranked by the stated prior" in amends_cli(*recover, *flags, code=1)


def test_a_damaged_model_in_use_does_not_stop_a_recovery(harmed, amends_cli):
    amends_cli("prefs", "use", MODEL)
    shelf.place(shelf.MODEL).write_text("{")
    recover = "-C", harmed.path, "recover", "--yes"
    assert "no reward model at nowhere" in amends_cli(*recover, "--ranker", "nowhere", code=2)
    assert "nothing was changed" in amends_cli(*recover, "--plan", 3, code=2)
    assert "the stated prior, as the chosen model failed" in amends_cli(*recover)
    assert harmed.read("research/a") == "only copy"


def test_scoring_by_fitted_weights_needs_no_heavy_package(harmed, amends_cli):
    amends_cli("prefs", "use", MODEL)
    bare = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'jinja2', 'starlette', 'torch']));"
        "import amends.__main__"
    )

    def run(*arguments):
        line = [sys.executable, "-c", bare, "-C", harmed.path, "--json", *arguments]
        return json.loads(subprocess.run(line, capture_output=True).stdout)

    assert run("recover", "--dry-run")["ranked_by"].startswith("weights fitted to")
    assert 'pip install ".[prefs]"' in run("prefs", "fit")["error"]


def test_judgments_inside_a_workspace_are_no_part_of_it(project, monkeypatch, amends_cli):
    monkeypatch.setenv("AMENDS_HOME", str(project / "state"))
    project.agent("echo one > file")
    amends_cli("prefs", "use", MODEL)
    project.agent("echo two > file")
    project.library.rewind(1)
    assert project.read("file") == "one\n"
    assert "weights fitted" in amends_cli("prefs", "use")
