"""Anthropic's computer use: the toolset, and the two single tools before it."""

from collections.abc import Iterator, Sequence

from amends.agents.dialects import functions
from amends.agents.dialects.anthropic_actions import computer_actions
from amends.agents.dialects.arguments import Arguments
from amends.agents.dialects.conversation import Conversation
from amends.agents.dialects.forgetting import FORGOTTEN, with_fewer_images
from amends.agents.dialects.news import Answer, News
from amends.agents.dialects.prompts import PRESENT, REPLY_WHEN_DONE, TARGET, briefing
from amends.agents.dialects.spaces import Picture, Sight, Space
from amends.core.actions import Action, Shell, Wait
from amends.llm.bounded_json import Json
from amends.llm.endpoints import Endpoint
from amends.llm.messages import MessagesClient
from amends.llm.replies import Call, Reply

_STANDARD = Sight(patch=28, most_patches=1568, longest_side=1568)
_LARGE = Sight(patch=28, most_patches=4784, longest_side=2576)
_CACHED = {"type": "ephemeral"}
# The toolset's documentation prescribes these words for the calls after one that failed.
_SKIPPED = "Not executed: an earlier computer action in this turn failed."


def toolset_20260801(endpoint: Endpoint) -> Conversation:
    return Conversation(_Anthropic(endpoint, _LARGE, {"type": "computer_toolset_20260801"}))


def tool_20251124(endpoint: Endpoint) -> Conversation:
    tool = {"type": "computer_20251124", "name": "computer", "enable_zoom": True}
    return Conversation(_Anthropic(endpoint, _STANDARD, tool, "computer-use-2025-11-24"))


def tool_20250124(endpoint: Endpoint) -> Conversation:
    tool = {"type": "computer_20250124", "name": "computer"}
    return Conversation(_Anthropic(endpoint, _STANDARD, tool, "computer-use-2025-01-24"))


class _Anthropic:
    needs_screen = False

    def __init__(self, endpoint: Endpoint, sight: Sight, tool: Json, beta: str = "") -> None:
        self.sight = sight
        self._client = MessagesClient(endpoint)
        self._tool = tool
        self._beta = beta
        self._system = ""
        self._history: list[Json] = []

    def exchange(self, news: News, space: Space | None, seconds: float) -> Reply:
        messages = [*self._history, {"role": "user", "content": _content(news)}]
        system = briefing(space, REPLY_WHEN_DONE)  # which changes with the screen's size
        fewer = with_fewer_images(messages, _images, lambda _: _text(FORGOTTEN), most=12, keep=4)
        if fewer or system != self._system:
            messages = [_without_thinking(each) for each in fewer or messages]
        reply = self._client.send(
            messages,
            seconds,
            system=[_text(system) | {"cache_control": _CACHED}],
            tools=self._tools(space),
            cache_control=_CACHED,
            extra_headers={"anthropic-beta": self._beta} if self._beta and space else {},
        )
        self._system, self._history = system, [*messages, *reply.history]
        return reply

    def read(self, reply: Reply) -> tuple[str, Sequence[Call]]:
        return reply.text, reply.calls

    def actions(self, call: Call, space: Space | None) -> Sequence[Action]:
        if space and (name := _computer_action_name(call)) is not None:
            return computer_actions(name, Arguments(call.arguments), space)
        if call.name == "bash":
            arguments = Arguments(call.arguments)
            # Every command gets a new shell, so there is nothing to restart.
            is_restart = arguments.given.get("restart") and "command" not in arguments
            return [Wait(0) if is_restart else Shell(arguments.text("command"))]
        return [functions.action_of(call, _functions(space), space)]

    def _tools(self, space: Space | None) -> list[Json]:
        tools: list[Json] = [{"type": "bash_20250124", "name": "bash"}]
        for each in functions.declared(_functions(space)):
            each["input_schema"] = each.pop("parameters")
            tools.append(each)
        if not space:
            return tools
        size = {"display_width_px": space.image[0], "display_height_px": space.image[1]}
        return [self._tool | size if "name" in self._tool else self._tool, *tools]


def _functions(space: Space | None) -> tuple[str, ...]:
    return ("open", "ask", "impossible") if space else ("ask", "impossible")


def _computer_action_name(call: Call) -> str | None:
    if call.toolset == "computer":
        return call.name
    return Arguments(call.arguments).text("action") if call.name == "computer" else None


def _content(news: News) -> list[Json]:
    blocks: list[Json] = []
    has_failed = False
    for each in news.answers:
        is_skipped = has_failed and bool(each.call.toolset) and not news.was_unread
        content = [_text(_SKIPPED)] if is_skipped else _result(each)
        block: Json = {"type": "tool_result", "tool_use_id": each.call.id, "content": content}
        block |= {"toolset_name": each.call.toolset} if each.call.toolset else {}
        blocks.append(block | {"is_error": True} if each.failed else block)
        has_failed |= each.failed
    blocks += [_text(each) for each in (news.task, news.remark) if each]
    shown = list(_images({"role": "user", "content": blocks}))
    if news.target:
        blocks += [_text(TARGET), _image(news.target), _text(PRESENT)]
    if news.screen and (news.target or _image(news.screen) not in shown):
        blocks.append(_image(news.screen))
    return blocks


def _result(answer: Answer) -> list[Json]:
    if not answer.failed and _computer_action_name(answer.call) == "cursor_position":
        pointer = answer.pointer
        return [_text(f"X={pointer[0]}, Y={pointer[1]}" if pointer else "It is not known.")]
    return [_image(answer.picture) if answer.picture else _text(answer.text)]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(picture: Picture) -> Json:
    source = {"type": "base64", "media_type": picture.media_type, "data": picture.base64}
    return {"type": "image", "source": source}


def _images(message: Json) -> Iterator[Json]:
    for block in message["content"] if message["role"] == "user" else ():
        yield from (each for each in block.get("content", [block]) if each["type"] == "image")


def _without_thinking(message: Json) -> Json:
    """A thinking block is signed with all that came before it, and is refused once that changes."""
    kinds = ("thinking", "redacted_thinking")
    return message | {"content": [each for each in message["content"] if each["type"] not in kinds]}
