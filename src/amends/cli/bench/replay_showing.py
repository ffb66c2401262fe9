"""What `bench show` adds for a recovery."""

from amends.bench.replay.cases import Case
from amends.bench.replay.goals import numbered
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


def verdicts(verdict: Return) -> dict[str, list[str]]:
    tile = "" if verdict.worst_tile is None else f" (worst tile {verdict.worst_tile:.3f})"
    ssim = "" if verdict.ssim is None else f" (SSIM {verdict.ssim:.4f})"
    way = f" (by {verdict.continuation})" if verdict.continuation else ""
    return {
        f"Our verdict: {_passes(verdict.state and verdict.continues)}": [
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
