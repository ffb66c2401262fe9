import argparse
import os
import shlex
import time
from pathlib import Path

from amends.cli import options, tables, terminal
from amends.cli.prefs import files
from amends.core.errors import UsageError
from amends.core.wording import counted
from amends.preference import shelf
from amends.preference.embedded import provenance
from amends.preference.fine_tuning import Recipe, Trained, train
from amends.preference.text_folders import LONGEST, SHORTEST

_MOST_EPOCHS = 100
_HIGHEST_RATE = 0.01


def configure(parser: argparse.ArgumentParser) -> None:
    add, usual, whole = parser.add_argument, Recipe(), options.positive(int)
    add("files", nargs="*", metavar="FILE", help="judgments (default: your own)")
    add(
        "--base",
        default=usual.base,
        metavar="NAME",
        help="a model on Hugging Face, or its folder (default: %(default)s)",
    )
    add("--out", metavar="DIR", help="the folder to save it in (default: beside your judgments)")
    add("--epochs", type=whole, default=usual.epochs, metavar="N", help="default: %(default)s")
    add(
        "--learning-rate",
        type=options.positive(float),
        default=usual.learning_rate,
        metavar="RATE",
        help="default: %(default)s",
    )
    add(
        "--max-length",
        type=whole,
        default=usual.max_length,
        metavar="TOKENS",
        help="of a scenario and a plan together (default: %(default)s)",
    )
    add("--device", type=str.lower, help="cpu, cuda, cuda:N or mps (default: a GPU, if any)")
    add("--seed", type=int, default=0, help="for what is held out, and the order (default: 0)")


def run(args: argparse.Namespace) -> int:
    recipe, judgments = _recipe(args), files.judgments_in(args.files)
    out = Path(args.out).expanduser() if args.out else shelf.place(shelf.TEXT_MODEL)
    began = time.monotonic()
    with tables.progress() as show:
        trained = train(judgments, recipe, out, show)
    seconds, card = round(time.monotonic() - began, 1), trained.card
    if args.json:
        terminal.emit(
            {
                "base": card.base,
                "taught_by": card.taught_by,
                "held_out": card.held_out,
                "families_held_out": trained.families_held_out,
                "beats_chance": card.beats_chance,
                "prior": trained.prior,
                "device": trained.device,
                "seconds": seconds,
                "out": str(out),
            }
        )
    else:
        terminal.say(f"Trained {card.base} on {provenance(card.taught_by)}, in {seconds:,.0f} s.")
        _write_quality(trained)
        terminal.say(f"\nSaved in {out}.")
        terminal.say(f"  amends prefs use {shlex.quote(str(out))}    rank plans with it")
    return 0


def _recipe(args: argparse.Namespace) -> Recipe:
    if not SHORTEST <= args.max_length <= LONGEST:
        raise UsageError(f"--max-length is from {SHORTEST} to {LONGEST:,} tokens.")
    if args.epochs > _MOST_EPOCHS:
        raise UsageError(f"--epochs is at most {_MOST_EPOCHS}.")
    if args.learning_rate > _HIGHEST_RATE:
        raise UsageError(f"--learning-rate is at most {_HIGHEST_RATE}. Try 5e-5.")
    return Recipe(
        base=os.path.expanduser(args.base),
        epochs=args.epochs,
        learning_rate=args.learning_rate,
        max_length=args.max_length,
        device=args.device,
        seed=args.seed,
    )


def _write_quality(trained: Trained) -> None:
    own, prior, families = trained.card.held_out, trained.prior, trained.families_held_out
    kin = "1 family" if families == 1 else f"{families:,} families"
    terminal.say(f"Held out: {counted(own.judgments, 'judgment')} in {kin}, without ties.\n")
    measures = f"{own.log_loss:.3f}", f"{own.calibration_error:.3f}"
    rows = [["Text model", *_accuracy(own.accuracy, own.interval), *measures]]
    if prior:
        rows.append(["The stated prior", *_accuracy(prior.accuracy, prior.interval), "", ""])
    rows.append(["Chance", "50.0%", "", "0.693", ""])
    tables.write_table(["", "Accuracy", "95% interval", "Log loss", "Calibration error"], rows)
    if not trained.card.beats_chance:
        terminal.say(
            "\nIt does not beat chance: its interval reaches down to 50% or below. "
            "It needs more judgments, in more families of scenarios.",
            "yellow",
        )
    elif prior and prior.accuracy > own.accuracy:
        terminal.say("\nIt beats chance. The prior, which reads rehearsed scores, did better.")


def _accuracy(accuracy: float, interval: tuple[float, float]) -> list[str]:
    return [f"{accuracy:.1%}", f"{interval[0]:.1%} to {interval[1]:.1%}"]
