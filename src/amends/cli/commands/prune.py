import argparse

from amends.cli import options, terminal
from amends.core.wording import counted, numbered_steps, sized
from amends.workspace import session, upkeep
from amends.workspace.settings import parse_days, parse_size


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep-days",
        type=options.checked(parse_days),
        metavar="N",
        help="drop steps older than this (default: 30)",
    )
    parser.add_argument(
        "--max-size",
        type=options.checked(parse_size),
        metavar="SIZE",
        help="drop the oldest steps until the history fits in this",
    )
    parser.add_argument("-n", "--dry-run", action="store_true", help="only say what would go")
    parser.add_argument("-y", "--yes", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    with session.opened(options.workspace(args), dry_run=args.dry_run) as current:
        pruned = upkeep.prune(current, args.keep_days, args.max_size, dry_run=args.dry_run)
    kept, freed = pruned.kept, max(0, pruned.size_before - pruned.size)
    if args.json:
        terminal.emit(
            {
                "dropped": kept.dropped,
                "protected": kept.protected,
                "freed": freed,
                "size": pruned.size,
            }
        )
        return 0
    steps = counted(len(kept.dropped), "step")
    if args.dry_run:
        terminal.say(f"Would drop {steps}. The history takes {sized(pruned.size)}.")
    else:
        terminal.say(f"Dropped {steps} and freed {sized(freed)}; {sized(pruned.size)} remains.")
    if kept.protected:
        terminal.say(f"Kept for a standing harm or an open run: {numbered_steps(kept.protected)}.")
    if not kept.fits:
        terminal.say("What must be kept is larger than the size asked for.", "yellow")
    return 0
