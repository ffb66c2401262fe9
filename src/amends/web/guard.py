"""What stands between the other sites and users on a machine, and a page that Amends serves."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 256 * 1024

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
# Any port, since a tunnel has its own. It is the name that a rebinding site cannot forge.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.I)


def new_token() -> str:
    return secrets.token_hex(16)


class Guard:
    """Serves `app` under /TOKEN/. A cookie would be sent to every other port of the machine too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._root = f"/{token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if answer := self._answer_to(scope):
            return await answer(scope, receive, send_guarded)
        try:
            body = await _body_of(Request(scope, receive))
        except ClientDisconnect:
            return None
        if body is None:
            refusal = PlainTextResponse(f"At most {LARGEST_BODY:,} bytes can be sent.", 413)
            return await refusal(scope, receive, send_guarded)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app({**scope, "root_path": self._root}, receive_again, send_guarded)

    def _answer_to(self, scope: Scope) -> Response | None:
        """None if the request may pass."""
        headers = Headers(scope=scope)
        host = ",".join(headers.getlist("host"))
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("This page answers only at 127.0.0.1 or localhost.", 403)
        if any(each.lower() != f"http://{host.lower()}" for each in headers.getlist("origin")):
            return PlainTextResponse("This page takes no requests from another site.", 403)
        root = "/".join(scope["path"].split("/")[:2])
        if not secrets.compare_digest(root.encode(errors="replace"), self._root.encode()):
            return PlainTextResponse(
                "The token is missing or wrong. Open the whole address that Amends printed.", 403
            )
        if scope["path"] == root:
            return RedirectResponse(f"{root}/")
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] not in ("GET", "HEAD") and kind != "application/json":
            return PlainTextResponse("Send application/json.", 415)  # which no form can
        return None


async def _body_of(request: Request) -> bytes | None:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > LARGEST_BODY:
            return None
    return bytes(body)
