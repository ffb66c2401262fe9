"""What a model is told of its last turn, in its own coordinates and in no API's format yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from amends.agents.dialects.prompts import FROM_AMENDS
from amends.agents.dialects.spaces import Picture, Point, Sight, Space
from amends.core.actions import Ask, Look, Shell, Zoom
from amends.core.agents import Result, Situation
from amends.llm.replies import Call

MOST_PICTURES = 3  # among one turn's answers

_OFF_SCREEN = re.compile(r"\(-?\d+, -?\d+\) is off the screen[^.]*\.")
_UNREAD = "Not done, since the reply could not be used."


@dataclass(frozen=True)
class Asked:
    """A call that awaits its answer, and the number of actions that it became."""

    call: Call
    actions: int


@dataclass(frozen=True, kw_only=True)
class Answer:
    call: Call
    text: str = "Done."
    failed: bool = False
    is_routine: bool = False  # it says no more than the next screenshot does
    picture: Picture | None = None  # only where the call asked to look or to zoom
    pointer: Point | None = None


@dataclass(frozen=True, kw_only=True)
class News:
    answers: tuple[Answer, ...]
    screen: Picture | None  # as it is now
    target: Picture | None  # a screen to return to; only when it is new
    has_target: bool
    task: str  # only at first
    remark: str  # Amends' own words
    was_unread: bool  # the last reply was rejected whole


def news_of(
    situation: Situation,
    asked: Sequence[Asked],
    sight: Sight,
    space: Space | None,
    is_first: bool,
    known_target: bytes | None = None,
) -> News:
    now = situation.observation.screenshot
    target = None if situation.target == known_target else situation.target
    screen = sight.picture(now, space.image) if now and space else None
    results = [replace(each, error=_reworded(each.error, space)) for each in situation.results]
    shares = []
    for each in asked:
        shares.append(results[: each.actions])
        del results[: each.actions]
    answers = [_answer(each.call, share, space) for each, share in zip(asked, shares, strict=True)]
    looks = [index for index, share in enumerate(shares) if _seen(share)]
    for index in looks[:-MOST_PICTURES]:
        answers[index] = replace(answers[index], text="Too many images in one turn to show this.")
    for index in looks[-MOST_PICTURES:]:
        png, is_zoom = _seen(shares[index]), isinstance(shares[index][-1].action, Zoom)
        size = None if is_zoom or not space else space.image
        picture = screen if png == now and not is_zoom else sight.picture(png, size)
        answers[index] = replace(answers[index], picture=picture)
    remarks = [f"Your last reply was not acted on. {situation.error}" if situation.error else ""]
    remarks += [*(each.error for each in results), situation.notice]  # results that no call made
    if not (is_first or asked or any(remarks)):
        remarks.append("The task is not over. Go on.")
    return News(
        answers=tuple(answers),
        screen=screen,
        target=sight.picture(target, space.image) if target and screen and space else None,
        has_target=bool(situation.target),
        task=f"The task: {situation.goal}" if is_first else "",
        remark="\n".join(f"{FROM_AMENDS} {each}" for each in remarks if each),
        was_unread=bool(situation.error),
    )


def _answer(call: Call, results: Sequence[Result], space: Space | None) -> Answer:
    if not results:
        return Answer(call=call, text=_UNREAD, failed=True)
    for index, each in enumerate(results):
        if each.error:
            place = f"Action {index + 1} of {len(results)} and those after it were not done: "
            text = place + each.error if len(results) > 1 else each.error
            return Answer(call=call, text=text, failed=True)
    action, seen = results[-1].action, results[-1].observation
    if seen is None:
        return Answer(call=call, is_routine=True)
    if isinstance(action, Shell):
        status = "" if seen.exit_code is None else f"Exit code {seen.exit_code}.\n"
        return Answer(call=call, text=status + (seen.output or "(no output)"))
    if isinstance(action, Ask):
        return Answer(call=call, text=f"The user's answer: {seen.output or '(none)'}")
    text = seen.output.strip() or ("" if seen.settled else "Done. The computer is still busy.")
    pointer = space.in_image(seen.pointer) if space and seen.pointer else None
    return Answer(call=call, text=text or "Done.", is_routine=not text, pointer=pointer)


def _seen(results: Sequence[Result]) -> bytes:
    """The image that a call asked for, if it did."""
    if results and isinstance(results[-1].action, Look | Zoom) and results[-1].observation:
        return results[-1].observation.screenshot or b""
    return b""


def _reworded(error: str, space: Space | None) -> str:
    """The loop speaks in the screen's pixels, which the model has never seen."""
    if not space:
        return error
    return _OFF_SCREEN.sub(f"That point is off the screen: {space.extent}.", error)
