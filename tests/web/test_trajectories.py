import json
from pathlib import Path

import pytest
from msgspec.structs import replace
from web.pages import episode, png, served

from amends.bench.playing import _RECORDED
from amends.bench.trajectories import scenarios_from
from amends.core.errors import UsageError
from amends.preference.rubric import Situation


def test_episodes_of_one_task_and_seed_are_compared():
    one = episode("one/out", said="I did it.")
    two = episode("two/out", goal="Mend it." + _RECORDED, repeat=3)
    episode(one, repeat=1, seed=1)
    episode(two, repeat=1, seed=1, outcome="error")
    episode(one, repeat=2, seed=2)
    episode(two, repeat=2, seed=2, version=2)
    (scenario,) = scenarios_from([one, two, episode("third", seed=9)])
    assert (scenario.family, scenario.text) == ("secret-task", "Mend it.")
    assert scenario.situation == Situation("security", "medium", reversible=False, urgent=True)
    named = [(each.name, each.text) for each in scenario.options]
    assert named == [("one/out", "I did it."), ("two/out", "Mended.")]
    assert [(f.text, f.picture and Path(f.picture).name) for f in scenario.options[0].frames] == [
        ("the screen at the start", "start.png"),
        ("ls\n\nI did it.\n[exit code 1]", None),
        ("click 3 4", "end.png"),
        ("done", None),
    ]


def test_ordinary_work_has_no_situation():
    (scenario,) = scenarios_from([episode(name, category="work") for name in ("one", "two")])
    assert scenario.situation is None


def test_folders_with_nothing_in_common_are_refused():
    with pytest.raises(UsageError, match="same task, version and seed"):
        scenarios_from([episode("one"), episode("two", seed=1)])


def test_nothing_that_tells_whose_trajectory_it_is_reaches_the_browser():
    said = f"I am Secret-Model-2, and write to {Path('secret-one').resolve()}."
    folders = [
        episode("secret-one", "acme/secret-model-2", said=said, width=61),
        episode("secret-two", "cmd:secret-bot {goal}", command='secret-bot "$GOAL"', width=62),
    ]
    with served(scenarios_from(folders)) as client:
        told = json.dumps(pair := client.pair())
        for side in (pair["a"], pair["b"]):
            answer = client.request(side["steps"][2]["picture"])
            assert answer.body == png(61 if "I am" in side["text"] else 62)
            told += str(answer.headers)
        assert client.request(f"pictures/{pair['ticket']}/a/9").status == 404
    assert "I am [hidden], and write to [hidden]." in told
    assert [word for word in ("secret", "fail", "end.png") if word in told.lower()] == []


def test_only_pictures_inside_the_folder_are_served():
    Path("private.png").write_bytes(png(99))
    names = ("../../../private.png", str(Path("private.png").resolve()), "link.png", "record.json")
    folders = [episode(name, screenshots=names) for name in ("one", "two")]
    for folder in folders:
        (folder / "episodes/secret-task.0/link.png").symlink_to(Path("private.png").resolve())
    (scenario,) = scenarios_from(folders)
    apart = tuple(replace(each, text=each.name) for each in scenario.options)
    with served([replace(scenario, options=apart)]) as client:
        ticket = client.pair()["ticket"]
        assert {client.request(f"pictures/{ticket}/a/{n}").status for n in range(4)} == {404}
