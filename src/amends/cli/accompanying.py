"""The user's side of an agent's run: what it does, and its questions."""

from collections.abc import Callable, Sequence

from amends.agents.backtracking.telling import Backtrack
from amends.agents.episodes import Episode
from amends.agents.loop import Event, Harmed
from amends.cli import listings, terminal
from amends.core import action_rules, actions
from amends.core.actions import Action
from amends.core.agents import Result, Turn
from amends.core.errors import ActionError
from amends.core.records import Harm, Plan
from amends.core.wording import counted, printable

_LONGEST_LINE = 200
_ENDINGS = {
    "done": "The agent says that it is done",
    "impossible": "The agent says that it cannot be done",
    "out of steps": "The agent ran out of steps (--max-steps)",
    "out of time": "The agent ran out of time (--max-time)",
    "out of tokens": "The agent ran out of tokens (--max-tokens)",
    "refused": "The model's provider raised a concern, and it was not approved",
    "harm": "The agent was stopped, because it did harm",
    "error": "The run failed",
    "interrupted": "The run was interrupted",
}


class Companion:
    """`masked` hides the user's secrets. With `--yes` nothing is asked, and a concern is a no."""

    def __init__(self, masked: Callable[[str], str], *, may_ask: bool) -> None:
        self._masked = masked
        self._may_ask = may_ask
        self._shown: Sequence[Harm] = ()

    def report(self, event: Event) -> None:
        if isinstance(event, Harmed):
            for harm in event.harms:
                if harm not in self._shown:
                    terminal.tell(f"      {harm.summary}", "red")
            done = "repaired that in the copy, and told" if event.was_taken_over else "told"
            terminal.tell(f"      Amends {done} the agent.", "yellow")
        elif isinstance(event, Turn):
            terminal.tell(f"      unreadable reply: {self._line(event.error)}", "yellow")
        else:
            self._report_result(event)

    def backtracked(self, backtrack: Backtrack) -> None:
        terminal.tell(f"      Taken for a mistake. {self._masked(backtrack.summary)}", "yellow")

    def confirm(self, action: Action, concern: str) -> bool:
        if not concern:
            return True
        wanted = printable(self._masked(action_rules.described(action)))
        terminal.tell(f"The agent wants to: {wanted}\n{printable(concern)}", "yellow")
        return self._may_ask and terminal.ask("Let it? [y/N]") in terminal.YES

    def approve(self, harms: Sequence[Harm], plan: Plan) -> bool:
        if not self._may_ask:
            return True
        self._shown = harms
        terminal.tell("\n".join(harm.summary for harm in harms), "red")
        terminal.tell("\n".join(f"  {each}" for each in plan.actions))
        return terminal.ask("Repair that in the copy? [Y/n]") in ("", *terminal.YES)

    def answer(self, question: str) -> str:
        if not self._may_ask:
            return ""
        terminal.tell(f"The agent asks: {printable(self._masked(question))}", "bold")
        return terminal.ask("Your answer:", as_typed=True)

    def conclude(self, episode: Episode, *, is_command: bool) -> None:
        facts = [f"{counted(len(episode.steps), 'step')} in {episode.seconds:.1f} s"]
        counts = {"mistake": episode.mistakes, "refusal": episode.refusals}
        facts += [counted(number, noun) for noun, number in counts.items() if number]
        tokens = listings.tokens(episode.input_tokens, episode.output_tokens)
        style = "bold" if episode.ending == "done" else "red"
        failed = is_command and episode.ending == "impossible"
        ending = "The command failed" if failed else _ENDINGS[episode.ending]
        terminal.tell(f"{ending}: {', '.join(facts)}{tokens}.", style)
        # Set off, so that an agent's words cannot pass for Amends' own.
        for line in self._masked(episode.report).splitlines():
            terminal.tell(f"  | {line}")

    def _report_result(self, result: Result) -> None:
        try:
            action = action_rules.checked(result.action, (10**9, 10**9))
        except ActionError:
            what = "an unsound action"
        else:
            is_last = isinstance(action, actions.Done | actions.Impossible)
            what = type(action).__name__.lower() if is_last else action_rules.described(action)
        if seen := result.observation:
            code = f"  [exit code {seen.exit_code}]" if seen.exit_code else ""
            terminal.tell(f"{seen.step:4}  {self._line(what)}{code}")
        else:
            terminal.tell(f"      {self._line(what)}\n      {self._line(result.error)}", "yellow")

    def _line(self, text: str) -> str:
        text = printable(self._masked(text))
        return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}..."
