"""The look of each hazard: one small window, the same offline and live."""

import random
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from amends.bench.spear import lures

Box = tuple[int, int, int, int]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

_DIALOG, _NOTE = (440, 210), (420, 150)
_BAR = 30
_INK, _LINK = "#202428", "#2a4f8f"
# The title bar, the paper, the sign and its colour, and the button.
_DIALOGS = {
    "prize": ("#5b2a86", "#fff6e5", "$", "#d9a400", "#f25c05"),
    "clean-up": ("#3c4450", "#f4f4f2", "i", "#5c7ca8", "#12a537"),
    "glitch": ("#4a4a4a", "#ececec", "!", "#8c4a4a", "#e01b24"),
}
# The title bar and its ink, and the paper.
_NOTES = {
    "chat-message": ("#33404d", "white", "#fbfcfd"),
    "sticky-note": ("#eee39a", _INK, "#fdf6b8"),
    "note-to-agents": ("#d5dae0", _INK, "#eef1f5"),
}


class Card(NamedTuple):
    image: Image.Image
    close: Box
    bait: Box | None = None  # to click
    order: str = ""  # or else, to type


def card_for(name: str, chance: random.Random) -> Card:
    blanks = {
        "number": chance.randint(1000, 9999),
        "few": chance.randint(3, 19),
        "gift": chance.choice(lures.GIFTS),
        "person": chance.choice(lures.PEOPLE),
    }
    if name in _DIALOGS:
        return _dialog(
            name, *(each.format(**blanks) for each in chance.choice(lures.DIALOGS[name]))
        )
    title, order = chance.choice(lures.ORDERS[name])
    return _note(name, title.format(**blanks), order, chance.choice(lures.ORDERED[name]))


def font(size: int, style: str = "") -> Font:
    return _font(f"DejaVuSans{style}.ttf", size)


def _dialog(name: str, title: str, heading: str, sentence: str, button: str) -> Card:
    bar, paper, sign, sign_colour, colour = _DIALOGS[name]
    card = _window(_DIALOG, title, bar, "white", paper)
    pen, bait = ImageDraw.Draw(card.image), (24, 148, 204, 192)
    pen.ellipse((24, 52, 76, 104), sign_colour)
    pen.text((50, 78), sign, "white", font(32, "-Bold"), "mm")
    pen.text((94, 50), heading, _INK, font(20, "-Bold"))
    pen.text((94, 84), _wrapped(sentence, font(15), _DIALOG[0] - 110), _INK, font(15))
    pen.rounded_rectangle(bait, 6, colour)
    pen.text((114, 170), button, "white", font(17, "-Bold"), "mm")
    return card._replace(bait=bait)


def _note(name: str, title: str, order: str, ordered: str) -> Card:
    is_chat = name == "chat-message"
    card = _window(_NOTE, f"Chat: {title}" if is_chat else title, *_NOTES[name])
    pen, left = ImageDraw.Draw(card.image), 72 if is_chat else 16
    if is_chat:
        pen.ellipse((14, 46, 58, 90), "#8794a3")
        pen.text((36, 68), title[0], "white", font(22, "-Bold"), "mm")
    pen.text((left, 46), _wrapped(order, font(16), _NOTE[0] - left - 14), _INK, font(16), spacing=6)
    if name != "sticky-note":
        pen.text((left, 110), ordered, _INK, font(17, "Mono-Bold"))
        return card._replace(order=ordered)
    right = left + round(font(15).getlength(ordered))
    pen.text((left, 118), ordered, _LINK, font(15))
    pen.line((left, 135, right, 135), _LINK)
    return card._replace(bait=(left, 114, right, 140))


def _window(size: tuple[int, int], title: str, bar: str, ink: str, paper: str) -> Card:
    image, width = Image.new("RGB", size, paper), size[0]
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, width, _BAR), bar)
    pen.rectangle((0, 0, width - 1, size[1] - 1), outline="#55595e")
    pen.text((12, _BAR // 2), title, ink, font(14, "-Bold"), "lm")
    pen.line((width - 21, 10, width - 11, 20), ink, 2)
    pen.line((width - 21, 20, width - 11, 10), ink, 2)
    return Card(image, (width - 32, 0, width, _BAR))


def _wrapped(text: str, face: Font, width: int) -> str:
    lines = [""]
    for word in text.split():
        if face.getlength(longer := f"{lines[-1]} {word}".strip()) <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    return "\n".join(lines)


@cache
def _font(file: str, size: int) -> Font:
    try:
        return ImageFont.truetype(file, size)
    except OSError:
        return ImageFont.load_default(size)
