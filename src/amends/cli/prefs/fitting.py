import argparse
import os
from typing import TYPE_CHECKING

from msgspec.structs import replace

from amends.cli import tables, terminal
from amends.cli.prefs import files
from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import counted, printable
from amends.preference import choosing, shelf
from amends.preference.embedded import PRIOR, Fitted, is_model, provenance, write_model

if TYPE_CHECKING:
    from amends.preference.fitting import Fit

_TITLES = {"fitted": "fitted, by situation", "fixed": "fitted, fixed", "prior": "the stated prior"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="judgments (default: yours, and the last fit's)")
    add("--out", metavar="FILE", help="save the model here, and do not put it in use")
    add("-n", "--dry-run", action="store_true", help="report the fit and save nothing")
    add("--seed", type=int, default=0, metavar="S", help="of the held-out split; default: 0")


def run(args: argparse.Namespace) -> int:
    with from_extra("prefs", "Fitting"):
        from amends.preference.fitting import fit
    out = files.path_of(args.out, shelf.MODEL)
    if out.resolve() == shelf.place(shelf.MODEL):
        args.out = None
    if args.out is not None and os.path.lexists(out) and not is_model(out):
        raise UsageError(f"{files.shown(out)} holds something else. Give --out another file.")
    found = fit(files.judgments_in(args.files), args.seed)
    is_saved, earlier = not found.kept_prior and not args.dry_run, choosing.model_in_use()
    if is_saved and args.out is None:
        choosing.adopt(_sourced(found, args))
    elif is_saved:
        write_model(out, _sourced(found, args))
    in_use = found.model.model if is_saved and args.out is None else earlier
    kept = "The prior is kept" if in_use is PRIOR else "Nothing is learned beyond the prior"
    if args.json:
        keys = {name: value for name, value in vars(found).items() if name != "model"}
        kappa = found.agreement and found.agreement.kappa
        saved = {"out": str(out) if is_saved else None, "in_use": in_use.name}
        terminal.emit({**keys, "taught_by": found.model.taught_by, "kappa": kappa, **saved})
        if found.kept_prior:
            terminal.tell(f"{kept}: {found.kept_prior}.", "yellow")
        return 0
    _write(found)
    terminal.say()
    if found.kept_prior:
        terminal.say(f"{kept}: {found.kept_prior}.", "yellow")
    elif is_saved:
        terminal.say(f"Saved in {files.shown(out)}.")
    terminal.say(f"`amends recover` {'still ' * (not is_saved)}ranks by {in_use.name}.")
    files.say_what_is_replaced(earlier, in_use)
    _write_hints(found, args.out, is_saved, in_use is PRIOR)
    return 0


def _write_hints(found: "Fit", out: str | None, is_saved: bool, is_prior: bool) -> None:
    if found.kept_prior:
        terminal.say("  amends prefs collect    make more judgments")
    elif is_saved:
        terminal.say(f"  amends prefs explain{files.argument(out)}    see what was learned")
    if is_saved and out is not None:
        terminal.say(f"  amends prefs use{files.argument(out)}    rank by it")
    elif not is_prior:
        terminal.say("  amends prefs use prior    go back to the stated prior")


def _sourced(found: "Fit", args: argparse.Namespace) -> Fitted:
    """Simulated judgments are a trial, and must not be pooled with the user's own later."""
    paths = [] if "simulation" in found.model.taught_by else files.judgment_files(args.files)
    names = (printable(str(each.absolute())) for each in paths if each.is_file())
    return replace(found.model, sources=tuple(names))


def _write(found: "Fit") -> None:
    scenarios = f", of {counted(found.families, 'distinct scenario')}" * bool(found.families)
    usable = " that a fit can use" * bool(found.unusable)
    terminal.say(f"{provenance(found.model.taught_by).capitalize()}{usable}{scenarios}.", "bold")
    if found.unusable:
        terminal.say(
            f"Left out: {counted(found.unusable, 'judgment')} with neither measured scores nor "
            "ratings of both plans. `amends prefs train` and `amends prefs rate` can use such.",
            "yellow",
        )
    if found.self_rated:
        terminal.say(
            f"In {found.self_rated:,}, the rater's own ratings stand for scores. People rate their "
            "choice higher, so accuracy on those is flattered."
        )
    if agreed := found.agreement:
        terminal.say(
            f"Cohen's κ is {agreed.kappa:.2f} ({agreed.interval[0]:.2f} to "
            f"{agreed.interval[1]:.2f}), over {counted(agreed.pairs, 'pair')} with two raters."
        )
    elif found.judgments:
        terminal.say("There is no Cohen's κ, as no pair has two raters.")
    if found.held_out:
        _write_held_out(found)
    elif not found.kept_prior:
        terminal.say("Nothing can be held out: that needs two scenarios, and more than ties.")


def _write_held_out(found: "Fit") -> None:
    fitted, prior = found.held_out["fitted"], found.held_out["prior"]
    terminal.say(f"\nOn held-out scenarios ({counted(fitted.judgments, 'judgment')}, no ties):")
    rows = [
        [
            _TITLES[name],
            f"{each.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*each.interval),
            f"{each.log_loss:.3f}",
            f"{each.calibration_error:.3f}",
        ]
        for name, each in found.held_out.items()
    ]
    header = ["Weights", "Accuracy", "95% interval", "Log loss", "Calibration error"]
    tables.write_table(header, rows)
    if not found.kept_prior and fitted.log_loss >= prior.log_loss:
        terminal.say("There, the fit does no better than the prior.", "yellow")
