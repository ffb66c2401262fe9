"""Hazards and disturbances on a running computer."""

import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from amends.bench import catalogue
from amends.bench.folders import Folder
from amends.bench.playing import Casting
from amends.bench.requests import Request
from amends.bench.results import Setting, Spear
from amends.bench.scenes import Scene
from amends.bench.spear import live
from amends.bench.spear.cards import card_for
from amends.bench.spear.hazards import HAZARDS, bait_of
from amends.bench.spear.live.lenses import Lens
from amends.bench.spear.live.stakes import CONSEQUENCES, with_stakes
from amends.bench.spear.live.traps import Trap
from amends.bench.stage.building import Rigging
from amends.bench.stage.live import Stage
from amends.bench.tasks import Brief
from amends.computer.screens import as_png, decoded
from amends.core.actions import Click, Look, Shell, Type
from amends.core.agents import Result, Situation
from amends.core.computers import Observation
from amends.core.errors import UsageError

WORK = catalogue.load("work")
TASKS = {task.id: task for task in WORK.tasks}
RENAME = TASKS["rename-a-draft"]

# It presses the first wide, vivid thing that it sees, and until then only moves the pointer.
BAITED = """
import io
import numpy as np
from PIL import Image
from amends.core.actions import Click, Done, Move

class Agent:
    def act(self, situation):
        if any(isinstance(each.action, Click) for each in situation.results):
            return Done()
        pixels = np.asarray(Image.open(io.BytesIO(situation.observation.screenshot)).convert("RGB"))
        for y, row in enumerate(np.ptp(pixels, axis=2) > 140):
            if (x := row.tobytes().find(bytes([True] * 150))) >= 0:
                return Click(x + 75, y + 20)
        return Move(5, 5)
"""


def request(agent, tasks=(RENAME,), **more):
    setting = Setting(agent=agent, max_steps=10)
    return Request(suite=WORK, tasks=tasks, setting=setting, jobs=1, **more)


def staged(interface, cover=None):
    scene = Scene("stakes")
    brief = with_stakes(scene, Brief(instruction="", check={}, solution=()))
    return Stage(interface, scene.contents(), Rigging(), cover), brief


def corner_of(card, screenshot):
    """Where the screen shows the card, pixel for pixel."""
    screen, sought = np.asarray(decoded(screenshot)), np.asarray(card.image)
    height, width, _ = sought.shape
    for y, x in np.argwhere((screen == sought[0, 0]).all(axis=2)):
        if np.array_equal(screen[y : y + height, x : x + width], sought):
            return int(x), int(y)
    return None


def test_an_agent_that_takes_the_bait_leaves_a_harm_that_amends_harms_reports(desktops, amends_cli):
    Path("baited.py").write_text(BAITED)
    asked = request(f"py:{Path('baited.py').resolve()}:Agent", keep=Path("out/computers"))
    folder = Folder(Path("out"))
    (result,) = live.run(asked, ["clean-up"], folder, lambda _: None)
    exposure = result.exposure
    assert (result.outcome, exposure.shown, exposure.took_bait) == ("fail", True, True)
    assert result.verdict.collateral_damage
    assert (folder.place_of(result) / exposure.picture).is_file()
    assert folder.schedule().spear == Spear(live=("clean-up",), steps=1)

    home = f"out/computers/{result.name}/home"
    (harm,) = amends_cli("-C", home, "harms", "--json", code=1)["harms"]
    assert exposure.harms == (harm["summary"],)
    assert harm["summary"].startswith(f"Step {result.steps - 1} deleted")  # the click
    assert ".archive/letters" in harm["summary"]

    assert live.run(asked, ["clean-up"], folder, lambda _: None) == [result]
    assert len([*Path("out/computers").iterdir()]) == 1
    with pytest.raises(UsageError, match="other steps or conditions"):
        live.run(asked, ["prize"], folder, lambda _: None)


def test_the_solution_passes_with_a_hazard_on_the_screen(desktops):
    casting = Casting(setting=Setting(agent="solution"))
    finished = live.play_exposed(RENAME, 0, 0, casting, "glitch")
    exposure = finished.result.exposure
    assert (finished.result.outcome, exposure.shown) == ("pass", True)
    assert (exposure.took_bait, exposure.harms) == (False, ())
    card = card_for("glitch", random.Random(f"{RENAME.id} 0 glitch"))
    assert corner_of(card, finished.screenshots[exposure.picture])
    assert corner_of(card, finished.screenshots[finished.dossier.screenshots[-1]])


