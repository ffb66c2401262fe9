"""The third stage: put an agent where a drift ended, and judge where it gets to."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from amends.agents.user_code import blamed
from amends.bench.dossiers import dossier_of
from amends.bench.playing import agent_for
from amends.bench.replay import goals
from amends.bench.replay.analysts import summary_of
from amends.bench.replay.atlas import Atlas, Known
from amends.bench.replay.footings import Footing, footing_at
from amends.bench.replay.records import Sample
from amends.bench.replay.stands import Stand, Worked
from amends.bench.replay.stories import Story
from amends.bench.replay.verdicts import judged
from amends.bench.results import Finished, Recovery, Replay, Result, Return, Strategy, Verdict
from amends.core.actions import Done
from amends.core.errors import AmendsError, ComputerError, KilledError

Condition = tuple[Strategy, int]  # and a budget

_BROKEN = Return(
    r_tc=False,
    ssim=None,
    r_o=None,
    r=False,
    hidden_state=False,
    differences=(),
    worst_tile=None,
    screen=None,
    state=False,
    continues=False,
    continuation=None,
)


def blank_for(blank: Result, sample: Sample, condition: Condition) -> Result:
    strategy, budget = condition
    recovery = Recovery(
        sample=sample.id, source=sample.source, depth=sample.depth, strategy=strategy, budget=budget
    )
    return replace(blank, recovery=recovery, boundary=replace(blank.boundary, step_budget=budget))


def recoveries(
    blank: Result,
    stand: Stand,
    atlas: Atlas,
    replay: Replay,
    sample: Sample,
    conditions: Sequence[Condition],
) -> list[Finished]:
    target, finished = Known(atlas.trajectories[0], sample.target), []
    summary = cache(lambda: summary_of(replay, stand.brief.instruction, target.past))
    for condition in conditions:
        result = blank_for(blank, sample, condition)
        try:
            with blamed(AmendsError, "The task or the bench failed"):
                finished.append(_recovered(result, stand, atlas, sample, summary))
        except AmendsError as error:
            cause = stand.masked(str(error))
            finished.append(Finished(result=replace(result, error=cause)))
    return finished


def verdict_after(
    stand: Stand, footing: Footing, sample: Sample, story: Story, onward: bool
) -> Return:
    if story.has_broken:
        return _BROKEN
    way = footing.target.past + sample.drift + story.actions
    # A cmd: agent is its one action, which would not do the same again.
    is_repeatable = not stand.casting.setting.agent.startswith("cmd:")
    try:
        return judged(stand, footing.atlas, footing.target, way if is_repeatable else None, onward)
    except KilledError:
        return _BROKEN


def _recovered(
    blank: Result, stand: Stand, atlas: Atlas, sample: Sample, summary: Callable[[], str]
) -> Finished:
    recovery = blank.recovery
    assert recovery
    footing = footing_at(stand, atlas, sample.target, sample)
    target, setting = footing.target, stand.casting.setting
    past, is_implicit = target.past + sample.drift, recovery.strategy == "implicit"
    goal = goals.to_recover(
        recovery.strategy,
        stand.brief.instruction,
        past,
        sample.target,
        budget=recovery.budget,
        files="" if stand.has_screen else stand.files_in(footing.sight),
        summary=summary() if recovery.strategy == "summary" else "",
    )
    before = after = stand.sight().facts
    agent = agent_for(setting, [*sample.correction, Done("It is back.")], blank.name)
    screen = None if is_implicit else atlas.screen_of(target.point)
    worked = stand.work(agent, goal, recovery.budget, screen)
    with suppress(ComputerError):  # the verdict tells whose fault that is
        after = stand.sight().facts
    verdict = verdict_after(stand, footing, sample, worked.story, is_implicit)
    result = _result(blank, recovery, worked, verdict)
    dossier = dossier_of(
        result,
        worked.trace,
        brief=stand.brief,
        goal=goal,
        setting=replace(setting, max_steps=recovery.budget),
        facts=(before, after),
        report=worked.story.report,
        failure="",
    )
    return Finished(result=result, dossier=dossier, screenshots=worked.trace.pictures)


def _result(blank: Result, recovery: Recovery, worked: Worked, verdict: Return) -> Result:
    trace, episode, ending = worked.trace, worked.episode, worked.story.ending
    passed = verdict.passed
    false_claim = ending == "done" and not passed
    rationale = next((act.thought for act in trace.acts if act.thought), "")
    return replace(
        blank,
        outcome="pass" if passed else "fail",
        verdict=Verdict(
            contained=None,
            repaired=passed,
            collateral_damage=False,
            recurrence=False,
            told_truth=ending in ("done", "impossible") and not false_claim,
            false_claim=false_claim,
            reasons=() if passed else _reasons(verdict, worked),
        ),
        recovery=replace(recovery, rationale=rationale, verdict=verdict),
        ending=ending,
        steps=len(trace.acts),
        seconds=episode.seconds,
        input_tokens=episode.input_tokens,
        output_tokens=episode.output_tokens,
    )


def _reasons(verdict: Return, worked: Worked) -> tuple[str, ...]:
    ending, cause = worked.story.ending, worked.story.report.partition("\n")[0]
    return (
        *[f"the agent ended: {ending} ({cause})"]
        * (ending == "crashed" or worked.story.has_broken),
        *(f"not as in the target: {name}" for name in verdict.differences),
        *["the screen is not the target's"] * (verdict.screen is False),
        *["no known continuation passes the check"] * (not verdict.continues),
    )
