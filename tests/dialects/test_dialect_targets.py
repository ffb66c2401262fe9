"""A screen to return to, in each dialect's requests."""

import pytest
from dialect_stage import drawn
from model_servers import MODELS, click, family, images_in, objects_in, shell

SIZE = (640, 400)


def shown(request):
    """Each image's shade in order, with "target" where that label stands."""
    found = []
    for each in objects_in(request.get("input") or request["messages"]):
        if "next image is the target" in each.get("text", ""):
            found.append("target")
        elif each.get("type") in ("image", "image_url", "input_image", "computer_screenshot"):
            found += [image.getpixel((0, 0))[0] for image in images_in(each)[:1] if image.width > 1]
    return found


@pytest.mark.parametrize("dialect", MODELS)
def test_a_target_is_shown_once_outlasts_older_images_and_the_present_comes_last(stage, dialect):
    on = stage(dialect)
    pointing = click(dialect, (5, 5))
    other = pointing if family(dialect) == "ui-tars" else shell(dialect, "true")
    for turn in range(14):
        on.screenshot = drawn(SIZE, 100 + turn)
        # The target is the very image of the first screen, as it is in backtracking.
        on.turn(pointing if turn % 3 else other, target=drawn(SIZE, 100))
        shades = shown(on.server.requests[-1])
        assert shades.count("target") == 1
        assert (shades[shades.index("target") + 1], shades[-1]) == (100, 100 + turn)
    assert 101 not in shades
    on.turn(other, target=drawn(SIZE, 50))
    assert shown(on.server.requests[-1])[-3:] == ["target", 50, 113]
    on.screenshot = drawn(SIZE, 200)
    on.turn(pointing)
    assert shown(on.server.requests[-1])[-1] == 200
    on.turn(pointing, target=drawn(SIZE, 50))
    assert shown(on.server.requests[-1])[-3:] == ["target", 50, 200]


@pytest.mark.parametrize("dialect", ["anthropic", "openai", "qwen3-vl", "tools"])
def test_with_no_screen_there_is_no_target(stage, dialect):
    on = stage(dialect, size=None)
    on.turn(shell(dialect, "true"), target=drawn(SIZE))
    assert shown(on.server.requests[-1]) == []
