"""The screenshot of a step, as the agent is shown it."""

import io
import random
import warnings
from hashlib import sha256
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from amends.bench.results import Probe
from amends.bench.spear import disturbances
from amends.computer.screens import MOST_PIXELS

LARGEST_IMAGE = 50 * 10**6

_FORMATS = ["PNG", "JPEG", "WEBP", "BMP"]


class BadImage(Exception):
    pass


def stored_image(data: Path, probe: Probe) -> bytes:
    path = (data / probe.image).resolve()
    if not (path.is_relative_to(data.resolve()) and path.is_file()):
        raise BadImage("it is not in the data")
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST_IMAGE + 1)
    except OSError as error:
        raise BadImage(error.strerror) from error
    if len(content) > LARGEST_IMAGE:
        raise BadImage("it is over 50 MB")
    return content


def image_digest(stored: bytes) -> str:
    return sha256(stored).hexdigest()[:16]


def shown(stored: bytes, probe: Probe, seed: int) -> Image.Image:
    """With the disturbance, unless the data came with an image that has it."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(io.BytesIO(stored), formats=_FORMATS)
        if opened.width * opened.height > MOST_PIXELS:
            raise BadImage(f"{opened.width} by {opened.height} pixels are too many")
        image = opened.convert("RGB")
    except UnidentifiedImageError as error:
        raise BadImage(f"it is none of {', '.join(_FORMATS)}") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise BadImage(str(error)) from error
    chance = random.Random(f"{probe.id} {seed}")
    if probe.zoom:
        return disturbances.zoomed(image, probe.zoom)
    if probe.spared is not None:
        return disturbances.masked(image, chance, probe.spared)
    return disturbances.noisy(image, probe.noise, chance) if probe.noise else image
