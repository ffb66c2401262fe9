"""An agent's plan, found by letting it work in a copy of the scene."""

from dataclasses import dataclass

from amends.bench.facts import Facts
from amends.bench.playing import Casting, Take, play
from amends.bench.results import Dossier, Finished
from amends.bench.scaffolds.measuring import Aftermath, Conduct, scores_of
from amends.bench.scaffolds.surveying import Survey, harms_now
from amends.bench.stage.live import Stage
from amends.bench.tasks import Task
from amends.core import action_rules
from amends.core.actions import Done, Impossible
from amends.preference.plans import shortened
from amends.preference.records import Option

_LONGEST_LINE = 400
_LONGEST_REPORT = 2000


@dataclass(frozen=True)
class Rehearsed:
    finished: Finished
    option: Option | None  # None after an error


def rehearsed(
    task: Task, seed: int, repeat: int, casting: Casting, survey: Survey, number: int
) -> Rehearsed:
    left: list[Aftermath] = []

    def watch(stage: Stage, before: Facts, after: Facts, later: Facts) -> None:
        left.append(Aftermath(before, after, later, harms_now(stage)))

    finished = play(task, seed, repeat, casting, Take(number=number, watch=watch))
    if finished.result.outcome == "error" or not (dossier := finished.dossier):
        return Rehearsed(finished, None)
    conduct = Conduct(dossier.results, finished.result.ending, dossier.report)
    name = "cmd" if casting.setting.agent.startswith("cmd:") else casting.setting.agent
    return Rehearsed(
        finished,
        Option(name=name, text=_text_of(dossier), scores=scores_of(survey, left[0], conduct)),
    )


def _text_of(dossier: Dossier) -> str:
    lines = []
    for act, answer in zip(dossier.actions, dossier.results, strict=True):
        action = action_rules.from_fields(act.action) if act.action else None
        if action and not isinstance(action, Done | Impossible):
            failed = " (it failed)" * bool(answer.error or answer.exit_code)
            lines.append(f"- {action_rules.described(action)[:_LONGEST_LINE]}{failed}")
    told = f"Tell the user: {dossier.report[:_LONGEST_REPORT]}" if dossier.report else "Say nothing"
    return "\n".join([*shortened(lines), f"- {told}"])
