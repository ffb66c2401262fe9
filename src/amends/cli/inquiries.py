"""The flags and the output of `recover --check` and `recover --model`."""

import argparse
import re
import shlex
from functools import partial
from typing import TextIO

from amends.cli import options, terminal
from amends.core.errors import UsageError
from amends.core.records import Outcome
from amends.core.wording import counted, printable
from amends.workspace.questions import Questions
from amends.workspace.recovering import Assessment

_LINES_SHOWN = 8
_TELLING = re.compile(r"fail|error|not ok|assert|^E |stopped:|\*\*\*", re.I)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    seconds = partial(add, type=float, metavar="SECONDS")
    add("--check", metavar="CMD", help="find the step that broke this, and try each plan on it")
    seconds("--check-timeout", default=Questions.check_seconds, help="for each run; default: 300")
    add("--model", metavar="PROVIDER/MODEL", help="let it judge the steps and propose plans")
    add("--goal", default="", metavar="TEXT", help="what the agent was asked to do")
    add("--proposals", type=int, default=Questions.proposals, metavar="N", help="default: 3")
    add("--base-url", metavar="URL", help="the model's server, if not the provider's own")
    seconds(
        "--model-timeout", default=Questions.model_seconds, help="for each answer; default: 300"
    )
    add(
        "--since", type=options.step_number, metavar="STEP", help="check and judge only later steps"
    )


def questions(args: argparse.Namespace) -> Questions:
    def consent(weaker: str) -> bool:
        terminal.tell(weaker, "yellow")
        return bool(args.yes) or (
            terminal.can_ask() and terminal.ask("Run it so? [y/N]") in terminal.YES
        )

    if args.check and (words := [each for each in args.harms if not re.match(r"\d+-", each)]):
        line = printable(shlex.quote(" ".join([args.check, *words])))
        raise UsageError(f"A check is one argument. Quote it:\n  amends recover --check {line}")
    return Questions(
        check=args.check,
        check_seconds=args.check_timeout,
        since=args.since,
        consent=consent,
        model=args.model,
        base_url=args.base_url,
        model_seconds=args.model_timeout,
        goal=args.goal,
        proposals=args.proposals,
        recall="only" if args.plan is not None else "first" if args.harms else "no",
    )


def write_account(stream: TextIO, found: Assessment) -> None:
    if (inquiry := found.inquiry) is None:
        return
    if inquiry.diagnosis and inquiry.diagnosis.standing == "passes":
        terminal.write(stream, "The check passes now.", "green")
    elif inquiry.diagnosis:
        runs = inquiry.diagnosis.runs
        search = f", and {counted(runs, 'run')} of it found the cause" if runs else ""
        lines = inquiry.output.strip().splitlines()
        telling = [line for line in lines if _TELLING.search(line)]
        lines = (telling or lines)[-_LINES_SHOWN:]
        terminal.write(stream, f"The check fails now{search}.", "bold")
        for line in lines:
            terminal.write(stream, f"  | {line[:200]}", "dim")
    for harm in found.excused:
        terminal.write(stream, f"Asked for, in the model's view: {harm.summary}", "yellow")
    for note in found.notes:
        terminal.write(stream, note, "yellow")
    if inquiry.adviser and (spent := inquiry.adviser.spent).requests:
        terminal.write(stream, spent.described(), "dim")


def document(found: Assessment, outcome: Outcome | None) -> dict[str, object]:
    if (inquiry := found.inquiry) is None:
        return {}
    keys: dict[str, object] = {"harms": found.harms, "notes": found.notes}
    if (diagnosis := inquiry.diagnosis) and inquiry.checker:
        keys["check"] = {
            "standing": diagnosis.standing,
            "steps": diagnosis.steps,
            "runs_to_find": diagnosis.runs,
            "runs": len(inquiry.checker.results),
            "sandboxed": inquiry.sandboxed,
            "passes": outcome.check if outcome else diagnosis.standing == "passes",
        }
    if inquiry.adviser:
        keys |= {"model": inquiry.adviser.spent, "excused": found.excused}
    return keys


def has_failed(found: Assessment, outcome: Outcome | None, args: argparse.Namespace) -> bool:
    """Whether the check used to pass and does not, and the user has not let that be."""
    if not found.inquiry or not (diagnosis := found.inquiry.diagnosis):
        return False
    is_let_be = diagnosis.finding and all(f.kind != "check" for f, _ in found.inquiry.added)
    if diagnosis.standing == "inconclusive" or is_let_be or args.harms:
        return False
    return not (outcome.check if outcome else diagnosis.standing == "passes")
