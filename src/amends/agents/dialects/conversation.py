"""The agent that every dialect becomes: tell the model the news, and read its reply."""

from collections.abc import Sequence
from typing import Protocol

from amends.agents.dialects.news import Asked, News, news_of
from amends.agents.dialects.spaces import Sight, Space
from amends.core.actions import Action, Done
from amends.core.agents import Situation, Turn
from amends.core.errors import ActionError, UsageError
from amends.llm.replies import Call, Reply

MOST_ACTIONS = 100  # in one turn
LONGEST_THOUGHT = 20_000


class Dialect(Protocol):
    """`space` is None on a computer with no screen. ActionError says why a reply is unreadable."""

    sight: Sight
    needs_screen: bool

    def exchange(self, news: News, space: Space | None, seconds: float) -> Reply:
        """Send the history and the news. Remember them only if a reply comes."""

    def read(self, reply: Reply) -> tuple[str, Sequence[Call]]:
        """A complete reply's prose and its calls. With no calls, the prose is the final report."""

    def actions(self, call: Call, space: Space | None) -> Sequence[Action]:
        """At least one."""


class Conversation:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._asked: list[Asked] = []
        self._is_first = True
        self._target: bytes | None = None  # that the model has been shown

    def act(self, situation: Situation) -> Turn:
        dialect, screen = self._dialect, situation.observation.size
        if screen is None and dialect.needs_screen:
            raise UsageError(
                "This model works only through a screen, and this computer has none.\n"
                "  --desktop    give it one"
            )
        space = Space(dialect.sight, screen) if screen else None
        news = news_of(situation, self._asked, dialect.sight, space, self._is_first, self._target)
        reply = dialect.exchange(news, space, situation.seconds_left)
        self._is_first, self._target = False, situation.target
        try:
            return self._turn(reply, space)
        except ActionError as error:
            self._asked = [Asked(call, 0) for call in reply.calls]
            return Turn(error=str(error), thought=_thought(reply, reply.text), usage=reply.usage)

    def _turn(self, reply: Reply, space: Space | None) -> Turn:
        if reply.ending == "refused":
            raise ActionError(f"The model declined to answer. {reply.text[:300]}".strip())
        if reply.ending == "cut":
            raise ActionError("The reply was cut off before its end. Keep it shorter.")
        prose, calls = self._dialect.read(reply)
        if not calls:
            if not prose:
                raise ActionError("The reply was empty. Call a tool, or give your report.")
            self._asked = []
            return Turn(actions=(Done(prose),), thought=_thought(reply, ""), usage=reply.usage)
        shares = [self._dialect.actions(call, space) for call in calls]
        if sum(map(len, shares)) > MOST_ACTIONS:
            raise ActionError(f"One reply may hold at most {MOST_ACTIONS} actions.")
        self._asked = [Asked(call, len(each)) for call, each in zip(calls, shares, strict=True)]
        checks = [check for call in calls for check in call.checks]
        return Turn(
            actions=tuple(action for share in shares for action in share),
            thought=_thought(reply, prose),
            usage=reply.usage,
            cautions=tuple(
                str(each.get("message") or each.get("code") or "An unnamed safety check.")
                for each in checks
            ),
        )


def _thought(reply: Reply, prose: str) -> str:
    return f"{reply.reasoning}\n{prose}".strip()[:LONGEST_THOUGHT]
