import json
import random
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import msgspec
import pytest
from trade_offs import USUAL, always, option, scenarios, write_scenarios

from amends.preference import prior, shelf
from amends.preference.agreement import agreement_of
from amends.preference.embedded import read_model
from amends.preference.evaluation import folds_of, mean_and_margin, quality_of
from amends.preference.fitting import contenders, fit, model_of
from amends.preference.judgment_files import append_judgments, read_judgments
from amends.preference.picking import Picker
from amends.preference.pooling import pooled
from amends.preference.records import Pair, Scenario, judged
from amends.preference.rubric import Situation
from amends.preference.scenario_files import read_scenarios
from amends.preference.simulation import Raters
from amends.preference.themes import themes_of

FORMAT_1 = Path(__file__).parent / "formats/1"
QUICK, LASTING = option("quick", speed=5), option("lasting", long_term_resolution=5)


def pairs_of(many):
    return [Pair(s, a, b) for s in many for a, b in combinations(s.options, 2)]


def favourite(model, situation, *options):
    rewards = model.model.rewards(Scenario(id="new", situation=situation, options=options))
    return options[rewards.index(max(rewards))].name


def saved(judgments, name="judgments.jsonl"):
    append_judgments(Path(name), judgments)
    return name


def test_with_noisy_simulated_raters_the_fit_beats_the_prior_and_fixed_weights():
    taught, unseen = scenarios(775), pairs_of(scenarios(400, seed=1))
    accuracy, loss, kappa = Counter(), Counter(), 0
    for world in range(4):
        raters, chance = Raters(taught, kappa=0.15, seed=world), random.Random(0)

        def judging(pairs, raters=raters, chance=chance):
            return [raters.judge(each, chance.choice(raters.names)) for each in pairs]

        asked = judging(unseen)
        kappa += agreement_of(asked + judging(unseen)).kappa / 4
        for name, foretell in contenders(judging(chance.sample(pairs_of(taught), 1150))).items():
            found = quality_of(foretell(asked).tolist(), asked)
            accuracy[name] += found.accuracy
            loss[name] += found.log_loss
    assert kappa == pytest.approx(0.15, abs=0.02)
    assert accuracy["fitted"] > accuracy["fixed"] > accuracy["prior"]
    assert loss["fitted"] < loss["fixed"] < loss["prior"]


@pytest.mark.parametrize(
    "other",
    [{"category": "security"}, {"severity": "low"}, {"reversible": False}, {"urgent": True}],
    ids=lambda other: next(iter(other)),
)
def test_each_part_of_the_situation_can_turn_the_choice(other):
    elsewhere = replace(USUAL, **other)
    model, kept = model_of(always(LASTING, QUICK, 30) + always(QUICK, LASTING, 30, elsewhere))
    assert kept is None
    assert favourite(model, USUAL, QUICK, LASTING) == "lasting"
    assert favourite(model, elsewhere, LASTING, QUICK) == "quick"


def test_a_taste_against_the_prior_leaves_the_dimensions_never_asked_about_as_they_were():
    model, _ = model_of(always(option("slow", speed=1), QUICK, 200))
    assert favourite(model, USUAL, QUICK, option("slow", speed=1)) == "slow"
    assert favourite(model, USUAL, option("harms", side_harms=1), option("plain")) == "plain"


def test_many_ties_do_not_hide_a_taste_that_is_plain_in_the_rest():
    slow, harmful = option("slow", speed=1), option("harmful", side_harms=1, focus=1)
    ties = [msgspec.structs.replace(each, winner="tie") for each in always(QUICK, harmful, 200)]
    assert favourite(model_of(always(slow, QUICK, 6) + ties)[0], USUAL, QUICK, slow) == "slow"
    assert model_of(ties)[1] is not None


def test_coin_tosses_keep_the_prior():
    kept = []
    for seed in range(8):
        chance = random.Random(seed)
        pairs = pairs_of(scenarios(30, seed))
        tosses = [judged(each, chance.choice("ab"), rater="", by="simulation") for each in pairs]
        kept.append(model_of(tosses)[1] is not None)
    assert all(kept)


def test_a_raters_own_ratings_stand_in_where_nothing_was_measured():
    bare = [msgspec.structs.replace(each, scores={}) for each in (LASTING, QUICK)]
    rated = ({"long_term_resolution": 5, "speed": 2}, {"long_term_resolution": 2, "speed": 5})
    found = fit(always(*bare, 20, rated=rated) + always(*bare, 3))
    assert (found.self_rated, found.unusable) == (20, 3)
    assert favourite(found.model, USUAL, QUICK, LASTING) == "lasting"


