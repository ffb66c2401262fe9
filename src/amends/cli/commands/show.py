import argparse
from itertools import islice

from amends.cli import listings, options, terminal
from amends.core.wording import printable
from amends.resources.files.changes import Delta
from amends.resources.git.layout import repository_of
from amends.workspace import reading, session

_STYLES = {"+": "green", "-": "red", "@": "dim"}
_MOST_LINES = 60
_MOST_DIFFS = 50


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("step", type=options.step_number, metavar="STEP")
    parser.add_argument("--full", action="store_true", help="every diff, however long, and .git")


def run(args: argparse.Namespace) -> int:
    with session.opened(options.workspace(args)) as current:
        deltas = reading.changes(current, args.step).listed
        if args.json:
            terminal.emit({"changes": [delta.public() for delta in deltas]})
            return 0
        step = current.store.timeline.step(args.step)
        terminal.say(f"Step {step.id}, by {step.by}: {_text(step.label)}", "bold")
        if (started := current.store.timeline.run(step.run)) and started.goal:
            terminal.say(f"Goal: {_text(started.goal)}")
        terminal.say(listings.tally(deltas) or "The state before this step was pruned.")
        terminal.say()
        shown = [delta for delta in deltas if args.full or not repository_of(delta.path)]
        with_diffs = args.full or (step.id and len(shown) <= _MOST_DIFFS)
        for delta in shown:
            change = delta.public().change
            terminal.say(f"{change:9}{listings.named(delta)}", "bold" if with_diffs else "")
            if with_diffs:
                _write_diff(current, delta, None if args.full else _MOST_LINES)
        if not with_diffs:
            terminal.tell(f"  amends show {step.id} --full    with diffs")
    return 0


def _write_diff(current: session.Session, delta: Delta, most: int | None) -> None:
    lines = reading.details(current, delta)
    for sign, line in islice(lines, most):
        text = printable(line if most is None else line[:400], keep="\t")
        terminal.say(f"  {sign}{text}", _STYLES.get(sign, ""))
    if rest := sum(1 for _ in lines):
        terminal.say(f"  ... {rest:,} more lines with --full", "dim")


def _text(stored: bytes) -> str:
    return printable(stored.decode(errors="replace"))
