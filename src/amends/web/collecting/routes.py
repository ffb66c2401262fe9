"""The page, and the requests that it makes."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress

import jinja2
import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from amends.core.errors import AmendsError
from amends.core.wording import printable
from amends.preference import rubric
from amends.web.collecting.desk import LONGEST_NAME, Desk, RefusedError, StaleError
from amends.web.collecting.drawer import Draft

_LARGEST_PICTURE = 50 * 10**6
_PNG = b"\x89PNG\r\n\x1a\n"

log = logging.getLogger("amends")


class _Asked(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rater: str = ""
    ticket: str = ""
    draft: Draft = Draft()


def application(desk: Desk, rater: str | None) -> Starlette:
    """With a `rater`, the page asks for no name, and takes no other."""
    page = _page(rater)

    def action(name: str, act: Callable[[str, _Asked], object]) -> Route:
        async def answer(request: Request) -> Response:
            try:
                asked = msgspec.json.decode(await request.body(), type=_Asked)
            except (ValueError, msgspec.DecodeError) as error:
                return _refusal(str(error).partition(" - at `")[0] + ".", 400)
            return await run_in_threadpool(_outcome, lambda: act(rater or asked.rater, asked))

        return Route(f"/{name}", answer, methods=["POST"])

    def picture(request: Request) -> Response:
        if (path := desk.picture(**request.path_params)) and (data := _png_at(path)):
            return Response(data, media_type="image/png")
        return _refusal("There is no such screenshot.", 404)

    return Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(page)),
            action("pair", lambda who, _: desk.view(who)),
            action("draft", lambda who, asked: desk.save(who, asked.ticket, asked.draft)),
            action("judgment", lambda who, asked: desk.judge(who, asked.ticket, asked.draft)),
            action("skip", lambda who, asked: desk.skip(who, asked.ticket, asked.draft)),
            action("bring-back", lambda who, _: desk.bring_back(who)),
            Route("/pictures/{ticket}/{side}/{number:int}", picture),
            Mount("/static", StaticFiles(packages=[("amends.web", "static")])),
        ]
    )


def _page(rater: str | None) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("amends.web"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template("collect.html").render(
        rater=rater or "", rubric=rubric, longest_name=LONGEST_NAME
    )


def _outcome(act: Callable[[], object]) -> Response:
    try:
        return Response(msgspec.json.encode(act()), media_type="application/json")
    except StaleError:
        return _refusal("This pair is no longer open.", 409)
    except RefusedError as error:
        return _refusal(str(error), 400)
    except (AmendsError, OSError) as error:
        # The whole message may quote a row, and so name what made a plan.
        log.error("A rater's work could not be saved or read: %s", error)
        cause = getattr(error, "strerror", None) or "its terminal says why"
        return _refusal(f"Amends cannot use its files: {cause}.", 503)


def _refusal(text: str, status: int) -> Response:
    return PlainTextResponse(printable(text), status)


def _png_at(path: str) -> bytes | None:
    with suppress(OSError), open(os.open(path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        data = file.read(_LARGEST_PICTURE + 1) or b""
        return data if data.startswith(_PNG) and len(data) <= _LARGEST_PICTURE else None
    return None
