import argparse
import os
import shlex
import sys
from pathlib import Path

from amends.cli import options, terminal
from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import counted, printable
from amends.preference import shelf
from amends.preference.records import Scenario
from amends.preference.scenario_files import read_scenarios


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="scenarios with plans; default: `prefs plans`' own")
    add(
        "--episodes",
        nargs="+",
        action="extend",
        metavar="DIR",
        help="compare whole trajectories, from two or more folders of bench results",
    )
    add("--out", metavar="FILE", help="add the judgments here; default: where `prefs fit` looks")
    add("--port", type=options.checked(_port), metavar="N", help="default: a free one")
    add("--rater", metavar="NAME", help="who rates; default: the page asks")
    add(
        "--twice",
        type=options.share,
        default=0.2,
        metavar="SHARE",
        help="of the pairs, for a second rater; default: 0.2",
    )
    add("--seed", type=int, default=0, metavar="S", help="for the order of pairs and sides")


def run(args: argparse.Namespace) -> int:
    with from_extra("prefs", "The page for raters"):
        from amends.preference.picking import Picker
        from amends.web.collecting.serving import collecting

    scenarios = _scenarios(args)
    picker = Picker(scenarios, twice=args.twice, seed=args.seed)
    if not picker.pairs:
        raise UsageError("The two sides of every pair are the same, so there is nothing to judge.")
    out = Path(args.out).expanduser().absolute() if args.out else shelf.place(shelf.JUDGMENTS)
    if not args.episodes and os.path.realpath(out) == os.path.realpath(_plans(args)):
        raise UsageError("--out names the file of plans. Give the judgments a file of their own.")
    with (
        collecting(scenarios, picker, out, port=args.port, rater=args.rater) as (server, desk),
        server.stopped_by_signals(),
    ):
        before = len(desk.judgments())
        if args.json:
            terminal.emit({"url": server.url, "out": str(out), "pairs": picker.pairs})
        else:
            terminal.say(server.url, "bold")
        sys.stdout.flush()
        terminal.tell(
            f"Open this address to compare {counted(picker.pairs, 'pair')}. Whoever has it can "
            f"read and judge them.\nJudgments go to {out}. Ctrl-C stops."
        )
        server.run()
        _say_what_is_next(len(desk.judgments()), before, out, "rate" if args.episodes else "fit")
    return 0


def _say_what_is_next(stored: int, before: int, out: Path, act: str) -> None:
    if not stored:
        terminal.tell(f"Stopped. No judgments are stored yet; `amends prefs {act}` will need some.")
        return
    file = (
        "" if out == shelf.place(shelf.JUDGMENTS) and act == "fit" else f" {shlex.quote(str(out))}"
    )
    terminal.tell(
        f"Stopped. {counted(stored, 'judgment')} stored in {out}, {max(stored - before, 0):,} new."
        f"\n  amends prefs {act}{file}    learn from them"
    )


def _scenarios(args: argparse.Namespace) -> list[Scenario]:
    if args.episodes:
        if args.file:
            raise UsageError("Give a file of plans or --episodes, and not both.")
        from amends.bench.trajectories import scenarios_from

        return scenarios_from([Path(each).expanduser() for each in args.episodes])
    make = "  amends prefs plans    make several plans for each scenario"
    if not args.file and not _plans(args).exists():
        raise UsageError(f"There are no plans to compare yet.\n{make}")
    if _plans(args).is_dir():
        raise UsageError(
            f"{printable(str(_plans(args)))} is a folder. For folders of results, use --episodes."
        )
    found = [each for each in read_scenarios(_plans(args)) if len(each.options) > 1]
    if not found:
        raise UsageError(f"No scenario in {printable(str(_plans(args)))} has two plans.\n{make}")
    return found


def _plans(args: argparse.Namespace) -> Path:
    return Path(args.file).expanduser() if args.file else shelf.place(shelf.PLANS)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 6 and int(text) < 2**16):
        raise ValueError(f"{text!r} is not a port, from 0 to 65535")
    return int(text)
