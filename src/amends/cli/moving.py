"""What `undo` and `rewind` share: show the move, ask, make it, report."""

import argparse
import sys

from amends.cli import listings, terminal
from amends.workspace.session import Session
from amends.workspace.undoing import Preview, require_exact


def confirm_and_move(session: Session, preview: Preview, args: argparse.Namespace) -> int:
    stream = sys.stderr if args.json else sys.stdout
    if preview.is_empty:
        terminal.write(stream, f"There is nothing to change to {preview.move.label}.")
    else:
        terminal.write(stream, f"To {preview.move.label}, Amends will:", "bold")
        listings.write_intentions(stream, preview.deltas)
    for note in preview.notes:
        terminal.write(stream, note, "yellow")

    step = None if args.dry_run else session.store.timeline.latest()
    notes = list(preview.notes)
    if not args.dry_run and not preview.is_empty:
        if not args.yes and not (
            terminal.can_ask() and terminal.ask("Go ahead? [y/N]") in terminal.YES
        ):
            raise terminal.unconfirmed()
        moved = session.mover.perform(preview.move)
        require_exact(moved)
        step = moved.step
        notes += moved.notes
        for note in moved.notes:
            terminal.write(stream, note, "yellow")
        if moved.changed:
            terminal.write(stream, f"Done, as step {step}.", "green")
            terminal.write(stream, f"  amends undo {step}    take it back")
    if args.json:
        changes = [delta.public() for delta in preview.deltas]
        terminal.emit(
            {"step": step, "conflicts": preview.conflicts, "changes": changes, "notes": notes}
        )
    return 0
