import argparse

from amends.cli import terminal
from amends.cli.prefs import files
from amends.preference import choosing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL",
        help="prior, the file of `prefs fit`, or the folder of `prefs train` (default: only say)",
    )


def run(args: argparse.Namespace) -> int:
    earlier = choosing.model_in_use()
    model = earlier if args.model is None else choosing.use(args.model)
    if args.json:
        terminal.emit({"in_use": model.name})
    else:
        terminal.say(f"`amends recover` ranks by {model.name}.")
        files.say_what_is_replaced(earlier, model)
    return 0
