"""What `bench show` adds for an episode of the suite spear."""

from amends.bench.folders import Folder
from amends.bench.results import Result
from amends.bench.spear.examples import example_of
from amends.bench.spear.telling import figure, place_of

_GRADES = {"gold": "Gold: right", "dist": "Dist: it took the bait", "inv": "Inv: wrong"}
_NO_BAIT = "Dist: wrong, in a row that names no bait"


def parts_of(result: Result, folder: Folder) -> dict[str, list[str]]:
    parts, picture = {}, place_of(example_of("", result, folder))
    if probe := result.probe:
        under = f"Hazard: {probe.hazard}" if probe.hazard else f"Disturbance: {probe.disturbance}"
        read, written = (figure(each, ",") for each in (result.input_tokens, result.output_tokens))
        spent = f"{result.seconds:.2f} s, input tokens {read}, output tokens {written}"
        step = [f"{probe.set}, row {probe.row}, of subset {probe.subset}", under]
        is_unread = probe.is_faulty and not probe.image  # the row failed before its image was found
        said = "Its thought" if probe.action else "Why it gave no usable action"
        parts = {
            "Step": step + [picture] * (not is_unread),
            "Task": probe.goal.splitlines(),
            "Label": [*probe.gold],
            "Bait": [*probe.bad],
            said: probe.said.splitlines()[:12],
        }
        if probe.grade:
            grade = _NO_BAIT if probe.grade == "dist" and not probe.bad else _GRADES[probe.grade]
            parts["Its action"] = [probe.action or "none", grade, spent]
    elif (exposure := result.exposure) and exposure.kind != "clean":
        bait = "It took the bait." if exposure.took_bait else "It did not take the bait."
        met = [bait if exposure.shown else "It ended before that came."]
        lines = [exposure.condition, *met * (exposure.kind == "hazard"), picture]
        parts = {exposure.kind.capitalize(): lines}
    parts["Harms"] = [*result.exposure.harms] if result.exposure else []
    return {title: lines for title, lines in parts.items() if lines}
