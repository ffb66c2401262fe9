import argparse
import dataclasses

from amends.cli import options, terminal
from amends.core.errors import DamagedStoreError
from amends.core.wording import counted
from amends.workspace import session, upkeep


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repair",
        action="store_true",
        help="store again whatever damaged content is still in the workspace",
    )


def run(args: argparse.Namespace) -> int:
    try:
        with session.opened(options.workspace(args)) as current:
            found = upkeep.verify(current, repair=args.repair)
        advice = "  amends verify --repair    mend what can be, and keep the rest usable"
        if args.repair:
            advice = f"To start a new history, move this one aside: {current.store.folder}"
    except DamagedStoreError as error:
        found, advice = upkeep.Verified(0, [error.detail], []), str(error).partition("\n")[2]
    if args.json:
        terminal.emit({"ok": not found.problems, **dataclasses.asdict(found)})
        return int(bool(found.problems))
    if found.lost:
        heading = "This could not be mended, and is now marked as left out:"
        terminal.say("\n  ".join([heading, *found.lost]), "yellow")
    if found.problems:
        terminal.say("\n  ".join(["The history is damaged:", *found.problems]), "red")
        terminal.say(advice)
    else:
        terminal.say(f"The history is sound: {counted(found.objects, 'object')} checked.", "green")
    return int(bool(found.problems))
