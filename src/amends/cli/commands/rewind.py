import argparse

from amends.cli import options
from amends.cli.moving import confirm_and_move
from amends.workspace import session, undoing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("step", type=options.step_number, metavar="STEP")
    options.add_confirmation(parser)


def run(args: argparse.Namespace) -> int:
    with session.opened(options.workspace(args), dry_run=args.dry_run) as current:
        return confirm_and_move(current, undoing.plan_rewind(current, args.step), args)
