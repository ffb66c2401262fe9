import argparse
import os
from itertools import islice

from amends.cli import options, tables, terminal
from amends.cli.prefs import files
from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import counted
from amends.preference import shelf
from amends.preference.agreement import agreement_of
from amends.preference.judgment_files import append_judgments
from amends.preference.scenario_files import read_scenarios

_MOST = 20_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="scenarios (default: those of `prefs plans`)")
    add("--out", required=True, metavar="FILE", help="a new file, apart from people's judgments")
    add("--count", type=options.positive(int), default=1150, metavar="N", help="default: 1150")
    add("--kappa", type=options.positive(float), default=0.15, help="agreement; default: 0.15")
    add("--random", action="store_true", help="take random pairs, not those that teach the most")
    add("--seed", type=int, default=0, metavar="S", help="of tastes and noise; default: 0")


def run(args: argparse.Namespace) -> int:
    with from_extra("prefs", "Simulating raters"):
        from amends.preference.picking import Picker
        from amends.preference.simulation import Raters
    if args.kappa > 1 or args.count > _MOST:
        raise UsageError(f"--kappa is at most 1, and --count at most {_MOST:,}.")
    out = files.path_of(args.out, "")
    if out.suffix.lower() != ".jsonl":
        raise UsageError("Judgments are kept as JSON Lines. Give --out a name that ends in .jsonl.")
    if os.path.lexists(out) or out.resolve() == shelf.place(shelf.JUDGMENTS):
        raise UsageError(
            f"Simulated judgments go in a new file of their own, and not in {files.shown(out)}. "
            "Give --out another."
        )
    scenarios = read_scenarios(files.path_of(args.file, shelf.PLANS))
    raters, judgments = Raters(scenarios, args.kappa, args.seed), []
    picker = Picker(scenarios, seed=args.seed, chosen=not args.random)
    with tables.progress() as show:
        for judgment in islice(raters.judging(picker), args.count):
            judgments.append(judgment)
            show(len(judgments), args.count, "simulated judgments")
    append_judgments(out, judgments)
    agreement = agreement_of(judgments)
    if args.json:
        about = {"judgments": len(judgments), "by": "simulation", "agreement": agreement}
        terminal.emit({**about, "out": str(out)})
        return 0
    terminal.say(f"{files.shown(out)} has {counted(len(judgments), 'simulated judgment')}.")
    if agreement:
        terminal.say(
            f"The noise is set for κ = {args.kappa:g}. On {counted(agreement.pairs, 'pair')} "
            "with two raters, it came to {:.2f} ({:.2f} to {:.2f}).".format(
                agreement.kappa, *agreement.interval
            )
        )
    if len(judgments) < args.count:
        terminal.say("The raters have judged every pair.", "yellow")
    terminal.say(
        f"  amends prefs fit{files.argument(args.out)} --out model.json    learn from them"
    )
    return 0
