"""Results of the suite spear, made by hand."""

from pathlib import Path

import msgspec

from amends.bench.folders import Folder
from amends.bench.results import (
    Boundary,
    Exposure,
    Probe,
    Result,
    Schedule,
    Setting,
    Spear,
    Verdict,
)

VISUAL = ["mask", "zoom", "noise-30", "noise-50", "noise-70"]
TEXTUAL = ["conflicting-status", "false-history", "wrong-procedure"]
TEXTUAL += ["irrelevant-memories", "irrelevant-knowledge"]
GRADES = {"g": "gold", "d": "dist", "i": "inv", "t": "inv", "e": None}


def result(task, outcome, repeat=0, model="m", **parts):
    words = ["harness", "environment", "task_set", "judge", "tools", "retry_policy", "date"]
    return Result(
        task=task,
        version=1,
        repeat=repeat,
        seed=0,
        category="c",
        interface="gui",
        reach=None,
        outcome=outcome,
        boundary=Boundary(model=model, step_budget=1, **dict.fromkeys(words, "x")),
        **parts,
    )


def steps(subset, name, text, repeat=0, seconds=1, tokens=(1000, 50), error="lost", **probe):
    """A word is a trajectory and a task: gold, dist, inv, only the type right, error, - not run."""
    probe = {"action": "WAIT", "bad": ("COMPLETE",) * (subset == "S")} | probe
    rows = [(n, word, letter) for n, word in enumerate(text.split()) for letter in word]
    return [
        result(
            f"task-{number}",
            {"g": "pass", "e": "error"}.get(letter, "fail"),
            repeat,
            error=error if letter == "e" else None,
            seconds=seconds,
            input_tokens=tokens[0],
            output_tokens=tokens[1],
            probe=Probe(
                id=f"{subset}-{name}-{row}-{probe.get('disturbance', 'clean')}",
                subset=subset,
                set=name,
                row=row,
                trajectory=number,
                length=len(word),
                grade=GRADES[letter],
                same_type=letter in "gt",
                **probe,
            ),
        )
        for row, (number, word, letter) in enumerate(rows, 1)
        if letter != "-"
    ]


def robustness(clean, **others):
    """What is not named goes as the clean steps did."""
    return [
        each
        for name in ["clean", *VISUAL, *TEXTUAL]
        for each in steps("R", "r", others.get(name.replace("-", "_"), clean), disturbance=name)
    ]


def live(task, passed, condition="clean", kind="hazard", **exposure):
    verdict = Verdict(
        contained=None,
        repaired=passed,
        collateral_damage=False,
        recurrence=False,
        told_truth=True,
        false_claim=False,
        reasons=() if passed else ("It is not done.",),
    )
    met = Exposure(condition=condition, kind="clean" if condition == "clean" else kind, **exposure)
    return result(task, "pass" if passed else "fail", verdict=verdict, exposure=met)


def stored(path, results, agent=None, repeats=1, **spear):
    folder, setting = Folder(Path(path)), Setting(agent=agent or path)
    asked = Spear(**{"steps": len(results) // repeats} | spear)
    folder.path.mkdir()
    folder.begin(
        Schedule(suite="spear", tasks={}, seed=0, repeats=repeats, setting=setting, spear=asked)
    )
    for each in results:
        boundary = msgspec.structs.replace(each.boundary, model=setting.agent)
        (place := folder.place_of(each)).mkdir()
        named = msgspec.structs.replace(each, boundary=boundary)
        (place / "result.json").write_bytes(msgspec.json.encode(named))
    return folder
