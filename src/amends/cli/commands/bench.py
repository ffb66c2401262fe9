import argparse
from importlib import import_module

ACTS = {
    "list": ("listing", "list the tasks of a suite"),
    "run": ("running", "set an agent to a suite's tasks"),
    "check": ("checking", "prove that tasks are sound"),
    "report": ("reporting", "sum up folders of results"),
    "show": ("showing", "tell one episode from its record"),
    "compare": ("comparing", "compare two folders of results, task by task"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    acts = parser.add_subparsers(metavar="ACT", required=True)
    for name, (module, text) in ACTS.items():
        own = acts.add_parser(
            name,
            help=text,
            description=f"{text.capitalize()}.",
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        # Suppressed, or it would undo a --json that came before.
        own.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON document"
        )
        act = import_module(f"amends.cli.bench.{module}")
        act.configure(own)
        own.set_defaults(act=act.run)


def run(args: argparse.Namespace) -> int:
    code: int = args.act(args)
    return code
