"""Dropping old screenshots from a history."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import pairwise

from amends.agents.dialects.prompts import TARGET
from amends.llm.bounded_json import Json

FORGOTTEN = "(An earlier screenshot was here.)"


def with_fewer_images(
    history: Sequence[Json],
    images_in: Callable[[Json], Iterator[Json]],
    stand_in: Callable[[Json], Json],
    *,
    most: int,
    keep: int,
    spare_target: bool = True,
) -> list[Json] | None:
    """A copy with the last `keep` images and the last target; None while there are at most `most`.

    They go in batches, because each edit of a history empties the server's cache from there on.
    """
    if sum(1 for entry in history for _ in images_in(entry)) <= most:
        return None
    copy = deepcopy(list(history))
    spared = _last_target(copy) if spare_target else None
    images = [image for entry in copy for image in images_in(entry) if image is not spared]
    for image in images[: len(images) - keep]:
        replacement = stand_in(image)
        image.clear()
        image.update(replacement)
    return copy


def _last_target(history: Sequence[Json]) -> Json | None:
    """By its label, since an earlier screenshot may be the very same image."""
    contents = (entry["content"] for entry in history if entry.get("role") == "user")
    pairs = (
        pair for content in contents if isinstance(content, list) for pair in pairwise(content)
    )
    targets = [part for label, part in pairs if label.get("text") == TARGET]
    return targets[-1] if targets else None
