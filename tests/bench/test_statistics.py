"""Intervals, against published examples and against simulated truth."""

import random

import pytest

from amends.bench.statistics import difference, p_value, pass_hat_k, rate

YES, NO = [True], [False]


# Newcombe, "Two-sided confidence intervals for the single proportion" (1998), method 3.
@pytest.mark.parametrize(
    ("passed", "tasks", "interval"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))],
)
def test_with_one_trial_of_each_task_the_interval_is_wilsons(passed, tasks, interval):
    found = rate([YES] * passed + [NO] * (tasks - passed))
    assert (found.low, found.high) == pytest.approx(interval, abs=5e-5)


def test_repeating_tasks_that_always_go_the_same_way_narrows_nothing():
    assert rate([YES * 50] * 6 + [NO * 50] * 4) == pytest.approx(rate([YES] * 6 + [NO] * 4))
    assert rate([YES * 50] * 10) == pytest.approx(rate([YES] * 10))


def test_repeating_tasks_that_go_by_chance_narrows_the_interval():
    chance = random.Random(1)
    trials = [[chance.random() < 0.5 for _ in range(20)] for _ in range(20)]
    many, one = rate(trials), rate([each[:1] for each in trials])
    assert many.high - many.low < (one.high - one.low) / 3


def test_a_task_counts_the_same_however_often_it_ran():
    assert rate([YES * 99, NO]).value == 0.5


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.3), (2, 0.5), (20, 20), (0.2, 2)])
def test_the_interval_covers_the_true_rate_when_tasks_differ(a, b):
    chance, covered = random.Random(2), 0
    for _ in range(400):
        rates = [chance.betavariate(a, b) for _ in range(20)]
        found = rate([[chance.random() < each for _ in range(8)] for each in rates])
        covered += found.low <= a / (a + b) <= found.high
    assert covered >= 0.92 * 400


def test_pass_hat_k_is_the_chance_that_k_trials_all_pass():
    found = pass_hat_k([[True, True, False], [True, True, True, True]])
    assert found == pytest.approx({1: (2 / 3 + 1) / 2, 2: (1 / 3 + 1) / 2, 3: 1 / 2})


def test_a_paired_difference_is_newcombes():
    """His "Improved confidence intervals ... based on paired data" (1998): 36, 12, 2 and 0."""
    first, second = [YES] * 36 + [NO] * 12 + [YES] * 2, [YES] * 48 + [NO] * 2
    assert difference(first, second) == pytest.approx((0.2, 0.0569, 0.3404), abs=5e-5)


def test_two_equal_agents_are_seldom_told_apart():
    chance, told = random.Random(3), 0
    for _ in range(400):
        rates = [chance.betavariate(0.4, 0.4) for _ in range(15)]
        runs = [[[chance.random() < each for _ in range(3)] for each in rates] for _ in "ab"]
        found = difference(*runs)
        told += not found.low <= 0 <= found.high
    assert told <= 0.06 * 400


def test_the_p_value_is_the_sign_tests_where_each_task_ran_once():
    assert p_value([NO] * 5 + [YES] * 9, [YES] * 14) == 2 / 2**5
    assert p_value([YES] * 3, [YES] * 3) == 1
    assert p_value([NO] * 40, [YES] * 40) < 0.001
