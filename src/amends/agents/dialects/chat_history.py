"""A conversation with a Chat Completions server, for the dialects that use one."""

import re
from collections.abc import Iterator, Sequence

from amends.agents.dialects.forgetting import FORGOTTEN, with_fewer_images
from amends.agents.dialects.news import MOST_PICTURES, News
from amends.agents.dialects.prompts import PRESENT, TARGET
from amends.agents.dialects.spaces import Picture
from amends.llm.bounded_json import Json
from amends.llm.chat import ChatClient
from amends.llm.endpoints import Endpoint
from amends.llm.replies import Reply

# With open models, these in a command's output would end the tool's turn and begin another's.
_MARKUP = re.compile(r"<(?=\|\w+\|>|/?tool_(?:response|call)>)")


class ChatHistory:
    def __init__(self, endpoint: Endpoint) -> None:
        self._client = ChatClient(endpoint)
        self._messages: list[Json] = []

    def send(self, system: str, new: Sequence[Json], seconds: float, **fields: object) -> Reply:
        messages = [*self._messages, *new]
        keep = min(max(2, sum(1 for each in new for _ in _images(each))), MOST_PICTURES + 1)
        # Five is what UI-TARS was trained with, and what servers for it are set up to take.
        fewer = with_fewer_images(messages, _images, lambda _: _text(FORGOTTEN), most=5, keep=keep)
        messages = fewer or messages
        opening = {"role": "system", "content": system}
        reply = self._client.send([opening, *messages], seconds, **fields)
        self._messages = [*messages, *reply.history]
        return reply

    def reword_reply(self, text: str) -> None:
        """Remember the last reply as this text, with no calls."""
        self._messages[-1] = {"role": "assistant", "content": text}


def tool_messages(news: News) -> list[Json]:
    """A message for each call, and then, since those cannot hold images, one from the user."""
    answers: list[Json] = [
        {"role": "tool", "tool_call_id": each.call.id, "content": _defused(each.text)}
        for each in news.answers
    ]
    return [*answers, *_user_message([], news)]


def text_messages(news: News) -> list[Json]:
    """For models whose calls are written in their text."""
    are_routine = news.screen and all(each.is_routine for each in news.answers)
    answers = () if are_routine else news.answers
    texts = [f"<tool_response>\n{_defused(each.text)}\n</tool_response>" for each in answers]
    return _user_message(texts, news)


def _user_message(texts: list[str], news: News) -> list[Json]:
    text = "\n".join(each for each in (*texts, news.task, _defused(news.remark)) if each)
    earlier = [each for each in news.answers if each.picture not in (None, news.screen)]
    if not news.screen:
        return [{"role": "user", "content": text}] if text else []
    parts = [_text(text)] if text else []
    for each in earlier:
        if each.picture:
            parts += [_text(f"What {each.call.name} showed:"), _image(each.picture)]
    parts += [_text(TARGET), _image(news.target)] if news.target else []
    parts += [_text(PRESENT)] if earlier or news.target else []
    return [{"role": "user", "content": [*parts, _image(news.screen)]}]


def _defused(text: str) -> str:
    return _MARKUP.sub("&lt;", text)


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _image(picture: Picture) -> Json:
    return {"type": "image_url", "image_url": {"url": picture.url}}


def _images(message: Json) -> Iterator[Json]:
    if isinstance(message["content"], list):
        yield from (each for each in message["content"] if each["type"] == "image_url")
