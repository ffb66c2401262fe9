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
    """By default, those on the shelf. A judgment that is in two files counts once."""
    usual = shelf.place(shelf.JUDGMENTS)
    if not paths and not (usual.exists() and usual.stat().st_size):
        return []
    named = {os.path.realpath(path): path for path in [path_of(p, "") for p in paths] or [usual]}
    read = (each for path in named.values() for each in read_judgments(path))
    # Files that were pooled may overlap. With no time, two alike may be two judgments.
    once = {
        (each.pair.key, each.rater, each.winner, each.time) if each.time else number: each
        for number, each in enumerate(read)
    }
    return list(once.values())


def shown(path: Path) -> str:
    return printable(str(path))


def argument(given: str | None) -> str:
    """For the next command in a hint."""
    return "" if given is None else f" {printable(shlex.quote(given))}"
