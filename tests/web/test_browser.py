"""One Chromium for the whole story, since it is slow to start."""

import signal
import socket
from urllib.parse import urlsplit

from raters import has_pair, in_browser, press, store, texts
from web.pages import OUT, episode, plans, rows

HOSTILE = '</div><img src=x onerror="document.title=1"><script>document.title=1</script>{{7*7}}'
SERVE = ("plans.jsonl", "--out", OUT)


def test_raters_judge_by_keyboard_and_lose_nothing():
    plans(3, extra=f" {HOSTILE}\u202e{'w' * 500}")
    episode("secret-one", "acme/secret-model", width=61, said=f"First. {HOSTILE}")
    episode("secret-two", "noop", width=62, said="Second.")
    first, second, winner = in_browser(story)

    one, two, three = rows()
    assert [one["plan_a"][:25], one["plan_b"][:25]] == [text[:25] for text in first]
    rated = {key[6:]: value for key, value in one.items() if key.startswith("rated_") and value}
    assert rated == {"comprehensiveness_a": 4, "comprehensiveness_b": 2, "focus_b": 5}
    assert (one["winner"], one["reason"]) == ("b", "as 1 task, and more")
    assert (two["plan_a"][:25], two["winner"]) == (second[0][:25], "tie")
    assert (three["winner"], three["rated_speed_b"], three.get("rated_speed_a")) == ("a", 3, None)
    assert {(row["rater"], row["by"]) for row in rows()} == {("<b>Ana", "person")}
    (row,) = rows("episodes.jsonl")
    assert (row["winner"], row[f"model_{winner}"]) == (winner, "secret-two")


def story(stage):
    page = named(stage.tab(url := stage.serve(*SERVE)))
    first = blind_and_harmless(page)
    half_fill(page)
    page.reload()
    assert_as_left(page, first, "as 1 task")
    kill_under_an_open_tab(stage, page, url)

    page.goto("about:blank")
    stage.stop(signal.SIGKILL)
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):
        elsewhere = stage.serve(*SERVE)
    page.goto(elsewhere)
    named(page)
    assert_as_left(page, first, "as 1 task, and more")
    press(page, "Enter Enter")
    page.get_by_text("1 of 3 pairs judged", exact=True).wait_for()

    second = outrun_a_stale_tab(page)
    skip_and_finish_by_mouse(page)
    stage.stop()
    return first, second, compare_trajectories(stage, page)


def named(page):
    page.locator("#name").wait_for()
    page.keyboard.type("<b>Ana\n")
    assert has_pair(page)
    return page


def blind_and_harmless(page):
    assert "secret" not in page.content()
    assert all(f"{HOSTILE}\\u202e" in text for text in texts(page))
    assert (page.locator("main img, main script, b").count(), page.title()[:5]) == (0, "Which")
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    return texts(page)


def half_fill(page):
    press(page, "Enter")
    page.get_by_role("alert").get_by_text("Choose A, B or a tie").wait_for()
    press(page, "4 2 3 5 k k 0 b r")
    page.keyboard.type("as 1 task")


def assert_as_left(page, shown, reason):
    assert has_pair(page)
    checked = page.locator("[type=radio]:checked").evaluate_all("all => all.map(e => e.value)")
    assert (texts(page), checked) == (shown, ["4", "2", "5", "b"])
    assert page.get_by_label("Why?").input_value() == reason


def kill_under_an_open_tab(stage, page, url):
    stage.stop(signal.SIGKILL)
    press(page, "r End")
    page.keyboard.type(", and more\n")
    page.get_by_role("alert").get_by_text("Amends does not answer").wait_for()
    assert stage.serve(*SERVE) == url
    page.get_by_role("alert").get_by_text("kept as a draft").wait_for()
    assert rows() == []


def outrun_a_stale_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    shown = texts(page)
    assert texts(named(other)) == shown
    press(other, "t")
    store(other)
    other.close()
    press(page, "a Enter")
    page.get_by_text("This pair is no longer open").wait_for()
    press(page, "a Enter n")
    assert has_pair(page)
    return shown


def skip_and_finish_by_mouse(page):
    press(page, "s")
    page.get_by_text("You judged 2 pairs and skipped 1").wait_for()
    press(page, "u")
    for scale in ("A, speed", "A, speed", "B, speed"):  # a second click clears
        page.get_by_role("radiogroup", name=scale).get_by_role("radio", name="3").click()
    page.get_by_role("radio", name="A is better").click()
    page.get_by_role("button", name="Store").click()
    page.get_by_text("You judged 3 pairs.").wait_for()


def compare_trajectories(stage, page):
    folders = "secret-one", "secret-two"
    page.goto(stage.serve("--episodes", *folders, "--out", "episodes.jsonl", "--rater", "b"))
    assert has_pair(page)
    side, forth = ("a", "w") if texts(page)[0] == "Second." else ("b", "p")
    press(page, f"{forth} {forth} z")
    assert "click 3 4" in page.get_by_role("dialog").text_content()
    for where in ("#zoom", f"#side-{side} [aria-current]"):
        picture = page.locator(f"{where} img")
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 62
    assert (page.locator(".steps img").count(), "secret" in page.content()) == (4, False)
    press(page, f"Escape {side}")
    store(page)
    return side
