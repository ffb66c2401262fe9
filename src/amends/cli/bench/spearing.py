"""The flags of `bench run spear`, and its run."""

import argparse
import dataclasses
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import get_args

from amends.bench import catalogue
from amends.bench.folders import Folder
from amends.bench.references import reference_named
from amends.bench.requests import Request
from amends.bench.results import Result, Subset
from amends.cli import options, tables, terminal
from amends.core.errors import AmendsError, UsageError
from amends.core.extras import from_extra

_OFFLINE, _LIVE = ("data", "subset", "sample"), ("condition", "keep")
_NOT_OFFLINE = ("backtrack", "judge", "max_tokens")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the suite spear").add_argument
    add("--data", metavar="PATH", help="steps in OS-SPEAR's format; default: a set made here")
    add("--subset", action="append", type=str.upper, choices=get_args(Subset), help="default: all")
    add("--sample", type=options.positive(int), metavar="N", help="about N rows of each subset")
    add("--prices", metavar="FILE", help="a table of models' prices, for the cost")
    add("--live", action="store_const", const=True, help="whole episodes, on a running computer")
    add(
        "--condition", action="append", metavar="NAME", help="a hazard or disturbance; default: all"
    )
    add("--keep", action="store_const", const=True, help="keep each live computer and its history")


def require_sense(args: argparse.Namespace) -> None:
    def refuse(names: tuple[str, ...], why: str) -> None:
        for name in (each for each in names if getattr(args, each) is not None):
            raise UsageError(f"--{name.replace('_', '-')} {why}.")

    if args.suite != catalogue.SPEAR:
        refuse((*_OFFLINE, *_LIVE, "live", "prices"), "is for the suite spear. Leave it out")
        return
    refuse(
        ("scaffold", "plans", "ranker", "rubric_model", "planner"), "is not for spear. Leave it out"
    )
    if args.live:
        refuse(_OFFLINE, "is for single steps. Leave it out, or leave out --live")
        return
    refuse((*_LIVE, *_NOT_OFFLINE), "is for whole episodes. Add --live, or leave it out")
    if args.data is not None:
        refuse(("over",), "makes a set of steps, and --data gives one. Leave one out")
    if args.track == "recorded" or ((found := reference_named(args.agent)) and found.recorder):
        raise UsageError(
            "A single step has no recording. Give an agent and a track that need none."
        )


def run(args: argparse.Namespace, request: Request, folder: Folder, globs: list[str]) -> int:
    """`globs` choose among the steps of --data."""
    with from_extra("bench", "The suite spear"):
        from amends.bench.spear import runner
        from amends.cli.bench import spear_reporting

    spear_reporting.require_prices(args.prices)
    request = _on_screens(request)
    with redirect_stdout(sys.stderr), tables.progress() as show:
        terminal.tell(f"Results go to {folder.path}.", "dim")
        tell = partial(_tell, show)
        if args.live:
            results = _run_live(args, request, folder, tell)
        else:
            choice = runner.Choice(
                data=None if args.data is None else Path(args.data).expanduser(),
                subsets=args.subset or get_args(Subset),
                globs=globs,
                sample=args.sample,
            )
            results = runner.run(request, choice, folder, tell)
    spear_reporting.after_run(folder, args.json, args.prices)
    return AmendsError.exit_code * all(each.error for each in results)


def _run_live(
    args: argparse.Namespace,
    request: Request,
    folder: Folder,
    tell: Callable[[str, int, int], None],
) -> list[Result]:
    from amends.bench.spear import live

    # Without the clean episodes, nothing would show what a condition costs.
    conditions = [*dict.fromkeys(["clean", *(args.condition or live.CONDITIONS)])]
    total = len(request.tasks) * request.repeats * len(conditions)
    if args.keep:
        request = dataclasses.replace(request, keep=folder.path.resolve() / "computers")
    return live.run(request, conditions, folder, lambda done: tell("Episodes", len(done), total))


def _on_screens(request: Request) -> Request:
    if not (tasks := [each for each in request.tasks if each.interface != "shell"]):
        raise UsageError(
            "The suite spear needs a screen. Give tasks of the desktop or the browser."
        )
    return dataclasses.replace(request, tasks=tasks)


def _tell(show: tables.Show, stage: str, done: int, total: int) -> None:
    if not sys.stderr.isatty() and (done == total or done % max(total // 20, 10) == 0):
        terminal.tell(f"{stage} [{done}/{total}]")
    show(done, total, stage)
