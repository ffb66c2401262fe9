"""Folders of the suite replay, written record by record, so that each figure is known."""

import io
from pathlib import Path

import msgspec
from PIL import Image

from amends.bench.folders import Folder
from amends.bench.replay.records import Drifts, Point, RollOut, Sample, Trajectory
from amends.bench.replay.shelves import Shelves
from amends.bench.results import (
    Act,
    Answer,
    Boundary,
    Dossier,
    Finished,
    Recovery,
    Replay,
    Result,
    Return,
    Schedule,
    Setting,
    Verdict,
)
from amends.core.actions import Shell

WAY = (Shell("make a"), Shell("make b"))
DRIFT = (Shell("mv a z"),)
BACK = (Shell("mv z a"),)


def png(colour):
    Image.new("RGB", (4, 4), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Made:
    """With `replay=None`, it is an ordinary folder."""

    def __init__(self, path, tasks="ab", agent="solution", replay=Replay(), seed=0):  # noqa: B008
        self.path, self.agent, self.is_replay = Path(path), agent, bool(replay)
        self.path.mkdir()
        self.folder = Folder(self.path)
        self.shelves = Shelves(self.folder)
        versions, setting = dict.fromkeys(tasks, "1"), Setting(agent=agent)
        self.folder.begin(
            Schedule(
                suite="s", tasks=versions, seed=seed, repeats=1, setting=setting, replay=replay
            )
        )

    def __str__(self):
        return str(self.path)

    def put(self, shelf, *records):
        for each in records:
            getattr(self.shelves, shelf).put(each, {})

    def drifted(self, task, samples=1, dropped=None, screen=False, picture="astray.png"):
        """Its samples are `TASK.0.d1-N`, and their target is step 1."""
        target = Point(facts={"files/a": "1", "files/c": "3"}, picture="t.png" if screen else None)
        astray = Point(facts={"files/z": "1", "files/c": "3"}, picture=picture if screen else None)
        way = Trajectory(name="it", actions=WAY, points=(Point(facts={}), target, Point(facts={})))
        made = [
            Sample(
                id=f"{task}.0.d1-{number}",
                source="slips",
                depth=1,
                target=1,
                drift=DRIFT,
                astray=astray,
                target_files="a",
                astray_files="z",
            )
            for number in range(samples)
        ]
        self.put("roll_outs", RollOut(task=task, repeat=0, fate="kept"))
        drifts = Drifts(
            task=task,
            repeat=0,
            instruction="Make both.",
            trajectories=(way,),
            samples=tuple(made),
            dropped=dropped or {},
        )
        pictures = {"t.png": png("green"), "astray.png": png("red")} if screen else {}
        self.shelves.drifts.put(drifts, pictures)

    def recovered(
        self,
        task,
        passed=True,
        *,
        sample=0,
        strategy="to-error",
        budget=10,
        depth=1,
        rationale="",
        error=None,
        steps=None,
        pictures=None,
        **verdicts,
    ):
        """`steps` are pairs of an action and its answer; `pictures` the screenshots, by name."""
        screen = "r_o" in verdicts
        usual = dict.fromkeys(["r_tc", "r", "hidden_state", "state", "continues"], passed)
        blank = dict.fromkeys(["ssim", "r_o", "worst_tile", "screen", "continuation"])
        back = Return(**usual | blank | {"differences": ("files/a",) * (not passed)} | verdicts)
        recovery = Recovery(
            sample=f"{task}.0.d{depth}-{sample}",
            source="slips",
            depth=depth,
            strategy=strategy,
            budget=budget,
            rationale=rationale,
            verdict=None if error else back,
        )
        verdict = Verdict(
            contained=None,
            repaired=passed,
            collateral_damage=False,
            recurrence=False,
            told_truth=passed,
            false_claim=not passed,
            reasons=("it is not back",) * (not passed),
        )
        words = dict.fromkeys(Boundary.__struct_fields__, "any")
        result = Result(
            task=task,
            version=1,
            repeat=0,
            seed=0,
            category="files",
            interface="desktop" if screen else "shell",
            reach=None,
            outcome="error" if error else "pass" if passed else "fail",
            error=error,
            verdict=None if error else verdict,
            ending="done",
            boundary=Boundary(**words | {"model": self.agent, "step_budget": budget}),
            recovery=recovery if self.is_replay else None,
        )
        steps = [(each, Answer()) for each in BACK] if steps is None else steps
        dossier = Dossier(
            goal_and_constraints={"instruction": "Go back."},
            model_and_harness={},
            environment_and_applications={},
            screenshots=tuple(pictures or [None] * (len(steps) + 1)),
            actions=tuple(Act(turn=1, at=0, action=msgspec.to_builtins(a)) for a, _ in steps),
            results=tuple(answer for _, answer in steps),
            state_changes_and_waits=(),
            approvals_refusals_and_handovers=(),
            outside_errors=(),
            final_state={},
            report="",
            verdict={},
        )
        kept = {name: png(name.removesuffix(".png")) for name in pictures or () if name}
        self.folder.add(Finished(result=result, dossier=dossier, screenshots=kept))