def test_no_family_is_both_taught_and_held_out():
    judgments = [
        judged(
            Pair(Scenario(id=str(n), family=str(n % 7)), QUICK, LASTING), "a", rater="", by="model"
        )
        for n in range(70)
    ]
    folds = folds_of(judgments, 5)
    assert len({(n % 7, fold) for n, fold in enumerate(folds)}) == 7
    assert set(folds) == set(range(5))


def test_a_taste_that_only_one_scenario_shows_earns_nothing_on_held_out_ones():
    one = always(LASTING, QUICK, 1) * 40 + always(QUICK, LASTING, 2)[1:] * 40
    assert fit(one).held_out["fitted"].accuracy == 0


def test_accuracy_log_loss_and_calibration_are_as_reckoned_by_hand():
    judgments = always(QUICK, LASTING, 5)
    judgments[4] = msgspec.structs.replace(judgments[4], winner="tie")
    found = quality_of([0.8, 0.8, 0.2, 0.5, 0.99], judgments)
    assert (found.judgments, found.accuracy) == (4, 2.5 / 4)
    assert found.log_loss == pytest.approx((0.2231 * 2 + 1.6094 + 0.6931) / 4, abs=1e-3)
    assert found.calibration_error == pytest.approx(3 * (0.8 - 2 / 3) / 4)


def test_fit_reports_held_out_figures_and_puts_the_model_in_use(amends_cli):
    twice = always(LASTING, QUICK, 20) + always(LASTING, QUICK, 4, rater="two", by="model")
    found = amends_cli("prefs", "fit", saved(twice), saved(twice, "copy.jsonl"), "--json")
    assert found["taught_by"] == {"person": 20, "model": 4}
    assert (found["held_out"]["fitted"]["accuracy"], found["held_out"]["prior"]["accuracy"]) == (
        1,
        0,
    )
    assert found["agreement"]["pairs"] == 4
    assert "20 judgments by people and 4 judgments by a model" in amends_cli("prefs", "use")
    assert "the stated prior" in amends_cli("prefs", "use", "prior")


def test_rows_that_are_alike_in_one_file_all_count(amends_cli):
    rows = ["s,2026-01-01,me,fast,slow,a"] * 30 + ["s,2026-01-01,me,slow,fast,a"] * 3
    Path("d.csv").write_text("\n".join(["scenario,time,rater,model_a,model_b,winner", *rows]))
    assert amends_cli("prefs", "fit", "d.csv", "--json")["judgments"] == 33


def test_fitting_again_keeps_the_teams_judgments_and_the_earlier_model(amends_cli):
    amends_cli("prefs", "fit", saved(always(LASTING, QUICK, 20), "team.jsonl"))
    append_judgments(shelf.place(shelf.JUDGMENTS), always(LASTING, QUICK, 3, rater="me"))
    said = amends_cli("prefs", "fit")
    assert "ranks by weights fitted to 23" in said
    assert "It replaces weights fitted to 20" in said
    assert "fitted to 20" in amends_cli("prefs", "use", shelf.place(shelf.EARLIER_MODEL))


def test_a_model_that_is_put_in_use_later_remembers_what_taught_it(amends_cli):
    team = saved(always(LASTING, QUICK, 20, reason="half an emoji \ud83d"), "team.jsonl")
    amends_cli("prefs", "fit", team, "--out", "m.json")
    amends_cli("prefs", "use", "m.json")
    append_judgments(shelf.place(shelf.JUDGMENTS), always(QUICK, LASTING, 3, rater="me"))
    assert amends_cli("prefs", "fit", "--dry-run", "--json")["judgments"] == 23
    Path(team).unlink()
    assert "team.jsonl, which is not there" in amends_cli("prefs", "fit", code=2)


def test_plans_made_again_under_the_old_names_are_other_plans():
    anew = msgspec.structs.replace(LASTING, text="Something else")
    first, second = always(LASTING, QUICK, 5), always(anew, QUICK, 5)
    assert len(pooled([first, second, first]).judgments) == 10
    assert agreement_of(first + always(anew, QUICK, 5, rater="two")) is None
    scenario = msgspec.structs.replace(first[0].pair.scenario, options=(anew, QUICK))
    assert Picker([scenario]).next("one", first) is not None


def test_the_smallest_fit_is_judged_fairly_on_held_out_scenarios():
    held_out = fit(always(LASTING, QUICK, 12)).held_out
    assert [held_out[name].accuracy for name in ("fitted", "fixed", "prior")] == [1, 1, 0]


def test_an_interval_over_few_families_holds_the_truth_as_often_as_it_says():
    chance, families = random.Random(0), [*"abc"] * 30
    found = (
        mean_and_margin([chance.randint(0, 1) for _ in families], families) for _ in range(400)
    )
    assert sum(abs(mean - 0.5) > margin for mean, margin in found) < 400 * 0.07


