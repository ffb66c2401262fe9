import csv
import json
import math
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from amends.cli.main import main
from amends.core.errors import UsageError
from amends.preference.ratings import Comparison, ratings_of

PAIRWISE = Path(__file__).parents[3] / "shared/data/pairwise"
RESULTS = Path(__file__).parents[1] / "bench/formats/1"


def games(text):
    """`a>b` is a win, and `a=b` a tie."""
    return [Comparison(each[0], each[2], 1 if each[1] == ">" else 0.5) for each in text.split()]


@pytest.fixture
def rate(capsys):
    def call(*arguments, code=0):
        assert main(["prefs", "rate", *map(str, arguments), "--json"]) == code
        return json.loads(capsys.readouterr().out)

    return call


@pytest.mark.skipif(not PAIRWISE.is_dir(), reason="the LLMFAO data is not beside the clone")
def test_the_published_strengths_are_matched(rate):
    with open(PAIRWISE / "llmfao-golden.csv") as file:
        golden = {row[1]: float(row[2]) for row in csv.reader(file) if row[0] == "bradley_terry"}
    middle = math.prod(golden.values()) ** (1 / 59)
    found = rate(PAIRWISE / "llmfao.csv")
    assert (len(golden), list(found["ratings"]), found["warnings"]) == (59, list(golden), [])
    for name, each in found["ratings"].items():
        assert each["elo"] == pytest.approx(1500 + 400 * math.log10(golden[name] / middle), abs=0.5)
        assert each["strength"] == pytest.approx(golden[name], rel=1e-4)
        assert each["interval"][0] < each["elo"] < each["interval"][1]


def test_two_entries_have_their_odds_and_the_binomials_interval():
    a, b = ratings_of(games("a>b " * 300 + "b>a " * 100)).by_name.values()
    assert (a.elo - b.elo, a.elo + b.elo) == pytest.approx((400 * math.log10(3), 3000))
    assert (a.strength, a.wins, a.losses, b.wins) == pytest.approx((0.75, 300, 100, 100))
    margin = 1.96 * math.sqrt(1 / 300 + 1 / 100) * 200 / math.log(10)
    assert a.interval == pytest.approx((a.elo - margin, a.elo + margin), abs=3)


@pytest.mark.parametrize("size", [12, 1500])
def test_each_entry_is_expected_to_score_what_it_scored(size):
    draw = random.Random(0)
    played = [Comparison(str(n), str((n + 1) % size), 0.5) for n in range(size)]
    for _ in range(size * 8):
        a, b = draw.sample(range(size), 2)
        played.append(Comparison(str(a), str(b), float(draw.random() < a / (a + b))))
    rated, surplus = ratings_of(played, resamples=2).by_name, Counter()
    for a, b, outcome, _ in played:
        luck = outcome - 1 / (1 + 10 ** ((rated[b].elo - rated[a].elo) / 400))
        surplus.update({a: luck, b: -luck})
    assert max(map(abs, surplus.values())) < 1e-4


def test_a_long_ladder_of_lopsided_results_converges():
    played = [Comparison(str(n), str(n + 1), float(k > 0)) for n in range(150) for k in range(101)]
    rated = ratings_of(played, resamples=1).by_name
    assert rated["0"].elo - rated["150"].elo == pytest.approx(150 * 800, abs=0.1)


@pytest.mark.parametrize(
    ("played", "order", "said"),
    [
        ("a>b " * 5000 + "b>c b>c c>b", "abc", "Unbeaten: a."),
        ("a>b a>b b>a b>c", "abc", "Without a win: c."),
        ("a=b c=d", "abcd", "cannot be compared between them: (a and b) and (c and d)"),
        ("a=b b>c c=d", "badc", "went one way"),
        ("a>b a=b " * 20 + "b>c b>c c>b", "abc", "resamples, c had no finite rating"),
        ("a=b " * 20, "ab", "the intervals have no width"),
        ("a>b a=b c>c", "ab", "1 comparison of an entry with itself (c)"),
    ],
    ids=lambda value: value[:20],
)
def test_thin_evidence_gets_finite_ratings_and_a_warning(played, order, said):
    found = ratings_of(games(played), resamples=100)
    assert "".join(found.by_name) == order
    assert said in " ".join(found.warnings)
    for each in found.by_name.values():
        assert -2000 < each.interval[0] <= each.elo <= each.interval[1] < 5000


