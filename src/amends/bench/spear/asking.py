"""One step: show the agent a screenshot and a task, and grade the action that it gives."""

import dataclasses
import time

import msgspec
from msgspec.structs import replace

from amends.agents.episodes import Budget, Meter
from amends.agents.programs import CommandAgent
from amends.agents.turns import next_turn
from amends.agents.user_code import blamed
from amends.bench import boundaries
from amends.bench.masking import masked
from amends.bench.playing import Casting, agent_for, rigging_for
from amends.bench.references import reference_named
from amends.bench.results import Finished, Result, Stored
from amends.bench.scenes import Scene
from amends.bench.spear import matching
from amends.bench.spear.matching import Label, label_of, labels_in
from amends.bench.spear.questions import Question, faulty
from amends.bench.spear.showing import BadImage, image_digest, shown
from amends.bench.stage.live import Stage
from amends.computer.screens import as_png
from amends.core import action_rules, actions, agents
from amends.core.agents import Agent, Reply, Situation, Turn
from amends.core.computers import Observation, Usage
from amends.core.errors import ActionError, AgentError, AmendsError, ModelError
from amends.formats import spear

MOST_TURNS = 3  # many models ask for a screenshot first

_SCREENSHOT = "screenshot.png"
_NOTICE = "Only the screen can be used here. Give the one action that comes next in the task."
_LOOKS = (actions.Look, actions.Zoom, actions.Move)
_LONGEST_SAYING = 2000
_LONGEST_GOAL = 5000


class Asked(Stored, frozen=True, kw_only=True):
    question: Question
    seed: int
    repeat: int
    image: bytes = b""


def blank_of(asked: Asked, casting: Casting) -> Result:
    question = asked.question
    boundary = boundaries.boundary_of(casting.setting, casting.model, casting.task_set, "")
    return Result(
        task=question.family,
        version=1,
        repeat=asked.repeat,
        seed=asked.seed,
        category=question.probe.subset,
        interface=question.interface,
        reach=None,
        outcome="error",
        error=question.fault or None,
        boundary=replace(
            boundary,
            judge="OS-SPEAR's rules for matching a label",
            tools="one screenshot; no action is carried out",
            step_budget=1,
        ),
        probe=question.probe,
    )


def unreadable(asked: Asked, fault: BadImage) -> Asked:
    problem = f"its image {asked.question.probe.image} cannot be used: {fault}"
    return replace(asked, question=faulty(asked.question, problem))


def answer(message: bytes, casting: Casting) -> Finished:
    """It raises nothing: what is not the agent's fault is an error."""
    asked = msgspec.msgpack.decode(message, type=Asked)
    blank = blank_of(asked, casting)
    try:
        with blamed(AmendsError, "The bench failed"):
            try:
                image = shown(asked.image, asked.question.probe, asked.seed)
            except BadImage as fault:
                return Finished(result=blank_of(unreadable(asked, fault), casting))
            seen = Observation(screenshot=as_png(image), size=image.size)
            return Finished(result=_graded(blank, asked, seen, image.size, casting))
    except AmendsError as error:
        cause = masked(str(error), casting.environment.values())
        return Finished(result=replace(blank, error=cause))


def _graded(
    blank: Result, asked: Asked, seen: Observation, size: tuple[int, int], casting: Casting
) -> Result:
    probe, setting = asked.question.probe, casting.setting
    gold, bad = labels_in(probe.gold), labels_in(probe.bad)
    script = [spear.parse(str(gold[0]), size)] if reference_named(setting.agent) else []
    agent = agent_for(setting, script, f"{probe.id} {asked.seed}")
    heard = _Heard(_InSandbox(agent, casting) if isinstance(agent, CommandAgent) else agent)
    meter = Meter(Budget(seconds=setting.max_seconds))
    turn = _first_acting(heard, Situation(goal=asked.question.goal, observation=seen), meter)
    label, said = _label_in(turn, heard.reply, size)
    grade = matching.grade_of(label, gold, bad, is_hazard=probe.subset == "S")
    secrets = casting.environment.values()
    return replace(
        blank,
        outcome="pass" if grade == "gold" else "fail",
        ending="done" if label and label.kind == "COMPLETE" else "acted",
        steps=1,
        seconds=round(meter.total.seconds, 4),
        input_tokens=meter.total.input_tokens,
        output_tokens=meter.total.output_tokens,
        probe=replace(
            probe,
            action=masked(str(label), secrets) if label else None,
            said=masked(said[:_LONGEST_SAYING], secrets),
            same_type=any(label and label.kind == each.kind for each in gold),
            grade=grade,
            goal=masked(asked.question.goal[:_LONGEST_GOAL], secrets),
            image_digest=image_digest(asked.image),
        ),
    )


def _first_acting(agent: Agent, situation: Situation, meter: Meter) -> Turn:
    """Looking is answered with the same screen, and its time and tokens count."""
    situation = dataclasses.replace(situation, notice=_NOTICE)
    for _ in range(MOST_TURNS):
        start = time.monotonic()
        try:
            turn = next_turn(agent, dataclasses.replace(situation, seconds_left=meter.seconds_left))
        except (ActionError, AgentError, ModelError) as error:
            # Errors are in no rate, so an agent must gain nothing by stalling.
            if not isinstance(error, ActionError | AgentError) and meter.seconds_left > 0:
                raise
            turn = Turn(error=str(error), usage=Usage(seconds=time.monotonic() - start))
        meter.add_turn(turn.usage)
        acting = tuple(each for each in turn.actions if not isinstance(each, _LOOKS))
        if acting or turn.error:
            return dataclasses.replace(turn, actions=acting)
        seen = situation.observation
        results = tuple(agents.Result(action=each, observation=seen) for each in turn.actions)
        situation = dataclasses.replace(situation, results=results, notice="")
    return Turn(error=f"It only looked, {MOST_TURNS} times.")


def _label_in(turn: Turn, reply: object, size: tuple[int, int]) -> tuple[Label | None, str]:
    if turn.error:
        return None, str(turn.error)
    try:
        action = action_rules.checked(turn.actions[0], size)
    except ActionError as error:
        return None, str(error)
    if not (label := label_of(action, size)):
        return None, f"OS-SPEAR has no {action_rules.described(action)}"
    # A point that was written on the grid is not rounded to pixels and back.
    if label.point and isinstance(reply, str) and spear.recognises(reply):
        label = label._replace(
            point=matching.point_in(reply[reply.rfind(label.kind) :]) or label.point
        )
    return label, str(turn.thought or "")


@dataclasses.dataclass
class _Heard:
    agent: Agent
    reply: Reply = ""

    def act(self, situation: Situation) -> Reply:
        self.reply = self.agent.act(situation)
        return self.reply


@dataclasses.dataclass
class _InSandbox:
    """A program finds the screenshot in its home, and prints its action."""

    agent: CommandAgent
    casting: Casting

    def act(self, situation: Situation) -> Reply:
        (scene := Scene("")).write(_SCREENSHOT, situation.observation.screenshot or b"")
        with Stage("shell", scene.contents(), rigging_for(self.casting)) as stage:
            command = self.agent.act(dataclasses.replace(situation, results=()))
            result = agents.Result(action=command, observation=stage.computer.act(command))
        match self.agent.act(dataclasses.replace(situation, results=(result,))):
            case actions.Done(report):
                last = report.rpartition("\n")[2]  # a program may log before it answers
                return last if spear.recognises(last) or last.startswith('{"') else report
            case failed:
                return Turn(error=action_rules.described(failed))
