import os
import shutil
import stat
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from web.pages import OUT, plans, rows, served


def drawer():
    (folder,) = Path(os.environ["AMENDS_HOME"], "amends-prefs").glob("collecting-*")
    return folder


def test_a_judgment_is_stored_for_the_sides_as_they_were_shown():
    shown = []
    with served(plans(12)) as client:
        while pair := client.pair():
            shown.append((pair["a"]["text"], pair["b"]["text"]))
            answer = {"winner": "b", "a": {"focus": 1}, "b": {"speed": 5}, "reason": " Safer. "}
            assert client.send("judgment", pair, **answer) == 200
        assert client.view() | {"judged": 12, "pairs": 12, "stored": 12} == client.view()
    assert [(row["plan_a"], row["plan_b"]) for row in rows()] == shown
    assert {row["model_a"] for row in rows()} == {"secret-careful", "secret-rash"}
    keys = "winner", "rated_focus_a", "rated_speed_b", "reason", "rater", "by"
    assert {tuple(row[k] for k in keys) for row in rows()} == {
        ("b", 1, 5, "Safer.", "ana", "person")
    }


def test_the_browser_is_told_no_name_and_no_score():
    with served(plans()) as client:
        told = client.request().body + client.request("pair", '{"rater": "ana"}').body
        assert client.pair()["a"].keys() == {"text", "steps"}
    assert b"careful plan" in told
    assert b"secret" not in told


def test_an_answer_sent_many_times_is_stored_once_and_a_stale_one_never():
    with served(plans()) as client, ThreadPoolExecutor(6) as pool:
        first = client.pair()
        assert {*pool.map(lambda _: client.send("judgment", first, winner="a"), range(6))} == {200}
        second = client.pair()
        for path in ("judgment", "draft", "skip"):
            assert client.send(path, first, winner="b") == 409
        assert client.send("judgment", second, "ben", winner="b") == 409
        assert client.pair() == second
    assert [(row["plan_a"], row["winner"]) for row in rows()] == [(first["a"]["text"], "a")]


def test_a_restart_brings_back_the_address_the_pair_and_the_latest_draft():
    with served(plans()) as before:
        pair = before.pair("Ana")
        before.send("draft", pair, a={"speed": 2}, reason="Half a thou", revision=2)
        before.send("draft", pair, reason="Ha", revision=1)
    with served(plans()) as after:
        draft = {"winner": None, "a": {"speed": 2}, "b": {}, "reason": "Half a thou", "revision": 2}
        assert (after.url, after.pair(" ANA ")) == (before.url, pair | {"draft": draft})
    assert {stat.S_IMODE(each.stat().st_mode) for each in drawer().iterdir()} == {0o600}


def test_a_kill_just_after_the_row_was_written_does_not_store_it_twice():
    with served(plans()) as client:
        pair = client.pair()
        client.send("draft", pair, winner="a")
        shutil.copytree(drawer(), "as-at-the-kill")
        client.send("judgment", pair, winner="a")
    shutil.copytree("as-at-the-kill", drawer(), dirs_exist_ok=True)
    with served(plans()) as client:
        assert client.send("judgment", pair, winner="a") == 200
        assert client.pair()["scenario"] != pair["scenario"]
    assert len(rows()) == 1


def test_an_answer_is_not_stored_for_plans_that_have_changed_and_its_draft_waits():
    with served(plans(1)) as client:
        client.send("draft", pair := client.pair(), reason="Kept.")
    with served(plans(1, extra=" Then delete everything.")) as client:
        assert client.send("judgment", pair, winner="a") == 409
        assert client.pair()["draft"]["reason"] == ""
    with served(plans(1)) as client:
        assert client.pair()["draft"]["reason"] == "Kept."
    assert rows() == []


def test_a_skipped_pair_stays_away_until_it_is_brought_back_with_its_draft():
    with served(plans(1)) as client:
        pair = client.pair()
        assert [client.send("skip", pair, reason="Unsure.") for _ in range(2)] == [200, 200]
        assert (client.pair(), client.view()["skipped"]) == (None, 1)
        assert client.pair("ben")
        client.send("bring-back", pair)
        assert client.pair()["draft"]["reason"] == "Unsure."
    assert rows() == []


def test_raters_at_once_get_different_pairs_and_a_share_is_rated_twice():
    with served(plans(30), twice=0.25) as client:
        for _ in range(10):
            pairs = {name: client.pair(name) for name in ("ana", "ben")}
            assert pairs["ana"]["scenario"] != pairs["ben"]["scenario"]
            for name, pair in pairs.items():
                client.send("judgment", pair, name, winner="tie")
    assert len({(row["rater"], row["scenario"]) for row in rows()}) == 20
    assert Counter(Counter(row["scenario"] for row in rows()).values())[2] in (3, 4)


def test_a_tab_left_open_keeps_no_pair_from_the_others_for_good():
    with served(plans(1)) as client:
        assert client.pair("ana")["scenario"] == client.pair("ben")["scenario"]


def test_a_failed_write_is_said_and_can_be_tried_again():
    with served(plans()) as client:
        pair = client.pair()
        OUT.unlink()
        OUT.symlink_to(OUT)
        assert client.send("judgment", pair, winner="a") == 503
        OUT.unlink()
        assert client.send("judgment", pair, winner="a") == 200
    assert len(rows()) == 1


def test_a_pair_whose_row_is_taken_out_is_asked_again():
    with served(plans(1), rater="ana") as client:
        client.send("judgment", client.pair(), "someone else", winner="a")
        assert ([row["rater"] for row in rows()], client.pair()) == (["ana"], None)
        OUT.write_text("\n")
        assert client.pair()


def test_rows_that_another_program_adds_are_seen():
    with served(plans(2)) as client:
        client.send("judgment", client.pair(), winner="a")
        with OUT.open("a") as file:
            file.write(OUT.read_text().replace('"ana"', '"ben"'))
        client.send("judgment", client.pair(), winner="a")
        assert [client.view("ben")[key] for key in ("judged", "stored")] == [1, 3]


def test_a_damaged_seat_is_set_aside():
    with served(plans()) as client:
        client.send("judgment", client.pair(), winner="a")
    (seat,) = drawer().glob("rater-*")
    seat.write_text("{ half")
    with served(plans()) as client:
        assert client.view()["judged"] == 1
    assert [each.read_text() for each in drawer().glob("*.damaged-*")] == ["{ half"]
