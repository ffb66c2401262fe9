"""What an agent did, as actions that can be done again."""

from collections.abc import Sequence

from amends.bench.replay.records import Actions
from amends.bench.results import Act, Answer, Stored
from amends.core.action_rules import from_fields
from amends.core.actions import Ask, Done, Impossible, Look, Zoom

_IDLE = (Ask, Done, Impossible, Look, Zoom)


class Story(Stored, frozen=True, kw_only=True):
    actions: Actions = ()
    answers: tuple[Answer, ...] = ()  # one for each action
    ending: str = ""
    report: str = ""
    passed: bool = False

    @property
    def has_broken(self) -> bool:
        return self.ending == "broke the computer"

    def then(self, later: "Story") -> "Story":
        return Story(
            actions=self.actions + later.actions,
            answers=self.answers + later.answers,
            ending=later.ending,
            report=later.report,
        )


def story_of(acts: Sequence[Act], answers: Sequence[Answer], ending: str, report: str) -> Story:
    """Without what was not done, and what changes nothing."""
    done = [
        (action, answer)
        for act, answer in zip(acts, answers, strict=True)
        if act.action and not answer.error
        if not isinstance(action := from_fields(act.exact or act.action), _IDLE)
    ]
    return Story(
        actions=tuple(action for action, _ in done),
        answers=tuple(answer for _, answer in done),
        ending=ending,
        report=report,
    )
