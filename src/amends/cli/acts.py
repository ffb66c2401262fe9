"""A command that has acts of its own, as `amends bench run`."""

import argparse
from collections.abc import Mapping
from importlib import import_module


def configure(
    parser: argparse.ArgumentParser, package: str, table: Mapping[str, tuple[str, str]]
) -> None:
    """`table` gives each act's module in `package`, and a line on it."""
    acts = parser.add_subparsers(metavar="ACT", required=True)
    for name, (module, text) in table.items():
        own = acts.add_parser(
            name,
            help=text,
            description=f"{text[0].upper()}{text[1:]}.",
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        # Suppressed, or it would undo a --json that came before.
        own.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON document"
        )
        act = import_module(f"{package}.{module}")
        act.configure(own)
        own.set_defaults(act=act.run)


def run(args: argparse.Namespace) -> int:
    code: int = args.act(args)
    return code
