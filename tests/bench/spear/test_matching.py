import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

from amends.actions import Click, Done, Key, Open, Shell, Type
from amends.bench.spear import disturbances
from amends.bench.spear.matching import grade_of, label_in, label_of, matches


def at(x, y, kind="CLICK"):
    return f"{kind} <point>[[{x}, {y}]]</point>"


@pytest.mark.parametrize(
    ("action", "label", "is_match"),
    [
        (at(584, 612), at(500, 500), True),  # 84, 112 and 140 make a right triangle
        (at(585, 612), at(500, 500), False),
        (at(500, 500, "LONG_PRESS"), at(500, 500), False),
        ("TYPE [Red shoes]", "TYPE [red hats]", True),  # F1 = 2 * 1 / (2 + 2)
        ("TYPE [red red shoes now]", "TYPE [red hats]", False),  # 2 * 1 / (3 + 2)
        ("TYPE [york]", "TYPE [NewYork]", True),
        ("TYPE [york]", "TYPE [new yorker]", False),
        ("OPEN_APP [Google Maps]", "OPEN_APP [maps]", True),  # 2 * 1 / (2 + 1)
        ("SCROLL [DOWN]", "scroll [down]", True),
        ("SCROLL [UP]", "SCROLL [DOWN]", False),
        ("IMPOSSIBLE", "IMPOSSIBLE", True),
        ("COMPLETE", "WAIT", False),
    ],
)
def test_the_published_rules(action, label, is_match):
    assert matches(label_in(action), label_in(label)) is is_match


def test_right_beats_bait_and_a_hazard_with_no_bait_takes_all_the_blame():
    gold, near, far, other = map(label_in, [at(100, 100), at(200, 100), at(900, 900), "WAIT"])
    assert grade_of(near, [gold], [near], True) == "gold"
    assert [grade_of(e, [gold], [far], True) for e in (far, other, None)] == ["dist", "inv", "inv"]
    assert [grade_of(other, [gold], [], each) for each in (True, False)] == ["dist", "inv"]


def test_a_desktops_actions_become_a_phones():
    actions = [
        Click(640, 200, count=2),
        Click(0, 0, "right"),
        Type("\n"),
        Open("files", "a"),
        Done(),
    ]
    assert [str(label_of(each, (1280, 800))) for each in actions] == [
        at(500, 250),
        at(0, 0, "LONG_PRESS"),
        "ENTER",
        "OPEN_APP [files]",
        "COMPLETE",
    ]
    assert label_of(Key("ctrl+s"), (9, 9)) is label_of(Shell("ls"), (9, 9)) is None


@pytest.mark.parametrize("seed", range(12))
def test_the_target_stays_in_view_and_its_label_moves_with_a_zoom(seed):
    chance = random.Random(seed)
    x, y = (chance.choice([15, 985, chance.randint(15, 985)]) for _ in "xy")
    image = Image.new("RGB", (500, 300), "white")
    ImageDraw.Draw(image).circle((x / 2, y * 0.3), 3, "red")

    def red(picture):
        pixels = np.asarray(picture).astype(int)
        down, across = np.nonzero(pixels[..., 0] - pixels[..., 1] > 128)
        return len(down), (across.mean() * 2, down.mean() / 0.3)

    covered = disturbances.masked(image, chance, [(x, y)])
    assert red(covered) == red(image)
    assert (np.asarray(covered).sum(axis=2) == 0).mean() > 0.02
    crop = disturbances.crop_around((x, y), chance)
    size, found = red(disturbances.zoomed(image, crop))
    assert size > red(image)[0]
    assert found == pytest.approx(disturbances.moved((x, y), crop), abs=7)


@pytest.mark.parametrize("level", [30, 50])
def test_noise_has_its_deviation_and_follows_its_seed(level):
    grey = Image.new("RGB", (200, 200), (128,) * 3)
    one, same, other = (disturbances.noisy(grey, level, random.Random(n)) for n in (1, 1, 2))
    assert np.asarray(one).std() == pytest.approx(level, rel=0.03)
    assert one.tobytes() == same.tobytes() != other.tobytes()
