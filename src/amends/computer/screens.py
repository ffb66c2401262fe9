"""Pure functions on screenshots, which are PNGs."""

from __future__ import annotations

import io
import warnings
from typing import TYPE_CHECKING

from amends.core.actions import Zoom
from amends.core.errors import ComputerError
from amends.core.extras import from_extra

if TYPE_CHECKING:
    from PIL.Image import Image

Size = tuple[int, int]
Box = tuple[int, int, int, int]  # left, top, right, bottom; the last two are just outside

MOST_PIXELS = 8192 * 8192


def from_frame(frame: bytes, size: Size) -> bytes:
    """The PNG of an X server's pixels: blue, green, red and one unused byte each."""
    with from_extra("bench", "A screenshot"):
        from PIL import Image
    return as_png(Image.frombytes("RGB", size, frame, "raw", "BGRX"))


def difference(one: bytes, other: bytes) -> Box | None:
    """The smallest box around the pixels that differ. If the sizes do, that is all of both."""
    if one == other:
        return None
    first, second = decoded(one), decoded(other)
    if first.size != second.size:
        return (0, 0, max(first.width, second.width), max(first.height, second.height))
    from PIL import ImageChops

    return ImageChops.difference(first, second).getbbox()


def zoomed(png: bytes, zoom: Zoom, size: Size) -> bytes:
    """The region, in its own proportions and as large as fits in `size`."""
    region = decoded(png).crop((zoom.left, zoom.top, zoom.right, zoom.bottom))
    from PIL.Image import Resampling

    scale = min(size[0] / region.width, size[1] / region.height)
    enlarged = (max(1, round(region.width * scale)), max(1, round(region.height * scale)))
    return as_png(region.resize(enlarged, Resampling.BICUBIC))


def decoded(png: bytes) -> Image:
    with from_extra("bench", "A screenshot"):
        from PIL import Image, UnidentifiedImageError
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(png), formats=["PNG"])
        if image.width * image.height > MOST_PIXELS:
            raise ValueError(f"{image.width} by {image.height} pixels are too many")
        return image.convert("RGB")
    except UnidentifiedImageError as error:
        raise ComputerError("A screenshot cannot be read: it is not a PNG.") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ComputerError(f"A screenshot cannot be read: {error}.") from error


def as_png(image: Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
