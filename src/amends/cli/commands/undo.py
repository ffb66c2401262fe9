import argparse

from amends.cli import options
from amends.cli.moving import confirm_and_move
from amends.core.errors import ConflictError
from amends.workspace import session, undoing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "steps",
        nargs="*",
        type=options.step_number,
        metavar="STEP",
        help="default: the last agent step",
    )
    parser.add_argument(
        "--path", action="append", default=[], metavar="GLOB", help="take back only these paths"
    )
    parser.add_argument(
        "--keep-both",
        action="store_true",
        help="on a conflict, keep the present version and put the earlier one beside it",
    )
    options.add_confirmation(parser)


def run(args: argparse.Namespace) -> int:
    with session.opened(options.workspace(args), dry_run=args.dry_run) as current:
        folder = options.subfolder(args, current.workspace)
        preview = undoing.plan_undo(
            current, args.steps, args.path, keep_both=args.keep_both, folder=folder
        )
        if preview.conflicts and not args.keep_both:
            fix = "Add --keep-both to keep both versions, or --path GLOB to take back only some."
            raise ConflictError(preview.conflicts, fix)
        return confirm_and_move(current, preview, args)
