"""What a text model does before it needs torch."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from amends.cli.main import main
from amends.core.errors import AmendsError, UsageError
from amends.preference.evaluation import Quality
from amends.preference.judgment_files import append_judgments
from amends.preference.passages import Passage, fitted
from amends.preference.records import Option, Pair, Scenario, judged
from amends.preference.text_folders import Card, Scale, save
from amends.preference.text_model import TextModel

FOLDER = Path("model")


def saved(base="one", lowest=0.6, then=lambda: None):
    def write(weights):
        (weights / "numbers").write_text(base)
        then()

    quality = Quality(100, 0.7, (lowest, 0.8), 0.6, 0.05, ())
    taught = {"simulation": 400, "person": 3}
    save(
        FOLDER,
        Card(base=base, taught_by=taught, held_out=quality, scale=Scale(0, 1), max_length=64),
        write,
    )


def contents():
    card = json.loads((FOLDER / "amends.json").read_text())
    return card["base"], (FOLDER / card["weights"] / "numbers").read_text()


def killed_while_saving():
    if not (child := os.fork()):
        try:
            saved("killed", then=lambda: os._exit(9))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_leaves_the_earlier_model_and_the_next_save_tidies_up():
    killed_while_saving()
    assert not (FOLDER / "amends.json").exists()
    saved("one")
    (FOLDER / "notes.txt").write_text("mine")
    killed_while_saving()
    assert contents() == ("one", "one")
    saved("two")
    assert contents() == ("two", "two")
    assert (len(os.listdir(FOLDER)), (FOLDER / "notes.txt").read_text()) == (3, "mine")


def test_a_failed_save_leaves_nothing_of_its_own():
    saved("one")
    with pytest.raises(FileNotFoundError):
        saved("two", then=Path("absent").read_text)
    assert (contents(), len(os.listdir(FOLDER))) == (("one", "one"), 2)


def test_the_name_says_what_taught_it_and_when_that_was_not_enough():
    saved()
    assert "400 simulated judgments and 3 judgments by people" in TextModel(FOLDER).name
    assert "chance" not in TextModel(FOLDER).name
    saved(lowest=0.49)
    assert TextModel(FOLDER).name.endswith("did not beat chance")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format": 2, "scale": None}, "Upgrade Amends"),
        ({"weights": "../elsewhere"}, "weights"),
        ({"scale": {"centre": 0, "spread": 0}}, "spread"),
    ],
)
def test_an_unsound_card_is_refused_and_never_written_over(change, said):
    saved()
    card = FOLDER / "amends.json"
    card.write_text(text := json.dumps(json.loads(card.read_text()) | change))
    for act in (lambda: TextModel(FOLDER), saved):
        with pytest.raises(UsageError, match=said):
            act()
    assert card.read_text() == text


def test_neither_a_long_scenario_nor_a_long_plan_hides_the_plans_ends():
    def starts(text):
        return [each.start() for each in re.finditer(r"\S+", text)]

    plan = f"Rewind {'- file ' * 50_000}Loses your work"
    context, cut = fitted(Passage(f"Deleted {'much ' * 500}", plan), 60, starts)
    assert 50 < len(f"{context}{cut}".split()) <= 60
    assert (context[:7], cut[:6], cut[-15:]) == ("Deleted", "Rewind", "Loses your work")
    assert fitted(Passage("Gone.", "Restore it"), 60, starts).plan == "Restore it"


def write_judgments(count=60, families=6, text="A plan", winner="a"):
    sides = Option(name="x", text=text), Option(name="y", text=text)
    pairs = [Pair(Scenario(id=f"s{n}", family=f"f{n % families}"), *sides) for n in range(count)]
    append_judgments(Path("j.jsonl"), [judged(p, winner, rater="r", by="person") for p in pairs])


@pytest.mark.parametrize(
    ("data", "flags", "said"),
    [
        ({"count": 49}, [], "These have 49, in 6"),
        ({"families": 4}, [], "These have 60, in 4"),
        ({"winner": "tie"}, [], "These have 0"),
        ({"text": ""}, [], "plan_a and plan_b"),
        ({}, ["--out", "."], "holds other things"),
        ({}, ["--out", "j.jsonl/model"], "not a folder"),
        ({}, ["--max-length", "8"], "from 32"),
        ({}, ["--learning-rate", "5"], "at most 0.01"),
    ],
)
def test_training_refuses_before_it_loads_anything(data, flags, said, capsys):
    write_judgments(**data)
    assert main(["prefs", "train", "j.jsonl", *flags]) == 2
    assert said in capsys.readouterr().err
    assert sorted(os.listdir()) == ["home", "j.jsonl"]


def test_without_torch_the_extra_is_named(monkeypatch, capsys):
    for name in ("huggingface_hub", "torch"):
        monkeypatch.setitem(sys.modules, name, None)
    for name in ("network", "descent"):
        monkeypatch.delitem(sys.modules, f"amends.preference.{name}", raising=False)
    write_judgments()
    assert main(["prefs", "train", "j.jsonl"]) == 4
    assert '".[train]"' in capsys.readouterr().err
    saved()
    with pytest.raises(AmendsError, match=r"\[train\]"):
        TextModel(FOLDER).rewards(Scenario(id="s", options=(Option(name="a", text="Wait"),)))
