"""The flags of `bench run replay`, and its run."""

import argparse
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import get_args

from amends.bench import catalogue
from amends.bench.folders import Folder
from amends.bench.references import reference_named
from amends.bench.requests import Request
from amends.bench.results import Replay, Source, Strategy
from amends.cli import options, tables, terminal
from amends.core.errors import AmendsError, UsageError
from amends.core.extras import from_extra
from amends.core.wording import printable
from amends.preference.choosing import is_judge

_ALL = "all"
_BUDGETS = (1, 3, 10)
_MOST = {"depth": 50, "samples": 100, "budget": 1000, "restarts": 100, "rounds": 20}
_FLAGS = (*_MOST, "over", "drift", "strategy", "analyst", "analyst_url", "reference", "reuse")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the suite replay").add_argument
    many, count = partial(add, action="append"), options.positive(int)
    add("--over", metavar="SUITE", help="the path of your own tasks, for spear too")
    add(
        "--reference",
        action="store_const",
        const=True,
        help="drift from the reference solutions, and not from the agent's own successes",
    )
    add("--drift", choices=get_args(Source), help="default: model if the agent is one, else slips")
    many("--depth", type=count, metavar="N", help="steps of drift; default: 1 and 5")
    add("--samples", type=count, metavar="N", help="for each trajectory and depth; default: 2")
    add("--reuse", metavar="DIR", help="take the samples from another run of replay")
    many("--strategy", choices=[*get_args(Strategy), _ALL], help="default: to-error")
    many(
        "--budget",
        type=_budget,
        metavar="N",
        help="steps to recover in, or all for 1, 3 and 10; default: 10",
    )
    add("--restarts", type=count, metavar="K", help="measure Success@K on failed episodes")
    add("--rounds", type=count, metavar="N", help="detect, recover and go on, N times")
    add("--analyst", metavar="MODEL", help="sums up, and names E and R; default: the agent's model")
    add("--analyst-url", metavar="URL", help="its server, if it is not the agent's model")


def suite_of(args: argparse.Namespace) -> str:
    given = [name for name in _FLAGS if getattr(args, name) is not None]
    if args.suite == catalogue.SPEAR:
        given = [name for name in given if name != "over"]
    if given and args.suite != catalogue.REPLAY:
        raise UsageError(
            f"--{given[0].replace('_', '-')} is for the suite replay. For your own tasks, write "
            "`amends bench run replay --over PATH`."
        )
    if args.reuse is not None and args.over is None:
        theirs = Folder(Path(args.reuse).expanduser()).schedule().replay
        if theirs and theirs.over != Replay().over:
            raise UsageError(f"That run was over {printable(theirs.over)}. Give the same --over.")
    return str(args.suite if args.over is None else args.over)


def run(args: argparse.Namespace, request: Request, folder: Folder) -> int:
    with from_extra("bench", "The suite replay"):
        from amends.bench.replay import runner
    from amends.cli.bench import replay_reporting

    reused = Folder(Path(args.reuse).expanduser()) if args.reuse is not None else None
    replay = _replay(args, request)
    with redirect_stdout(sys.stderr), tables.progress() as show:
        terminal.tell(f"Results go to {folder.path}.", "dim")
        results = runner.run(request, replay, folder, partial(_tell, show), reused)
    replay_reporting.after_run(folder, args.json)
    return AmendsError.exit_code * all(each.error for each in results)


def _budget(text: str) -> int | str:
    if "," in text:
        raise argparse.ArgumentTypeError("give one number, and the flag again for another")
    return text if text == _ALL else int(options.positive(int)(text))


def _tell(show: tables.Show, stage: str, done: int, total: int, news: str) -> None:
    if news and not sys.stderr.isatty():
        terminal.tell(f"{stage} [{done}/{total}] {news}")
    show(done, total, stage)


def _replay(args: argparse.Namespace, request: Request) -> Replay:
    _require_sense(args, request)
    usual, model = Replay(), args.agent if is_judge(args.agent) else None
    strategies, analyst = args.strategy or usual.strategies, args.analyst or model
    budgets = {n for each in args.budget or () for n in (_BUDGETS if each == _ALL else [each])}
    is_scripted = bool(reference_named(args.agent)) or args.agent.startswith("cmd:")
    return Replay(
        over="work" if request.suite.source == catalogue.REPLAY else request.suite.source,
        own=not (is_scripted or args.reference),
        drift=args.drift or ("model" if model else "slips"),
        depths=tuple(sorted({*(args.depth or usual.depths)})),
        samples=args.samples or usual.samples,
        strategies=tuple(s for s in get_args(Strategy) if s in strategies or _ALL in strategies),
        budgets=tuple(sorted(budgets or usual.budgets)),
        analyst=None if analyst == "none" else analyst,
        analyst_url=args.analyst_url or (args.base_url if model and analyst == model else None),
        restarts=args.restarts or 0,
        rounds=args.rounds or 0,
    )


def _require_sense(args: argparse.Namespace, request: Request) -> None:
    for name, most in _MOST.items():
        given = getattr(args, name) or []
        amounts = given if isinstance(given, list) else [given]
        if any(each != _ALL and each > most for each in amounts):
            raise UsageError(f"--{name} is at most {most:,}.")
    for name in ("scaffold", "plans", "ranker", "rubric_model", "planner", "backtrack"):
        if getattr(args, name, None):
            raise UsageError(
                f"The suite replay measures the agent alone. Leave out --{name.replace('_', '-')}."
            )
    if request.setting.track == "recorded":
        raise UsageError(
            "In the suite replay an agent returns by its own actions, with no recording.\n"
            "Leave out --track recorded, and give an agent that needs none."
        )
    if args.drift == "model" and reference_named(args.agent):
        raise UsageError(
            f"{args.agent} is a script, and has no model to drift by. Use --drift slips."
        )
    if args.analyst_url and not (args.analyst or is_judge(args.agent)):
        raise UsageError("--analyst-url is an analyst's. Add --analyst PROVIDER/MODEL.")
    fixed = [name for name in ("drift", "depth", "samples", "reference") if getattr(args, name)]
    if args.reuse is not None and fixed:
        raise UsageError(f"With --reuse the samples are made already. Leave out --{fixed[0]}.")
