import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from amends.bench.replay import pictures
from amends.bench.replay.atlas import LEAST_TILE


def png(image):
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def screen(*texts, ground="white", ink="black"):
    draw = ImageDraw.Draw(image := Image.new("RGB", (640, 400), ground))
    for place, text in texts:
        draw.text(place, text, fill=ink, font_size=14)
    return png(image)


def by_definition(one, other):
    """Window by window, as in Wang and others."""
    values = []
    for top in range(one.shape[0] - 6):
        for left in range(one.shape[1] - 6):
            x, y = (e[top : top + 7, left : left + 7].astype(float).ravel() for e in (one, other))
            (vx, cov), (_, vy) = np.cov(x, y)
            light = (2 * x.mean() * y.mean() + 6.5025) / (x.mean() ** 2 + y.mean() ** 2 + 6.5025)
            values.append(light * (2 * cov + 58.5225) / (vx + vy + 58.5225))
    return np.mean(values)


@pytest.mark.parametrize("patch", [np.s_[:, :], np.s_[:2, :3], np.s_[15:19, 30:], np.s_[:0, :0]])
def test_ssim_is_the_published_one_wherever_the_pictures_differ(patch):
    chance = np.random.default_rng(0)
    one = chance.integers(0, 256, (30, 40), dtype=np.uint8)
    other = one.copy()
    other[patch] = chance.integers(0, 256, other[patch].shape)
    found = pictures.ssim(png(Image.fromarray(one)), png(Image.fromarray(other)))
    assert found == pytest.approx(by_definition(one, other), abs=1e-9)


@pytest.mark.parametrize("place", [(0, 0), (28, 26), (300, 200), (585, 384)])
def test_one_wrong_digit_escapes_ssim_and_not_the_worst_tile(place):
    one, other = screen((place, "513.15")), screen((place, "513.16"))
    assert pictures.ssim(one, other) > 0.99
    worst = pictures.worst_tile(one, other)
    assert worst - 1e-9 <= pictures.worst_tile(one, other, enough=LEAST_TILE) < LEAST_TILE


def test_a_colour_of_the_same_brightness_differs_and_a_shade_does_not():
    red, green, redder = (screen(ground=each) for each in ("#c80000", "#006600", "#ca0000"))
    assert pictures.ssim(red, green) > 0.99
    assert pictures.worst_tile(red, green) < LEAST_TILE < pictures.worst_tile(red, redder)


def test_a_clock_is_masked_with_its_slower_digits_and_nothing_else_is():
    def at(time, text="Paid"):
        return screen(((500, 10), time), ((20, 200), text))

    masks = pictures.clocks([at("09:59:01"), at("09:59:14"), at("09:59:27")])
    assert pictures.worst_tile(at("09:59:01"), at("10:42:50"), masks) == 1
    assert pictures.worst_tile(at("09:59:01"), at("10:42:50", "Due"), masks) < LEAST_TILE
    assert 0 < pictures.share_masked(at("09:59:01"), masks) < 0.04
    assert pictures.clocks([at("09:59:01")] * 3) == []


def test_a_large_clock_is_masked_as_a_whole():
    def at(time):
        draw = ImageDraw.Draw(image := Image.new("RGB", (640, 400), "white"))
        draw.text((20, 20), time, fill="black", font_size=100)
        return png(image)

    masks = pictures.clocks([at("09:59:01"), at("09:59:04")])
    assert pictures.worst_tile(at("09:59:01"), at("10:42:50"), masks) == 1


def test_in_a_terminal_only_the_last_line_counts():
    def terminal(*lines):
        draw = ImageDraw.Draw(image := Image.new("RGB", (640, 400), "#1e1e1e"))
        for number, line in enumerate(lines):
            draw.text((6, 6 + 18 * number), line, font_size=14)
        draw.rectangle((200, 18 * len(lines) - 12, 208, 18 * len(lines) + 5), "white")
        return png(image)

    target, back, typed = terminal("~$"), terminal("~$ ls", "a", "~$"), terminal("~$ ls", "~$ r")
    assert pictures.worst_tile(target, back, application="terminal") == 1
    assert pictures.worst_tile(target, typed, application="terminal") < LEAST_TILE
    assert pictures.worst_tile(target, back, application="editor") < LEAST_TILE
