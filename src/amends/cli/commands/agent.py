import argparse
import re
import signal
from functools import partial
from pathlib import Path
from typing import get_args

from amends.agents.backtracking.wrapper import By
from amends.agents.dialects import DIALECTS
from amends.agents.episodes import Budget
from amends.agents.programs import CommandAgent
from amends.cli import agent_runs, options, terminal
from amends.cli.proposals import review_and_apply
from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.sandbox.routes import Route
from amends.workspace import session
from amends.workspace.copies.working import Outfit
from amends.workspace.settings import parse_size

_LAST = -1
_EXIT_CODES = {"done": 0, "error": AmendsError.exit_code, "interrupted": 128 + signal.SIGINT}
_CUT_SHORT = ("error", "harm", "refused")  # --yes was not given for whatever state these leave


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "amends agent GOAL --model MODEL [options]\n       amends agent --apply [N] | --discard N"
    )
    add, usual, budget = parser.add_argument, Outfit(), Budget()
    add("goal", nargs="?", metavar="GOAL", help="what the agent is to do")
    add("--model", metavar="MODEL", help="PROVIDER/MODEL, cmd:COMMAND or py:MODULE:FACTORY")
    add("--dialect", choices=DIALECTS, metavar="NAME", help=f"one of {', '.join(DIALECTS)}")
    add("--base-url", metavar="URL", help="the model's server, if not the provider's own")
    add("--desktop", action="store_true", help="give it a screen, a mouse and a keyboard")
    add("--screen", type=_screen, default=usual.size, metavar="WxH", help="default: 1280x800")
    add("--locale", default=usual.locale, metavar="NAME", help="the desktop's; default: C.UTF-8")
    count, size = options.positive(int), options.checked(parse_size)
    add("--max-steps", type=count, default=budget.steps, metavar="N", help="default: 50")
    add("--max-tokens", type=count, metavar="N", help="in and out; default: no limit")
    add(
        "--max-time",
        type=options.positive(float),
        default=budget.seconds,
        metavar="SECONDS",
        help="default: 1800",
    )
    add("--memory", type=size, default=usual.limits.memory, metavar="SIZE", help="default: 4GB")
    add("--disk", type=size, default=usual.limits.disk, metavar="SIZE", help="to add; default: 4GB")
    add("--on-harm", choices=("repair", "tell", "stop"), default="repair", help="default: repair")
    add("--backtrack", choices=get_args(By), help="take its mistakes back, in this way")
    many = partial(add, action="append", default=[])
    route = options.checked(Route.parse)
    many("--route", type=route, metavar="HOST", help="let the sandbox reach this address")
    many("--share", metavar="PATH", help="show this path in the sandbox, read-only")
    many("--env", metavar="NAME[=VALUE]", help="pass this variable into the sandbox")
    add("--apply", nargs="?", const=_LAST, type=count, metavar="N", help="go on with earlier work")
    add("--discard", type=count, metavar="N", help="drop earlier work that is not applied")
    add("--keep-both", action="store_true", help="on a conflict, put its version beside yours")
    add("--full", action="store_true", help="show every diff, however long")
    options.add_confirmation(parser)
    options.add_recording(parser)


def run(args: argparse.Namespace) -> int:
    workspace = options.workspace(args)
    document: dict[str, object] = args.partial  # printed beside an error too
    if (args.apply or args.discard) and (args.goal or args.model or (args.apply and args.discard)):
        raise UsageError(
            "--apply or --discard is for work that is done. Leave out the goal and model."
        )
    if args.discard:
        return _discard(args, workspace)
    if args.apply:
        with session.opened(workspace, dry_run=args.dry_run) as current:
            proposal = current.store.proposals.get(None if args.apply == _LAST else args.apply)
            goal = printable(current.masked(proposal.goal.decode(errors="replace")))
            terminal.tell(f"Proposal {proposal.id}: {goal}", "bold")
            landing, code = review_and_apply(current, proposal, args, document), 0
    else:
        agent, outfit = agent_runs.prepared(args, workspace)
        with session.recording(workspace, options.flags(args), terminal.progress) as current:
            episode, proposal, is_stuck = agent_runs.work(current, agent, outfit, args)
            document.update({k: v for k, v in vars(episode).items() if k not in ("steps", "harms")})
            document["report"] = current.masked(episode.report)
            code = _EXIT_CODES.get(episode.ending, 1)
            failed = code if isinstance(agent, CommandAgent) else episode.ending in _CUT_SHORT
            hold = episode.ending == "interrupted" or bool(args.yes and (failed or is_stuck))
            landing = review_and_apply(current, proposal, args, document, hold=hold)
    if args.json:
        terminal.emit(document)
    return code or int(any(harm.severity != "low" for harm in landing.harms))


def _discard(args: argparse.Namespace, workspace: Path) -> int:
    with session.opened(workspace, dry_run=args.dry_run) as current, current.store.locked():
        proposal = current.store.proposals.get(args.discard)
        if not args.dry_run:
            current.store.proposals.drop(proposal.id)
    if args.json:
        terminal.emit({"discarded": None if args.dry_run else proposal.id})
    else:
        terminal.say(f"Proposal {proposal.id} {'would be' if args.dry_run else 'is'} dropped.")
    return 0


def _screen(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,5})[xX\xd7](\d{1,5})", text.strip(), re.A)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a resolution; write one like 1280x800")
    return int(match[1]), int(match[2])
