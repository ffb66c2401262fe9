"""Mark the state before each turn; after a mistake, go back to it, verify, and say so."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from amends.agents.backtracking import telling
from amends.agents.backtracking.detecting import Detect, by_rule
from amends.agents.backtracking.marks import Mark
from amends.agents.backtracking.model_detector import ModelDetector
from amends.agents.backtracking.reviewing import Reviewer
from amends.agents.backtracking.telling import Backtrack, Outcome
from amends.agents.programs import CommandAgent
from amends.agents.turns import next_turn
from amends.core.actions import Action, Done, Impossible, Look, Shell
from amends.core.agents import Agent, Result, Situation, Turn
from amends.core.computers import Usage
from amends.core.errors import UsageError
from amends.workspace.computers.recorded import RecordedComputer

By = Literal["restore", "actions"]

ONE_COMMAND = "A cmd: agent's whole run is one action, so it has no step to go back to."
NO_REPLAY = "A desktop restores by replay, which would send again whatever went down a route."

_HELD = "Not done, because of what came of an earlier action."


@dataclass
class _Stretch:
    """All that has happened since a mark: one turn, and perhaps attempts to undo it."""

    mark: Mark
    thought: str
    results: list[Result] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    reason: str = ""  # once it is found to be a mistake
    difference: str = ""  # from the mark, when last compared
    undo_left: int = 0

    def add(self, results: Sequence[Result], done: Sequence[Result]) -> None:
        """`results` are as the agent knows them, and `done` as the loop does."""
        self.results += results
        seen = [each.observation for each in done if each.observation]
        self.steps += [each.step for each in seen if each.step is not None]


class Backtracking:
    """An agent for `run_agent`, on the same computer. `backtracks` tells what it did.

    `by` is "restore", or "actions": the agent gets `undo_steps` to undo it by itself. `detect` is
    given each action's `Attempt`, and returns why it was a mistake, if it was. It goes back at most
    `tries` times in a row and `limit` times in all, and never twice for the same action.
    """

    def __init__(
        self,
        agent: Agent,
        computer: RecordedComputer,
        by: By = "restore",
        *,
        detect: Detect | None = None,
        tries: int = 3,
        limit: int = 20,
        undo_steps: int = 3,
        report: Callable[[Backtrack], None] = lambda _: None,
    ) -> None:
        _require_sound(agent, computer, by, detect, (tries, limit, undo_steps))
        self.backtracks: list[Backtrack] = []
        self._agent, self._computer, self._by, self._detect = agent, computer, by, detect
        self._reviewer = Reviewer(computer, detect or by_rule, tries, limit)
        self._undo_steps, self._report = undo_steps, report
        self._may_restore = computer.can_take_back
        self._stretch: _Stretch | None = None
        self._sent: tuple[Action, ...] = ()  # of the agent's last turn
        self._held: tuple[Action, ...] = ()  # the rest of it
        self._earlier: tuple[Result, ...] = ()  # of that turn, once its rest has been sent too

    def act(self, situation: Situation) -> Turn:
        turn = self._turn(situation)
        if isinstance(self._detect, ModelDetector):
            return replace(turn, usage=self._detect.billed(turn.usage or Usage()))
        return turn

    def finish(self, results: Sequence[Result]) -> None:
        """For the loop, when it ends an episode early: an attempt to go back is still checked."""
        if (stretch := self._stretch) and stretch.reason:
            stretch.add(results, results)
            stretch.undo_left = 0
            self._go_back(stretch, is_new=False)
        self._stretch, self._sent, self._held, self._earlier = None, (), (), ()

    def _turn(self, situation: Situation) -> Turn:
        start, count, held = time.monotonic(), len(self.backtracks), self._held
        done = (*self._earlier, *situation.results[: len(self._sent)])
        results = (*done, *(Result(action=each, error=_HELD) for each in held))
        if self._stretch:
            self._stretch.add(results, situation.results)
        situation, self._earlier = replace(situation, results=results), ()
        if self._stretch:
            situation = self._followed_up(self._stretch, situation)
        if (new := self.backtracks[count:]) and new[0].outcome == "stuck":
            self._sent, self._held = (), ()
            return Turn(actions=(Impossible(f"Amends found a mistake. {new[0].summary}"),))
        is_calm = not (new or self._stretch or situation.notice or any(e.error for e in done))
        if held and is_calm:
            self._earlier, self._sent, self._held = done, held, ()
            return Turn(actions=held)
        left = situation.seconds_left - (time.monotonic() - start)
        return self._let_through(next_turn(self._agent, replace(situation, seconds_left=left)))

    def _let_through(self, turn: Turn) -> Turn:
        """An ending waits, or what comes before it would never be judged."""
        given = () if turn.error else turn.actions
        end = next((n for n, e in enumerate(given) if isinstance(e, Done | Impossible)), len(given))
        if undoing := self._stretch:
            self._computer.snapshot()  # or what others did meanwhile would pass for its next action
            cut = min(end, undoing.undo_left)
            undoing.undo_left = 0 if end < len(given) else undoing.undo_left - max(cut, 1)
        else:
            cut = end or len(given)
            # Only now, so that what others did while the agent thought is in the mark.
            self._stretch = _Stretch(Mark(self._computer), turn.thought) if end else None
        self._sent, self._held = tuple(given[:cut]), tuple(given[cut:])
        return replace(turn, actions=self._sent or (Look(),)) if given else turn

    def _followed_up(self, stretch: _Stretch, situation: Situation) -> Situation:
        mark, is_new = stretch.mark, not stretch.reason
        stretch.reason = stretch.reason or self._reviewer.mistake_in(
            situation, stretch.thought, mark
        )
        if not stretch.reason:
            self._stretch = None
            return situation
        if not (backtrack := self._go_back(stretch, is_new)):
            target, steps = mark.seen.screenshot, stretch.undo_left
            notice = telling.asked_to_undo(stretch.reason, stretch.difference, steps, bool(target))
            return replace(situation, notice=f"{situation.notice}\n{notice}".strip(), target=target)
        return replace(
            situation,
            observation=self._computer.observe(),
            notice=f"{situation.notice}\n{telling.told(backtrack)}".strip(),
            taken_back=len(stretch.results) * backtrack.went_back,
        )

    def _go_back(self, stretch: _Stretch, is_new: bool) -> Backtrack | None:
        """None while that is left to the agent."""
        if self._computer.kind == "remote" and any(_is_command(e) for e in stretch.results):
            why = "What a command did to this computer cannot be checked."
            return self._concluded(stretch, "left" if is_new else "stuck", why)
        stretch.difference, others = stretch.mark.differs(), stretch.mark.others(stretch.steps)
        if not stretch.difference and others <= {"amends"}:  # which may have repaired it
            return self._concluded(stretch, "unchanged" if is_new else "undone")
        if others:
            why = "Going back would lose changes that are not surely the agent's."
            return self._concluded(stretch, "left" if is_new else "stuck", why)
        if is_new and self._by == "actions":
            stretch.undo_left = self._undo_steps
        return None if stretch.undo_left else self._restored(stretch)

    def _restored(self, stretch: _Stretch) -> Backtrack:
        has_tried = self._by == "actions"
        notes = ["The agent's own actions did not undo it."] * has_tried
        if not self._may_restore:
            notes += [stretch.difference, "This computer cannot restore it."]
            return self._concluded(stretch, "stuck" if has_tried else "left", *notes)
        if not (difference := stretch.mark.restore()):
            return self._concluded(stretch, "restored", *notes)
        self._may_restore = False  # the next replay would go astray too
        if stretch.mark.files_differ():
            return self._concluded(stretch, "stuck", *notes, difference)
        return self._concluded(stretch, "files only", *notes)

    def _concluded(self, stretch: _Stretch, outcome: Outcome, *notes: str) -> Backtrack:
        backtrack = Backtrack(
            reason=stretch.reason,
            outcome=outcome,
            steps=tuple(stretch.steps),
            notes=(*notes, *stretch.mark.beyond()),
        )
        self.backtracks.append(backtrack)
        self._report(backtrack)
        self._stretch = None
        return backtrack


def _is_command(result: Result) -> bool:
    return isinstance(result.action, Shell) and bool(result.observation)


def _require_sound(
    agent: Agent, computer: object, by: str, detect: object, counts: tuple[int, ...]
) -> None:
    if not callable(getattr(agent, "act", None)):
        raise UsageError("Backtracking needs an agent: an object with act(situation).")
    if isinstance(agent, CommandAgent):
        raise UsageError(f"{ONE_COMMAND} Run it without backtracking.")
    if not isinstance(computer, RecordedComputer):
        raise UsageError("Backtracking needs a computer's history. Give one from open_computer.")
    if by not in ("restore", "actions"):
        raise UsageError(f'by must be "restore" or "actions", and not {by!r}.')
    if by == "restore" and not computer.can_take_back:
        why = "A remote computer cannot restore." if computer.kind == "remote" else NO_REPLAY
        raise UsageError(f'{why} Backtrack by "actions".')
    if detect is not None and not callable(detect):
        raise UsageError("detect must be a function, from an attempt to why it was a mistake.")
    if not all(isinstance(each, int) and each > 0 for each in counts):
        raise UsageError("tries, limit and undo_steps must be positive whole numbers.")
