"""The arguments that name files of scenarios, judgments and models."""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from amends.cli import terminal
from amends.core.errors import UsageError
from amends.core.wording import counted, listed, printable
from amends.preference import choosing, shelf
from amends.preference.embedded import is_model, read_model
from amends.preference.judgment_files import read_judgments
from amends.preference.pooling import pooled
from amends.preference.records import Judgment
from amends.preference.rewards import RewardModel
from amends.preference.scenario_files import read_scenarios


def path_of(given: str | None, usual: str) -> Path:
    return shelf.place(usual) if given is None else Path(os.path.expanduser(given))


def add_model(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("--model", metavar="PROVIDER/MODEL", help=text)
    parser.add_argument(
        "--base-url", metavar="URL", help="the model's server, if not the provider's own"
    )


def judgment_files(names: Sequence[str]) -> list[Path]:
    """By default the user's own, and those that taught the model in use."""
    if not (paths := [path_of(each, "") for each in names]):
        own, earlier = shelf.place(shelf.JUDGMENTS), choosing.sources_in_use()
        if gone := [shown(each) for each in earlier if each != own and not each.is_file()]:
            raise UsageError(
                f"The model in use was taught by {listed(gone)}, which is not there.\n"
                f"Name the files of judgments to learn from. Your own are in {shown(own)}."
            )
        paths = [each for each in (own, *earlier) if each.is_file() and each.stat().st_size]
    return list({os.path.realpath(path): path for path in paths}.values())


def judgments_in(names: Sequence[str]) -> list[Judgment]:
    paths = judgment_files(names)
    if not names and len({*paths} - {shelf.place(shelf.JUDGMENTS)}):
        terminal.tell(f"Reading {listed([*map(shown, paths)], most=10)}.", "dim")
    found = pooled([_read(path) for path in paths])
    if found.repeats:
        terminal.tell(f"Counted once, though in two files: {counted(found.repeats, 'judgment')}.")
    if found.withdrawn:
        terminal.tell(f"Left out, as you chose again: {counted(found.withdrawn, 'judgment')}.")
    return found.judgments


def _read(path: Path) -> list[Judgment]:
    try:
        return read_judgments(path)
    except UsageError:
        if is_model(path):
            kind, act = "a fitted model", "use"
        elif _has_scenarios(path):
            kind, act = "scenarios", "collect"
        else:
            raise
    raise UsageError(
        f"{shown(path)} holds {kind}, and not judgments.\n  amends prefs {act}{argument(str(path))}"
    )


def _has_scenarios(path: Path) -> bool:
    try:
        return path.is_file() and bool(read_scenarios(path))
    except UsageError:
        return False


def shown(path: Path) -> str:
    return printable(str(path))


def argument(given: str | None) -> str:
    """For the next command in a hint."""
    return "" if given is None else f" {printable(shlex.quote(given))}"


def say_what_is_replaced(earlier: RewardModel, now: RewardModel) -> None:
    kept = shelf.place(shelf.EARLIER_MODEL)
    if earlier.name != now.name and is_model(kept) and read_model(kept).model.name == earlier.name:
        terminal.say(f"It replaces {earlier.name}, now in {shown(kept)}.")
