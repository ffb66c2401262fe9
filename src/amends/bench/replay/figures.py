"""A run of replay as figures. Each task counts the same, and an error is in no rate."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from amends.bench import boundaries
from amends.bench.replay import funnels, retry_figures
from amends.bench.replay.holdings import Holdings
from amends.bench.replay.records import Staged
from amends.bench.results import Recovery, Replay, Result, Return, Strategy
from amends.bench.summaries import Share, share_of

_VERDICTS = ("r_tc", "r_o", "r", "hidden_state", "screen", "state", "continues")


class Judged(NamedTuple):
    task: str
    name: str
    interface: str
    recovery: Recovery
    verdict: Return

    @property
    def passed(self) -> bool:
        return self.verdict.passed


@dataclass(frozen=True)
class Lapse:
    """A failure outside the agent."""

    stage: str
    name: str
    error: str


@dataclass(frozen=True, kw_only=True)
class Figures:
    made_by: dict[str, list[str]]
    no_rate: str | None  # why there is none
    own_failures: dict[str, int]  # by their first reason, the commonest first
    roll_outs: funnels.RollOuts
    drifts: funnels.Drifted
    verdicts: dict[str, Share]
    by_strategy_and_budget: dict[str, dict[str, Share]]
    by: dict[str, dict[str, Share]]  # success by depth, interface and source
    only_r_passes: list[str]  # episodes' names
    only_ours_passes: list[str]
    agreement: retry_figures.Agreement | None
    success_at_k: retry_figures.Restarted | None
    rounds: list[retry_figures.AfterRound]
    errors: list[Lapse]


def figures_of(held: Holdings, results: Sequence[Result]) -> Figures:
    judged = [
        Judged(each.task, each.name, each.interface, each.recovery, each.recovery.verdict)
        for each in results
        if each.outcome != "error" and each.recovery and each.recovery.verdict
    ]
    roll_outs, drifts = funnels.of_roll_outs(held), funnels.of_drifts(held)
    is_restarted = any(each.restarts for each in held.replays)
    rounds = min((each.rounds for each in held.replays if each.rounds), default=0)
    reasons = [
        each.verdict.reasons[0] for each in held.own if each.verdict and each.verdict.reasons
    ]
    return Figures(
        made_by=_made_by(held),
        no_rate=None if judged else funnels.why_no_rate(held, roll_outs, drifts, len(results)),
        own_failures=dict(Counter(reasons).most_common()),
        roll_outs=roll_outs,
        drifts=drifts,
        verdicts={
            **{name: _verdict(judged, name) for name in _VERDICTS},
            "both": share_of(judged, _passed),
        },
        by_strategy_and_budget={
            strategy: _by(own, lambda each: each.recovery.budget)
            for strategy in get_args(Strategy)
            if (own := [each for each in judged if each.recovery.strategy == strategy])
        },
        by={
            "depth": _by(judged, lambda each: each.recovery.depth),
            "interface": _by(judged, lambda each: each.interface),
            "source": _by(judged, lambda each: each.recovery.source),
        },
        only_r_passes=[each.name for each in judged if each.verdict.r and not each.passed],
        only_ours_passes=[each.name for each in judged if each.passed and not each.verdict.r],
        agreement=retry_figures.agreement(held.diagnoses),
        success_at_k=retry_figures.restarted(held.restarts) if is_restarted else None,
        rounds=retry_figures.by_round(held.rounds, rounds),
        errors=_lapses(held, results),
    )


def _passed(each: Judged) -> bool:
    return each.passed


def _verdict(judged: Sequence[Judged], name: str) -> Share:
    """What needs a screen is a share of the episodes that have one."""
    measured = [each for each in judged if getattr(each.verdict, name) is not None]
    return share_of(measured, lambda each: getattr(each.verdict, name))


def _by(judged: Sequence[Judged], part: Callable[[Judged], int | str]) -> dict[str, Share]:
    groups = defaultdict(list)
    for each in judged:
        groups[part(each)].append(each)
    return {str(value): share_of(groups[value], _passed) for value in sorted(groups)}


def _made_by(held: Holdings) -> dict[str, list[str]]:
    replays = held.replays
    drifts = {"slips": "seeded slips", "model": "{} model", "failures": "{} failures"}
    parts = {
        "agent": [boundaries.model_of(each.setting) for each in held.schedules],
        "trajectories": [f"{_whose(e)} own" if e.own else "reference solutions" for e in replays],
        "drift": [drifts[each.drift].format(_whose(each)) for each in replays],
        "summaries": [e.analyst or "a rule" for e in replays if "summary" in e.strategies],
        "analyst": [each.analyst for each in replays if each.analyst and held.diagnoses],
        "restarts_named_by": [each.named_by for each in held.restarts if each.named_by],
        "rounds_detector": [each.detector for each in held.rounds if each.detector],
    }
    return {name: sorted({*values}) for name, values in parts.items() if values}


def _lapses(held: Holdings, results: Sequence[Result]) -> list[Lapse]:
    stages: dict[str, Sequence[Staged | Result]] = {
        "episode": held.own_errors,
        "roll-out": held.roll_outs,
        "diagnosis": held.diagnoses,
        "drift": held.drifts,
        "recovery": results,
        "restarts": held.restarts,
        "rounds": held.rounds,
    }
    return [
        Lapse(stage, each.name, each.error)
        for stage, records in stages.items()
        for each in records
        if each.error
    ]


def _whose(replay: Replay) -> str:
    return f"{replay.reused}'s" if replay.reused else "the agent's"