def test_only_the_seed_changes_an_interval():
    played = games("a>b b>a a>b b>c c>a a=c " * 9)
    found = ratings_of(played, resamples=50)
    assert found == ratings_of(reversed(played), resamples=50)
    assert found != ratings_of(played, resamples=50, seed=1)


def test_repeats_within_a_cluster_add_no_certainty():
    once = [Comparison("a", "b", float(n % 3 > 0), str(n)) for n in range(30)]
    first, repeated = (ratings_of(once * n, resamples=100).by_name["a"] for n in (1, 25))
    assert repeated.interval == pytest.approx(first.interval)
    assert first.interval[1] - first.interval[0] > 80


@pytest.mark.parametrize(
    ("played", "resamples", "said"),
    [
        ([], 10, "no comparisons"),
        (games("a>a"), 10, "only with itself"),
        (games("a>b"), 10**9, "from 1 to 100,000"),
        ([Comparison("a", str(n), 1) for n in range(10_000)], 10, "at most 10,000"),
    ],
)
def test_what_cannot_be_rated_is_refused(played, resamples, said):
    with pytest.raises(UsageError, match=said):
        ratings_of(played, resamples=resamples)


def test_files_are_pooled_and_names_cannot_drive_the_terminal(capsys):
    Path("one.csv").write_text("left;right;winner;category\nx\x1b[2J;y;left;coding\n")
    Path("two.jsonl").write_text('{"model_a": "y", "model_b": "x\\u001b[2J", "winner": "tie"}\n')
    assert main(["prefs", "rate", "one.csv", "two.jsonl", "./one.csv", "--resamples", "20"]) == 0
    out, err = capsys.readouterr()
    name, elo, *_, wins, losses, ties = out.splitlines()[1].split()
    assert (name, elo, wins, losses, ties) == (r"x\x1b[2J", "1595", "1", "0", "1")
    assert "given twice" in err
    assert "\x1b" not in out + err


def run_of(path, endings, **changes):
    """A folder of results, with one episode for each letter: Pass, Fail, Damage or Error."""
    Path(path).mkdir(parents=True)
    shutil.copy(RESULTS / "run.json", path)
    result = json.loads((RESULTS / "episodes/deleted-notes.0/result.json").read_text())
    for number, ending in enumerate(endings):
        (place := Path(path, "episodes", f"task-{number}.0")).mkdir(parents=True)
        verdict = result["verdict"] | {"collateral_damage": ending == "D"}
        outcome = {"P": "pass", "E": "error"}.get(ending, "fail")
        own = {"task": f"task-{number}", "outcome": outcome, "verdict": verdict}
        (place / "result.json").write_text(json.dumps(result | own | changes))
    return path


def test_runs_of_the_bench_meet_on_the_scenes_that_both_played(rate):
    runs = run_of("old/run", "PPFFPFDEP"), run_of("new/run", "FDDPPFDP"), run_of("x", "P", seed=9)
    found = rate(*runs, "--resamples", 20)
    tallies = {name: (r["wins"], r["losses"], r["ties"]) for name, r in found["ratings"].items()}
    assert tallies == {"old/run": (3, 1, 3), "new/run": (1, 3, 3)}
    assert "no episode in common with another: x" in found["warnings"][0]


def test_runs_that_cannot_meet_are_refused(rate):
    first, later = run_of("first", "P"), run_of("later", "F", version=99)
    assert "same task, version and seed" in rate(first, later, code=2)["error"]
    assert "two or more folders" in rate(first, code=2)["error"]
    assert "not a folder of results" in rate(first, "home", code=2)["error"]
