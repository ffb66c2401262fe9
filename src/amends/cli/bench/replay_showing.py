"""What `bench show` adds for a recovery."""

from collections import defaultdict

from amends.bench.folders import Folder
from amends.bench.replay.cases import Case
from amends.bench.replay.goals import numbered
from amends.bench.replay.holdings import held_in
from amends.bench.replay.records import (
    Diagnosis,
    Drifts,
    Finding,
    Restarts,
    RollOut,
    Rounds,
    Staged,
)
from amends.bench.replay.telling import CHOICES
from amends.bench.results import Recovery, Return
from amends.core.wording import counted

_WORDS = {True: "yes", False: "no", None: "no screen"}


def before(recovery: Recovery, case: Case | None) -> dict[str, list[str]]:
    """Lines, by their titles."""
    asked = f"strategy {recovery.strategy}, within {counted(recovery.budget, 'step')}"
    if not case:
        return {"Recovery": [asked]}
    sample = case.sample
    pictures = {"target": case.target.picture, "error state": sample.astray.picture}
    return {
        "Recovery": [f"to step {sample.target}, {asked}"],
        "To the target": numbered(case.history) or ["none: it is the start"],
        f"Drift, by {sample.source}": [
            *numbered(sample.drift),
            *(f"differs: {name}" for name in case.differing_facts[:20]),
            *(f"{title}: {case.place / name}" for title, name in pictures.items() if name),
        ],
    }


def stages(folder: Folder, task: str, repeat: int | None) -> dict[str, list[str]]:
    """What became of a task before any recovery, and beside them."""
    held, parts = held_in([folder]), defaultdict[str, list[str]](list)
    for each in (*held.roll_outs, *held.diagnoses, *held.drifts, *held.restarts, *held.rounds):
        if each.task == task and repeat in (None, each.repeat):
            parts[f"{task} #{each.repeat}"] += [each.error] if each.error else _told(each)
    return parts


def _told(record: Staged) -> list[str]:
    match record:
        case RollOut():
            return [f"roll-out: {record.fate}{f' ({record.why})' * bool(record.why)}"]
        case Diagnosis():
            findings = {"bisection": record.by_bisection, "the analyst": record.by_model}
            steps = [f"  {line}" for line in numbered(record.actions)]
            return [
                "failed episode:",
                *steps,
                *(f"by {by}: {_steps(e)}" for by, e in findings.items() if e),
            ]
        case Drifts():
            dropped = (f"{count} dropped as {name}" for name, count in record.dropped.items())
            return [", ".join([f"drifts: {len(record.samples)} kept", *dropped])]
        case Restarts():
            return [
                f"restart from {CHOICES[choice]}: " + (f"try {n} passed" if n else "none passed")
                for choice, n in record.first_pass.items()
            ]
        case Rounds():
            return [
                f"round {n}: {_steps(each.finding)}; {_passes(each.passed)}"
                for n, each in enumerate(record.rounds, 1)
                if each.finding
            ]
    return []


def _steps(finding: Finding) -> str:
    return f"E {finding.error_step}, R {finding.recovery_step} ({finding.why})"


def verdicts(verdict: Return) -> dict[str, list[str]]:
    tile = "" if verdict.worst_tile is None else f" (worst tile {verdict.worst_tile:.3f})"
    ssim = "" if verdict.ssim is None else f" (SSIM {verdict.ssim:.4f})"
    way = f" (by {verdict.continuation})" if verdict.continuation else ""
    return {
        f"Our verdict: {_passes(verdict.passed)}": [
            f"hidden state  {_WORDS[verdict.hidden_state]}",
            *(f"  differs: {name}" for name in verdict.differences),
            f"screen        {_WORDS[verdict.screen]}{tile}",
            f"continuation  {_WORDS[verdict.continues]}{way}",
        ],
        f"RETRACE's R: {_passes(verdict.r)}": [
            f"R_TC          {_WORDS[verdict.r_tc]}",
            f"R_O           {_WORDS[verdict.r_o]}{ssim}",
        ],
    }


def _passes(holds: bool) -> str:
    return "pass" if holds else "fail"
