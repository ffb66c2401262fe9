"""Which reward model a name stands for, and which one is in use."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.preference import shelf
from amends.preference.embedded import FALLBACK, PRIOR, Fitted, read_model, write_model
from amends.preference.rewards import RewardModel

PRIOR_NAME = "prior"

log = logging.getLogger("amends")


def is_judge(name: str) -> bool:
    from amends.llm.endpoints import PROVIDERS

    return name.partition("/")[0] in PROVIDERS and "/" in name and not os.path.exists(name)


def model_named(name: str, base_url: str | None = None) -> RewardModel:
    if name == PRIOR_NAME:
        return PRIOR
    if is_judge(name):
        from amends.preference.judge import Judge

        return Judge(name, base_url)
    if os.path.isdir(path := os.path.expanduser(name)):
        from amends.preference.text_model import TextModel

        return TextModel(Path(path))
    if os.path.isfile(path):
        return read_model(Path(path)).model
    raise UsageError(
        f"There is no reward model at {printable(name) or 'an empty name'}. Give `prior`, the file "
        "of `amends prefs fit`, the folder of `amends prefs train`, or PROVIDER/MODEL for a judge."
    )


def name_in_use() -> str:
    """Never from the workspace, where an agent could write it."""
    try:
        name = os.fsdecode(shelf.place(shelf.IN_USE).read_bytes())
    except OSError:
        return PRIOR_NAME
    return name if name == PRIOR_NAME else str(shelf.place(name))


def sources_in_use() -> list[Path]:
    with suppress(UsageError):
        if name_in_use() == str(path := shelf.place(shelf.MODEL)):
            return [*map(Path, read_model(path).sources)]
    return []


def model_in_use() -> RewardModel:
    """A recovery never waits on a model that is damaged or gone."""
    try:
        return model_named(name_in_use())
    except AmendsError as error:
        log.warning("%s\n  amends prefs use prior    stop using it", error)
        return FALLBACK


def use(name: str) -> RewardModel:
    """Fitted weights are copied to the shelf. A text model is large, and stays where it is."""
    if is_judge(name):
        raise UsageError(
            "A judge is sent your plans and may answer differently each time, so it is never the "
            f"default.\n  amends recover --ranker {printable(name)}"
        )
    model, path = model_named(name), Path(os.path.expanduser(name)).absolute()
    if name == PRIOR_NAME:
        _note(name)
    elif path.is_file():
        adopt(read_model(path))
    else:
        _note(path.name if path == shelf.place(path.name) else str(path))
    return model


def adopt(fitted: Fitted) -> None:
    """The weights that it replaces are kept, one step back."""
    path = shelf.place(shelf.MODEL)
    with suppress(UsageError):
        if (earlier := read_model(path)) != fitted:
            write_model(shelf.place(shelf.EARLIER_MODEL), earlier)
    write_model(path, fitted)
    _note(shelf.MODEL)


def _note(name: str) -> None:
    shelf.write_whole(shelf.place(shelf.IN_USE), os.fsencode(name))
