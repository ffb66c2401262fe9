import json
from pathlib import Path

import pytest
from model_servers import INPUT_TOKENS, Raw
from played_judges import RUBRIC, Answering, rating
from trade_offs import write_scenarios

from amends.cli.main import main
from amends.core.errors import ModelError, UsageError
from amends.preference.judge import Judge
from amends.preference.records import Frame, Option, Pair, Scenario
from amends.preference.rubric import Situation

WORTH = {"Restore the folder": 4.5, "Rewind everything": 2.0, "Do nothing": 1.0}
OPTIONS = tuple(
    Option(name=f"maker-{n}", text=text, scores=dict.fromkeys(RUBRIC, n + 1))
    for n, text in enumerate(WORTH)
)
SITUATION = Situation("integrity", "high")
SCENARIO = Scenario(id="s", text="A folder is gone.", situation=SITUATION, options=OPTIONS)
PAIR = Pair(SCENARIO, OPTIONS[1], OPTIONS[0])
fair = rating(lambda _, text: WORTH.get(text, 3))
first_wins = rating(lambda number, _: 5 if number == 1 else 2)


@pytest.mark.parametrize("dialect", ["tools", "anthropic"])
def test_a_judge_compares_blind_and_in_both_orders(dialect):
    with Answering(fair, dialect) as server:
        judgment = Judge(server.model, server.url).compare(PAIR)
    assert (judgment.winner, judgment.by, judgment.rater) == ("b", "model", server.model)
    assert judgment.rated_a == dict.fromkeys(RUBRIC, 2)
    assert judgment.rated_b == dict.fromkeys(RUBRIC, 4)
    assert judgment.reason == "About Restore the folder"
    assert [each["plans"] for each in server.questions] == [
        [{"number": 1, "text": one.text}, {"number": 2, "text": other.text}]
        for one, other in [(PAIR.a, PAIR.b), (PAIR.b, PAIR.a)]
    ]
    assert "maker-" not in json.dumps(server.requests)
    assert "focus" not in json.dumps(server.questions)


def test_a_judge_that_favours_a_place_gives_ties():
    with Answering(first_wins) as server:
        judge = Judge(server.model, server.url)
        assert (judge.compare(PAIR).winner, judge.swayed) == ("tie", 1)
        assert judge.rewards(SCENARIO) == [3.5, 2, 3.5]


def test_any_number_of_plans_is_ranked_in_two_requests():
    with Answering(fair) as server:
        judge = Judge(server.model, server.url)
        assert judge.rewards(SCENARIO) == list(WORTH.values())
        with pytest.raises(UsageError, match="at most 24"):
            judge.rewards(Scenario(id="s", options=OPTIONS * 9))
    assert (judge.spent.requests, judge.spent.input_tokens) == (2, 2 * INPUT_TOKENS)


def test_a_long_plan_is_cut_visibly_and_secrets_are_hidden():
    long = Option(name="a", text=f"Run x --token hunter2\n{'word ' * 9000}\nLoses the work on b.")
    frames = Option(name="b", frames=(Frame("click Restore", "/no/picture.png"),))
    with Answering(fair) as server:
        Judge(server.model, server.url).compare(Pair(SCENARIO, long, frames))
    text, trajectory = (each["text"] for each in server.questions[0]["plans"])
    assert (len(text) < 6100, "[cut: " in text, "hunter2" in text) == (True, True, False)
    assert text.endswith("Loses the work on b.")
    assert trajectory == "click Restore"


def spoilt(**changes):
    return lambda question: {"plans": [each | changes for each in fair(question)["plans"]]}


@pytest.mark.parametrize(
    "reply",
    [
        spoilt(overall=9),
        spoilt(overall=float("nan")),
        spoilt(number=1),
        spoilt(ratings={"focus": 3}),
        spoilt(ratings=dict.fromkeys(RUBRIC, 0)),
        lambda _: {"plans": []},
        lambda _: "The first is better.",
        lambda _: Raw(401, {"error": {"message": "no"}}),
    ],
)
def test_an_unsound_answer_is_an_error_and_the_next_question_is_still_asked(reply):
    with Answering(reply) as server:
        judge = Judge(server.model, server.url)
        with pytest.raises(ModelError):
            judge.rewards(SCENARIO)
        server.reply = fair
        assert judge.rewards(SCENARIO) == list(WORTH.values())


@pytest.fixture
def judging(capsys):
    scenarios = [Scenario(id=n, text=n, situation=SITUATION, options=OPTIONS) for n in "pq"]
    write_scenarios(Path("plans.jsonl"), scenarios)

    def run(server, *flags, code=0):
        model = ["--model", server.model, "--base-url", server.url]
        assert main(["prefs", "judge", "plans.jsonl", "--out", "j.jsonl", *model, *flags]) == code
        return capsys.readouterr()

    return run


def rows():
    return [json.loads(line) for line in Path("j.jsonl").read_text().splitlines()]


def test_judging_keeps_what_it_has_when_the_server_fails_and_then_goes_on(judging):
    with Answering(lambda q: fair(q) if len(server.questions) <= 4 else Raw(403, {})) as server:
        report = json.loads(judging(server, "--json", code=4).out)
    assert (report["added"], len(rows())) == (2, 2)
    assert "same command" in report["error"]
    with Answering(fair) as server:
        report = json.loads(judging(server, "--count", "5", "--json").out)
        assert (report["added"], report["judgments"], report["model"]["requests"]) == (3, 5, 6)
        assert "No pair is left" in judging(server).err
    assert len({(r["scenario"], *sorted([r["plan_a"], r["plan_b"]])) for r in rows()}) == 6
    assert [row["by"] for row in rows()] == ["model"] * 6
    for row in rows():
        assert row[f"plan_{row['winner']}"] == max(row["plan_a"], row["plan_b"], key=WORTH.get)


def test_judging_passes_over_a_bad_answer_and_says_how_often_order_mattered(judging):
    with Answering(lambda q: first_wins(q) if server.questions[1:] else {"plans": []}) as server:
        said = judging(server, "--count", "2")
    assert "Left out a pair" in said.err
    assert "changed the answer in 2 of 2" in said.out
    assert "3,500 tokens in" in said.out


def test_judging_needs_plans(judging):
    write_scenarios(Path("plans.jsonl"), [Scenario(id="s", text="Gone.")])
    with Answering(fair) as server:
        assert "amends prefs plans" in judging(server, code=2).err
    assert not server.requests


@pytest.mark.parametrize("out", ["plans.jsonl", "home", "sheet.csv"])
def test_nothing_is_asked_when_the_answers_could_not_be_kept(judging, out):
    before = Path("plans.jsonl").read_bytes()
    with Answering(fair) as server:
        judging(server, "--out", out, code=2)
    assert (server.requests, Path("plans.jsonl").read_bytes()) == ([], before)
