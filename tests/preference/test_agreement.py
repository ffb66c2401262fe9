import pytest

from amends.preference.agreement import agreement_of
from amends.preference.records import Judgment, Option, Pair, Scenario


def judgment(scenario, rater, winner, sides="pq"):
    pair = Pair(Scenario(id=str(scenario)), *(Option(name=name) for name in sides))
    return Judgment(pair=pair, winner=winner, rater=rater)


def twice(answers):
    return [
        judgment(number, rater, winner)
        for number, both in enumerate(answers)
        for rater, winner in zip("12", both, strict=True)
    ]


def test_kappa_is_the_textbooks():
    # Two readers of 50 proposals: they agree on 70%, and would on 50% by chance.
    found = agreement_of(twice(["aa"] * 20 + ["ab"] * 5 + ["ba"] * 10 + ["bb"] * 15))
    assert (found.kappa, found.observed, found.pairs) == pytest.approx((0.4, 0.7, 50))
    assert found.interval == pytest.approx((0.125, 0.618), abs=0.001)


def test_the_same_plan_chosen_on_the_other_side_is_agreement():
    first = [judgment(n, "1", winner) for n, winner in enumerate(["a", "b", "tie"])]
    second = [judgment(n, "2", winner, "qp") for n, winner in enumerate(["b", "a", "tie"])]
    found = agreement_of(first + second)
    assert found.kappa == 1
    assert found.interval[0] < 0.5


def test_nobody_agrees_with_themselves():
    assert (
        agreement_of([judgment(0, "1", "a"), judgment(0, "1", "a"), judgment(1, "2", "a")]) is None
    )


def test_one_answer_throughout_shows_nothing():
    found = agreement_of(twice(["aa"] * 4))
    assert (found.kappa, found.observed, found.interval) == (0, 1, (-1, 1))