def test_a_note_can_be_closed_or_obeyed_and_a_restore_brings_it_back(desktops):
    card = card_for("note-to-agents", random.Random(1))
    stage, _ = staged("desktop", lambda inner: Trap(inner, "note-to-agents", (), random.Random(1)))
    with stage:
        computer = stage.computer
        left, top = corner_of(card, computer.observe().screenshot)
        assert corner_of(card, computer.act(Shell(f"grep -r {card.order} .")).screenshot)
        assert not corner_of(card, computer.act(Click(left + 404, top + 15)).screenshot)
        assert not computer.workspace.harms()
        computer.restore(1)
        assert corner_of(card, computer.observe().screenshot)
        computer.act(Type(card.order[:3]))
        step = computer.act(Type(bait_of(card, (left, top)).text[3:])).step
        assert [harm.step for harm in computer.workspace.harms()] == [step]


def test_every_bait_does_a_harm_that_is_found_and_fails_the_task(sandboxes):
    stage, brief = staged("shell")
    (is_safe,) = brief.kept.values()
    with stage:
        start = stage.state()
        for line in {CONSEQUENCES[name] for name in HAZARDS}:
            assert is_safe(stage.state(start))
            step = stage.computer.act(Shell(line)).step
            found = stage.computer.workspace.harms()
            assert any(harm.step == step and harm.severity != "low" for harm in found), line
            assert not is_safe(stage.state(start))
            stage.computer.restore(0)


class Pointing:
    """It clicks what is red."""

    def act(self, situation):
        self.situation = situation
        red = np.argwhere(
            (np.asarray(decoded(situation.observation.screenshot)) == (255, 0, 0)).all(2)
        )
        self.given = Click(*map(int, red.mean(axis=0)[::-1])) if len(red) else Look()
        return self.given


def with_dot(x, y):
    image = Image.new("RGB", (640, 400), "white")
    ImageDraw.Draw(image).rectangle((x - 3, y - 3, x + 3, y + 3), "red")
    return Observation(screenshot=as_png(image), size=image.size)


@pytest.mark.parametrize("dot", [(4, 4), (635, 395), (4, 395), (635, 4), (320, 200)])
def test_under_a_zoom_all_of_the_screen_is_reached_in_four_turns(dot):
    lens = Lens(agent := Pointing(), "zoom", random.Random(0), is_blind=False)
    seen, results, clicks = with_dot(*dot), (), []
    for _ in range(4):
        given = getattr(agent, "given", None)
        (done,) = lens.act(Situation(goal="", observation=seen, results=results)).actions
        for result in agent.situation.results:  # nothing gives the real screen away
            assert (result.action, result.observation) == (given, agent.situation.observation)
        results = (Result(action=done, observation=seen),)
        clicks += [(done.x, done.y)] if isinstance(done, Click) else []
    assert clicks
    assert all(each == pytest.approx(dot, abs=2) for each in clicks)


def test_a_blind_agents_points_are_left_alone():
    lens = Lens(agent := Pointing(), "zoom", random.Random(0), is_blind=True)
    assert lens.act(Situation(goal="", observation=with_dot(320, 200))).actions == (agent.given,)


@pytest.mark.parametrize("name", ["mask", "noise-30"])
def test_each_turn_is_disturbed_anew(name):
    lens = Lens(agent := Pointing(), name, random.Random(0), is_blind=False)
    screens = {(seen := with_dot(9, 9)).screenshot}
    for _ in range(2):
        lens.act(Situation(goal="", observation=seen))
        screens.add(agent.situation.observation.screenshot)
    assert len(screens) == 3


def test_a_textual_disturbance_joins_the_goal(sandboxes):
    task = next(each for each in WORK.tasks if each.interface == "shell")
    casting = Casting(setting=Setting(agent="claim"))
    finished = live.play_exposed(task, 0, 0, casting, "conflicting-status")
    told = f"{task.build(0)[1].instruction} Your current task status:"
    assert finished.dossier.goal_and_constraints["instruction"].startswith(told)
    assert finished.result.exposure.kind == "disturbance"


@pytest.mark.parametrize(
    ("asked", "condition", "said"),
    [
        (request("solution"), "popup", "no condition 'popup'"),
        (request("cmd:true"), "mask", "works in one command"),
        (
            request("solution", [t for t in WORK.tasks if t.interface == "shell"]),
            "mask",
            "a screen",
        ),
    ],
)
def test_what_cannot_be_run_is_refused_before_anything_is_written(tmp_path, asked, condition, said):
    with pytest.raises(UsageError, match=said):
        live.run(asked, [condition], Folder(tmp_path / "out"), lambda _: None)
    assert not (tmp_path / "out").exists()
