import argparse

from amends.cli import options, terminal
from amends.workspace import recovering, session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("harms", nargs="+", metavar="HARM", help="an id from `amends harms`")
    parser.add_argument("-y", "--yes", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    with session.opened(options.workspace(args)) as current:
        accepted = recovering.accept(current, args.harms)
    if args.json:
        terminal.emit({"accepted": args.harms})
    else:
        lines = [f"Accepted {harm.id}: {harm.summary}" for harm in accepted]
        terminal.say("\n".join(lines) or "That was accepted already.")
    return 0
