import argparse

from amends.cli import terminal
from amends.preference import choosing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="prior, the file of `prefs fit`, or the folder of `prefs train` (default: only say)",
    )


def run(args: argparse.Namespace) -> int:
    model = choosing.model_in_use() if args.model is None else choosing.use(args.model)
    if args.json:
        terminal.emit({"in_use": model.name})
    else:
        terminal.say(f"`amends recover` ranks by {model.name}.")
    return 0
