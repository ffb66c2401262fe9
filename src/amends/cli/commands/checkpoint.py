import argparse

from amends.cli import options, terminal
from amends.workspace import session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--message", default="", metavar="TEXT", help="the step's label")
    options.add_recording(parser)


def run(args: argparse.Namespace) -> int:
    flags = options.flags(args)
    with session.recording(options.workspace(args), flags, terminal.progress) as current:
        previous = current.store.timeline.latest()
        step = current.checkpoint(args.message, flags)
    if args.json:
        terminal.emit({"step": step})
    else:
        terminal.say(
            f"Nothing changed since step {step}." if step == previous else f"Recorded step {step}."
        )
    return 0
