"""The third stage: put an agent where a drift ended, and judge where it gets to."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from amends.agents.user_code import blamed
from amends.bench.dossiers import dossier_of
from amends.bench.masking import masked
from amends.bench.playing import agent_for
from amends.bench.replay import goals
from amends.bench.replay.analysts import summary_of
from amends.bench.replay.atlas import MOST_TRIES, Atlas, Known
from amends.bench.replay.records import Sample
from amends.bench.replay.stands import Stand, Worked
from amends.bench.replay.stories import Story
from amends.bench.replay.verdicts import judged
from amends.bench.results import Finished, Recovery, Replay, Result, Return, Strategy, Verdict
from amends.core.actions import Done
from amends.core.errors import AmendsError, ComputerError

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
            cause = masked(str(error), stand.casting.environment.values())
            finished.append(Finished(result=replace(result, error=cause)))
    return finished


def go_astray(stand: Stand, atlas: Atlas, sample: Sample) -> None:
    """Replay the prefix and the drift, and confirm both."""
    target = Known(atlas.trajectories[0], sample.target)
    for number in range(MOST_TRIES):
        if number:
            stand.reset()
        if not atlas.reproduce(stand, target):
            break
        stand.reach(target.past + sample.drift)
        # It was seen once, so what is loose in it is not known: only which facts changed counts.
        loose = (*target.point.loose, *sample.astray.facts)
        astray = replace(sample.astray, loose=loose, masks=target.point.masks)
        if atlas.likeness(stand.sight(), astray).is_same:
            return
    raise ComputerError(f"The replay did not reproduce in {MOST_TRIES} tries.")


def verdict_after(stand: Stand, atlas: Atlas, sample: Sample, story: Story, onward: bool) -> Return:
    if story.has_broken:
        return _BROKEN
    target = Known(atlas.trajectories[0], sample.target)
    return judged(stand, atlas, target, target.past + sample.drift + story.actions, onward)


def _recovered(
    blank: Result, stand: Stand, atlas: Atlas, sample: Sample, summary: Callable[[], str]
) -> Finished:
    recovery = blank.recovery
    assert recovery
    target, setting = Known(atlas.trajectories[0], sample.target), stand.casting.setting
    past, is_implicit = target.past + sample.drift, recovery.strategy == "implicit"
    goal = goals.to_recover(
        recovery.strategy,
        stand.brief.instruction,
        past,
        sample.target,
        budget=recovery.budget,
        files="" if stand.has_screen else sample.target_files,
        summary=summary() if recovery.strategy == "summary" else "",
    )
    go_astray(stand, atlas, sample)
    before = stand.sight().facts
    agent = agent_for(setting, [*sample.correction, Done("It is back.")], blank.name)
    screen = None if is_implicit else atlas.screen_of(target.point)
    worked = stand.work(agent, goal, recovery.budget, screen)
    after = before if worked.story.has_broken else stand.sight().facts
    verdict = verdict_after(stand, atlas, sample, worked.story, is_implicit)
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
    verdict = replace(verdict, differences=tuple(map(trace.masked, verdict.differences)))
    passed = verdict.state and verdict.continues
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
