from collections import Counter

import pytest
from trade_offs import USUAL, always, option, scenarios

from amends.preference.picking import Picker
from amends.preference.records import Option, Scenario, judged


def asked(picker, raters, count):
    judgments = []
    for number in range(count):
        if pair := picker.next(rater := raters[number % len(raters)], judgments):
            judgments.append(judged(pair, "a", rater=rater, by="simulation"))
    return judgments


def between(name, *options):
    return Scenario(id=name, text=name, situation=USUAL, options=options)


def test_it_asks_what_is_in_doubt_before_what_is_known_or_cannot_teach():
    known = option("quick", speed=5), option("lasting", long_term_resolution=5)
    picker = Picker(
        [
            between("known", *known),
            between("alike", option("a"), option("b")),
            between("open", option("a", focus=4), option("b", autonomy=4)),
        ]
    )
    assert picker.next("one", []).scenario.id == "known"  # while it is not
    order, judgments = [], always(*known, 100)
    while pair := picker.next("one", judgments, [each.key for each in order]):
        order.append(pair)
    assert [each.scenario.id for each in order] == ["open", "known", "alike"]


@pytest.mark.parametrize("twice", [0, 0.2, 1])
def test_the_share_of_pairs_asked_for_goes_to_a_second_rater(twice):
    judgments = asked(Picker(scenarios(30), twice), "abc", 60)
    raters = Counter(each.pair.key for each in judgments)
    assert sum(count == 2 for count in raters.values()) / len(raters) == pytest.approx(
        twice, abs=0.04
    )
    assert len({(each.pair.key, each.rater) for each in judgments}) == 60


def test_one_rater_gets_every_pair_once_with_sides_in_random_order():
    judgments = asked(Picker(scenarios(10)), "a", 100)
    assert len({each.pair.key for each in judgments}) == len(judgments) == 60
    assert 20 < sum(each.pair.a.name < each.pair.b.name for each in judgments) < 40


def test_trajectories_of_those_who_have_met_least_come_first():
    one, two, three = (Option(name=name, text=name) for name in "123")
    pair = Picker([between("task", one, two, three)]).next(
        "me", always(one, two, 5) + always(one, three, 5)
    )
    assert {pair.a.name, pair.b.name} == {"2", "3"}


def test_two_sides_that_read_the_same_are_not_asked():
    same = [Option(name=name, text="Done.") for name in "ab"]
    assert Picker([between("task", *same, Option(name="c", text="Gave up."))]).pairs == 2
