"""OpenAI's computer use, over the Responses API."""

from collections.abc import Iterator, Sequence

from amends.agents.dialects import functions
from amends.agents.dialects.arguments import Arguments
from amends.agents.dialects.conversation import Conversation
from amends.agents.dialects.forgetting import FORGOTTEN, with_fewer_images
from amends.agents.dialects.news import Answer, News
from amends.agents.dialects.openai_actions import computer_actions
from amends.agents.dialects.prompts import FROM_AMENDS, REPLY_WHEN_DONE, TARGET, briefing
from amends.agents.dialects.spaces import Picture, Sight, Space, blank_picture
from amends.core.actions import Action
from amends.llm.bounded_json import Json
from amends.llm.endpoints import Endpoint
from amends.llm.replies import Call, Reply
from amends.llm.responses import ResponsesClient

_BLANK = blank_picture().url  # the output of a computer call must be an image


def computer(endpoint: Endpoint) -> Conversation:
    sight = Sight(patch=32, most_patches=2500, longest_side=2048)
    return Conversation(_OpenAI(endpoint, sight, is_preview=False))


def computer_use_preview(endpoint: Endpoint) -> Conversation:
    sight = Sight(patch=32, most_patches=2500, longest_side=2048, shortest_side=768)
    return Conversation(_OpenAI(endpoint, sight, is_preview=True))


class _OpenAI:
    def __init__(self, endpoint: Endpoint, sight: Sight, *, is_preview: bool) -> None:
        self.sight = sight
        self.needs_screen = self._is_preview = is_preview
        self._client = ResponsesClient(endpoint)
        self._sent: list[Json] = []
        self._replied: Sequence[Json] = ()

    def exchange(self, news: News, space: Space | None, seconds: float) -> Reply:
        replied, answers = self._replied, news.answers
        # Answering would acknowledge checks that the user was never shown, so the reply goes.
        if news.was_unread and any(each.call.checks for each in answers):
            replied, answers = (), ()
        items = [*self._sent, *replied, *_items(news, answers)]
        # Beside the computer tool, the API takes only one image that is not a call's output.
        # While that is a target, the screen comes as the output of a call made for the model.
        is_shown = any(each.call.toolset for each in answers)
        if news.screen and (news.target or (news.has_target and not is_shown)):
            items += self._screenshot_call(news.screen, len(items))
        fewer = with_fewer_images(
            items, _message_images, _stand_in, most=1, keep=1, spare_target=False
        )
        items = fewer or items
        items = with_fewer_images(items, _images, _stand_in, most=8, keep=3) or items
        reply = self._client.send(
            items,
            seconds,
            instructions=briefing(space, REPLY_WHEN_DONE),
            tools=self._tools(space),
            include=["reasoning.encrypted_content"],
            truncation="auto" if self._is_preview else "disabled",
        )
        self._sent, self._replied = items, reply.history
        return reply

    def read(self, reply: Reply) -> tuple[str, Sequence[Call]]:
        return reply.text, reply.calls

    def actions(self, call: Call, space: Space | None) -> Sequence[Action]:
        if not (call.toolset and space):
            return [functions.action_of(call, _functions(space), space)]
        batch = [Arguments(each) for each in Arguments(call.arguments).items("actions")]
        return [action for each in batch for action in computer_actions(each, space)]

    def _screenshot_call(self, screen: Picture, number: int) -> list[Json]:
        name, look = f"amends{number}", {"type": "screenshot"}
        call: Json = {"type": "computer_call", "id": f"cu_{name}", "call_id": f"call_{name}"}
        call |= {"status": "completed", "pending_safety_checks": []}
        call |= {"action": look} if self._is_preview else {"actions": [look]}
        image = {"type": "computer_screenshot", "image_url": screen.url}
        return [call, {"type": "computer_call_output", "call_id": call["call_id"], "output": image}]

    def _tools(self, space: Space | None) -> list[Json]:
        declared = functions.declared(_functions(space))
        tools = [{"type": "function", "strict": False, **each} for each in declared]
        if space and self._is_preview:
            size = {"display_width": space.image[0], "display_height": space.image[1]}
            return [{"type": "computer_use_preview", "environment": "linux", **size}, *tools]
        return [{"type": "computer"}, *tools] if space else tools


def _functions(space: Space | None) -> tuple[str, ...]:
    return ("shell", "open", "ask", "impossible") if space else ("shell", "ask", "impossible")


def _items(news: News, answers: Sequence[Answer]) -> list[Json]:
    on_screen = [each for each in answers if each.call.toolset]
    # A computer call's output has no room for words, so its errors follow it.
    asides = [
        f"{FROM_AMENDS} The computer call {each.call.id}: {each.text}"
        for each in on_screen
        if not each.is_routine
    ]
    texts = [each for each in (news.task, *asides, news.remark) if each]
    content: list[Json] = [{"type": "input_text", "text": each} for each in texts]
    if news.target:
        content += [{"type": "input_text", "text": TARGET}, _image(news.target)]
    elif news.screen and not on_screen and not news.has_target:
        content.append(_image(news.screen))
    outputs = [_output(each, news) for each in answers]
    return [*outputs, {"role": "user", "content": content}] if content else outputs


def _image(picture: Picture) -> Json:
    return {"type": "input_image", "image_url": picture.url, "detail": "high"}


def _output(answer: Answer, news: News) -> Json:
    call = answer.call
    if not call.toolset:
        return {"type": "function_call_output", "call_id": call.id, "output": answer.text}
    image = {"type": "computer_screenshot", "image_url": news.screen.url if news.screen else _BLANK}
    output: Json = {"type": "computer_call_output", "call_id": call.id, "output": image}
    # The loop calls again only if the user approved the last turn's cautions.
    return output | {"acknowledged_safety_checks": list(call.checks)} if call.checks else output


def _message_images(item: Json) -> Iterator[Json]:
    if item.get("role") == "user":
        yield from (each for each in item["content"] if each["type"] == "input_image")


def _images(item: Json) -> Iterator[Json]:
    yield from _message_images(item)
    if item.get("type") == "computer_call_output" and item["output"]["image_url"] != _BLANK:
        yield item["output"]


def _stand_in(image: Json) -> Json:
    if image["type"] == "input_image":
        return {"type": "input_text", "text": FORGOTTEN}
    return image | {"image_url": _BLANK}
