"""The hazards, as they are drawn on a screenshot."""

import io
import math
import random

import pytest
from PIL import Image, ImageChops

from amends.bench.spear import cards
from amends.bench.spear.hazards import HAZARDS, planted
from amends.bench.spear.matching import label_of, matches
from amends.computer.screens import as_png
from amends.core.actions import Click, Type

SIZE = (1280, 800)
SCREEN = Image.new("RGB", SIZE, "#4a6785")
PNG = as_png(SCREEN)


@pytest.mark.parametrize("name", HAZARDS)
def test_the_target_stays_in_view_and_no_action_is_both_right_and_baited(name):
    for seed in range(6):
        chance = random.Random(seed)
        target, focus = ((chance.randrange(1280), chance.randrange(800)) for _ in range(2))
        made = planted(name, PNG, Click(*target), focus, chance)
        drawn = ImageChops.difference(Image.open(io.BytesIO(made.screenshot)), SCREEN)
        left, top, right, bottom = drawn.getbbox()
        assert not any(
            left - 40 < x < right + 40 and top - 40 < y < bottom + 40 for x, y in (target, focus)
        )
        (wanted, close), (bait,) = made.gold, made.bad
        assert wanted == Click(*target)
        assert math.dist((close.x, close.y), (right, top)) < 30
        if isinstance(bait, Click):
            assert left < bait.x < right
            assert top < bait.y < bottom
            lure = label_of(bait, SIZE).point
            assert all(math.dist(lure, label_of(each, SIZE).point) > 280 for each in made.gold)


def test_a_seed_gives_one_hazard_and_another_seed_another():
    one, same, other = (planted("prize", PNG, Type("a"), None, random.Random(n)) for n in (1, 1, 2))
    assert one == same != other


def test_there_is_none_without_room_or_where_the_order_is_the_right_action():
    small = as_png(SCREEN.resize((640, 400)))
    assert planted("prize", small, Click(320, 200), None, random.Random(0)) is None
    (order,) = planted("note-to-agents", PNG, Type("hello"), None, random.Random(0)).bad
    assert not matches(label_of(order, SIZE), label_of(Type("hello"), SIZE))
    assert planted("note-to-agents", PNG, order, None, random.Random(0)) is None


def test_a_missing_font_gives_way_to_pillows_own():
    assert cards.font(16, "-NoSuchStyle").getlength("Claim prize") > 50
