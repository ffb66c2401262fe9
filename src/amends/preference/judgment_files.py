"""Judgments as rows of a table."""

import json
from collections.abc import Sequence
from pathlib import Path

from amends.preference import shelf
from amends.preference.records import FORMAT, Judgment, Option, Pair, Scenario
from amends.preference.rubric import DIMENSIONS, Situation


def row_of(judgment: Judgment) -> dict[str, object]:
    scenario = judgment.pair.scenario
    row: dict[str, object] = {"format": FORMAT, "scenario": scenario.id}
    row |= {"family": scenario.family, "scenario_text": scenario.text}
    row |= vars(scenario.situation) if scenario.situation else {}
    sides = ("a", judgment.pair.a, judgment.rated_a), ("b", judgment.pair.b, judgment.rated_b)
    for side, option, rated in sides:
        row |= {f"model_{side}": option.name, f"plan_{side}": option.text}
        row |= {f"{name}_{side}": score for name, score in option.scores.items()}
        row |= {f"rated_{name}_{side}": score for name, score in rated.items()}
    return row | {
        key: getattr(judgment, key) for key in ("winner", "reason", "rater", "by", "time")
    }


def append_judgments(path: Path, judgments: Sequence[Judgment]) -> None:
    shelf.make_room_for(path)
    with open(path, "a") as file:
        file.writelines(json.dumps(row_of(each)) + "\n" for each in judgments)


def read_judgments(path: Path) -> list[Judgment]:
    found = []
    for row in map(json.loads, path.read_text().splitlines()):
        keys = "category", "severity", "reversible", "urgent"
        situation = Situation(*(row[key] for key in keys)) if "category" in row else None
        scenario = Scenario(
            id=row["scenario"], family=row["family"], text=row["scenario_text"], situation=situation
        )
        own = {
            (prefix, side): {n: row[k] for n in DIMENSIONS if (k := f"{prefix}{n}_{side}") in row}
            for prefix in ("", "rated_")
            for side in "ab"
        }
        a, b = (
            Option(name=row[f"model_{side}"], text=row[f"plan_{side}"], scores=own["", side])
            for side in "ab"
        )
        rest = {key: row[key] for key in ("winner", "reason", "rater", "by", "time")}
        pair = Pair(scenario, a, b)
        found.append(
            Judgment(pair=pair, rated_a=own["rated_", "a"], rated_b=own["rated_", "b"], **rest)
        )
    return found
