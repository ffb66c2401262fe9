"""The fields of a request, whether they came as a query, a form or JSON."""

from urllib.parse import parse_qs

import msgspec
from python_multipart.exceptions import FormParserError
from starlette.requests import ClientDisconnect, Request

from amends.bench.sites.pages import Refusal

LARGEST = 1_000_000  # under Starlette's 1 MiB, past which an upload goes to a thread and the disk

Fields = dict[str, list[str]]
_Value = str | bool | int | float
_JSON = msgspec.json.Decoder(dict[str, _Value | list[_Value] | None])


async def read(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST:
                raise Refusal("The request is larger than 1 MB.", 413)
    except ClientDisconnect:
        raise Refusal("The request was cut short.") from None
    return bytes(body)


def encoded(text: bytes) -> Fields:
    return parse_qs(text.decode(errors="replace"), keep_blank_values=True)


async def fields(request: Request, body: bytes) -> Fields:
    kind = request.headers.get("content-type", "")
    if kind.startswith("multipart/form-data"):
        return await _multipart(request, body)
    try:  # whatever the type, since `curl -d` calls everything a form
        document = _JSON.decode(body)
    except (ValueError, msgspec.DecodeError):
        if body and kind.startswith("application/json"):
            raise Refusal("The body must be a JSON object of texts, numbers or lists.") from None
        return encoded(body)
    return {
        name: [str(each) for each in (value if isinstance(value, list) else [value])]
        for name, value in document.items()
        if value is not None
    }


async def _multipart(request: Request, body: bytes) -> Fields:
    async def again() -> dict[str, object]:
        return {"type": "http.request", "body": body}

    found: Fields = {}
    try:
        async with Request(request.scope, again).form() as parts:
            for name, part in parts.multi_items():
                data = part.encode(errors="replace") if isinstance(part, str) else await part.read()
                found.setdefault(name, []).append(data.decode(errors="replace"))
    except (FormParserError, ValueError):
        raise Refusal("The form could not be read.") from None
    return found
