"""Putting a turn's actions to the detector, within limits that let an agent have its way."""

from amends.agents.backtracking.detecting import Attempt, Detect
from amends.agents.backtracking.marks import Mark
from amends.computer.screens import difference
from amends.core import actions
from amends.core.actions import Action
from amends.core.agents import Situation
from amends.core.computers import Observation
from amends.workspace import reading
from amends.workspace.computers.recorded import RecordedComputer
from amends.workspace.computers.supervising import Supervisor

_IDLE = (actions.Look, actions.Zoom, actions.Wait, actions.Ask)


class Reviewer:
    def __init__(self, computer: RecordedComputer, detect: Detect, tries: int, limit: int) -> None:
        self._session = computer.ledger.session
        self._supervisor = Supervisor(computer)
        self._detect = detect
        self._tries, self._limit = tries, limit
        self._mistakes: list[Action] = []
        self._mistaken_turns: list[list[Action]] = []
        self._in_a_row = 0

    def mistake_in(self, situation: Situation, thought: str, mark: Mark) -> str:
        """Why the last turn was one. An agent that does a thing twice is taken to mean it."""
        attempts = self._attempts(situation, thought, mark)
        turn = [each.action for each in attempts]
        is_within_limits = self._in_a_row < self._tries and len(self._mistakes) < self._limit
        if is_within_limits and turn not in self._mistaken_turns:
            for attempt in attempts:
                if attempt.action not in self._mistakes and (why := self._detect(attempt)):
                    self._mistakes.append(attempt.action)
                    self._mistaken_turns.append(turn)
                    self._in_a_row += 1
                    return why if isinstance(why, str) else "The detector said so."
        if attempts:  # a look between two mistakes does not part them
            self._in_a_row = 0
        return ""

    def _attempts(self, situation: Situation, thought: str, mark: Mark) -> list[Attempt]:
        harms, attempts, before = self._supervisor.new_harms(), [], mark.seen
        is_alone = (
            sum(
                not isinstance(each.action, _IDLE) for each in situation.results if each.observation
            )
            == 1
        )
        for result in situation.results:
            if not (after := result.observation):
                continue
            if not isinstance(result.action, _IDLE):
                changes = reading.changes(self._session, after.step or 0).listed
                attempt = Attempt(
                    goal=situation.goal,
                    thought=thought,
                    action=result.action,
                    before=before,
                    after=after,
                    screen_changed=mark.screen_differs() if is_alone else _differ(before, after),
                    changed=tuple(each.public().path for each in changes),
                    harms=tuple(each for each in harms if each.step == after.step),
                )
                attempts.append(attempt)
            before = before if isinstance(result.action, actions.Zoom) else after
        return attempts


def _differ(before: Observation, after: Observation) -> bool:
    """Within a turn there are only the screenshots, which have the pointer."""
    one, other = before.screenshot, after.screenshot
    return bool(one and other and difference(one, other))
