"""The arguments that name files of scenarios, judgments and models."""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from amends.core.errors import UsageError
from amends.core.wording import printable
from amends.preference import shelf
from amends.preference.judgment_files import read_judgments
from amends.preference.records import Judgment, Scenario
from amends.preference.scenario_files import read_scenarios


def path_of(given: str | None, usual: str) -> Path:
    return shelf.place(usual) if given is None else Path(os.path.expanduser(given))


def add_model(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("--model", metavar="PROVIDER/MODEL", help=text)
    parser.add_argument(
        "--base-url", metavar="URL", help="the model's server, if not the provider's own"
    )


def scenarios_so_far(out: Path) -> list[Scenario]:
    """A file is only ever added to, and one that holds anything else is refused."""
    if not os.path.lexists(out):
        return []
    try:
        return read_scenarios(out)
    except UsageError as error:
        cause = str(error).splitlines()[0]
        raise UsageError(f"{cause}\nIt is left as it is. Give --out another file.") from error


def judgments_in(paths: Sequence[str]) -> list[Judgment]:
    """By default, those on the shelf. A file that is named twice is read once."""
    if not paths and not shelf.place(shelf.JUDGMENTS).exists():
        return []
    named = [path_of(each, "") for each in paths] or [shelf.place(shelf.JUDGMENTS)]
    distinct = {os.path.realpath(path): path for path in named}
    return [each for path in distinct.values() for each in read_judgments(path)]


def shown(path: Path) -> str:
    return printable(str(path))


def argument(given: str | None) -> str:
    """For the next command in a hint."""
    return "" if given is None else f" {printable(shlex.quote(given))}"
