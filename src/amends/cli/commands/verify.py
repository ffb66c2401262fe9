import argparse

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
        objects, problems = found.objects, found.problems
        advice = "  amends verify --repair    store again what is still in the workspace"
        if args.repair:
            advice = (
                "That cannot be mended from the workspace. `amends cat` still reads every other "
                f"file.\nTo start a new history, move this one aside: {current.store.folder}"
            )
    except DamagedStoreError as error:
        objects, problems, advice = 0, [error.detail], str(error).partition("\n")[2]
    if args.json:
        terminal.emit({"ok": not problems, "objects": objects, "problems": problems})
    elif problems:
        terminal.say("\n  ".join(["The history is damaged:", *problems]), "red")
        terminal.say(advice)
    else:
        terminal.say(f"The history is sound: {counted(objects, 'object')} checked.", "green")
    return int(bool(problems))