def test_another_kind_of_amends_file_is_named_for_what_it_is(amends_cli):
    assert "holds a fitted model" in amends_cli("prefs", "fit", FORMAT_1 / "model.json", code=2)
    assert "holds scenarios" in amends_cli("prefs", "fit", FORMAT_1 / "plans.jsonl", code=2)


def test_too_little_data_keeps_the_prior_and_says_so(amends_cli):
    assert "too little data: 9 judgments" in amends_cli(
        "prefs", "fit", saved(always(LASTING, QUICK, 9))
    )
    assert "too little data: 0 judgments" in amends_cli("prefs", "fit")
    assert amends_cli("prefs", "use", "--json") == {"in_use": "the stated prior"}


def test_a_model_saved_elsewhere_is_not_in_use_and_replaces_only_a_model(amends_cli):
    before = Path(name := saved(always(LASTING, QUICK, 20))).read_bytes()
    assert "holds something else" in amends_cli("prefs", "fit", name, "--out", name, code=2)
    assert Path(name).read_bytes() == before
    for _ in range(2):
        assert "ranks by the stated prior" in amends_cli("prefs", "fit", name, "--out", "m.json")
    amends_cli("prefs", "use", "m.json")
    Path("m.json").unlink()
    assert "weights fitted to 20" in amends_cli("prefs", "use")


@pytest.mark.parametrize("weights", [{}, {"speed": 1}, dict.fromkeys(QUICK.scores, 0)])
def test_a_model_with_unsound_weights_is_refused(amends_cli, weights):
    model = json.loads((FORMAT_1 / "model.json").read_text())
    model["weights"]["misuse, low"] = weights
    Path("m.json").write_text(json.dumps(model))
    assert '"misuse, low"' in amends_cli("prefs", "use", "m.json", code=2)


def test_the_first_format_of_models_and_scenarios_opens():
    assert favourite(read_model(FORMAT_1 / "model.json"), USUAL, QUICK, LASTING) == "lasting"
    (scenario,) = read_scenarios(FORMAT_1 / "plans.jsonl")
    assert scenario.situation == Situation("security", "high", reversible=False, urgent=True)
    assert scenario.options == (QUICK, LASTING)


def test_simulated_judgments_are_labelled_all_the_way_and_join_no_other_file(amends_cli):
    write_scenarios(Path("plans.jsonl"), scenarios(40))
    simulate = "prefs", "simulate", "plans.jsonl", "--count", 150, "--kappa", 0.9, "--out"
    amends_cli(*simulate, "made.jsonl")
    assert {each.by for each in read_judgments(Path("made.jsonl"))} == {"simulation"}
    assert "a new file" in amends_cli(*simulate, "made.jsonl", code=2)
    assert "fitted to 150 simulated judgments" in amends_cli("prefs", "fit", "made.jsonl")
    assert "rest on 150 simulated" in amends_cli("prefs", "rate", "made.jsonl", "--resamples", 20)
    assert "150 simulated" in Path(amends_cli("prefs", "explain", "--json")["html"]).read_text()


def test_explain_plots_weights_with_intervals_and_keeps_reasons_as_text(amends_cli):
    reason = "<script>alert(1)</script> \x1b[2J cheaper"
    name = saved(always(option("slow", speed=1), QUICK, 30, reason=reason))
    found = amends_cli("prefs", "explain", name, "--html", "page.html", "--json")
    by_title = {each["title"]: each for each in found["weights"]}
    share = by_title["integrity"]["shares"]["speed"]
    usual = prior.weights(USUAL)
    assert share["prior"] == pytest.approx(1 / sum(usual.values()), abs=1e-3)
    assert share["interval"][0] < share["weight"] < share["interval"][1] < 0
    assert (by_title["integrity"]["judgments"], by_title["misuse"]["judgments"]) == (30, 0)
    page = Path("page.html").read_text()
    assert (page.count("<svg"), len(re.findall("<circle", page))) == (8, 8 * 12)
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "\x1b" not in amends_cli("prefs", "explain", name, "--html", "page.html")
    Path("mine.html").write_text("<p>mine")
    assert "something else" in amends_cli("prefs", "explain", "--html", "mine.html", code=2)


def test_reasons_fall_under_the_rubric_or_under_what_it_misses():
    reasons = [
        "Faster, and it is cheaper",
        "It does not lose my edits",
        "wakes the on-call engineer",
        "No need to wake anyone",
        "hmm",
        " ",
    ]
    found = {each.title: (each.in_rubric, each.reasons) for each in themes_of(reasons)}
    assert found == {
        "speed": (True, 1),
        "side harms": (True, 1),
        "cost": (False, 1),
        '"wakes"': (False, 2),
        "other": (False, 1),
    }
