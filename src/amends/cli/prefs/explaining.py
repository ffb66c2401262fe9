import argparse
from pathlib import Path

import msgspec

from amends.cli import tables, terminal
from amends.cli.prefs import files
from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import printable
from amends.preference import choosing, shelf
from amends.preference.embedded import Fitted, is_model, read_model

_PAGE = "explain.html"
_SHORT = ["Compr.", "Focus", "Success", "Speed", "Lasting", "No harm", "Comm.", "Auton."]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="a fitted model, or judgments (default: the model in use, else your judgments)",
    )
    add("--html", metavar="FILE", help="where to write the plots (default: with your history)")


def run(args: argparse.Namespace) -> int:
    with from_extra("prefs", "Explaining"):
        from amends.web.explanation import is_explanation, page_of
    page = files.path_of(args.html, _PAGE)
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise UsageError(f"Give --html a file's name that ends in .html, not {files.shown(page)}.")
    if page.exists() and not is_explanation(page):
        raise UsageError(f"{files.shown(page)} holds something else. Give --html another file.")
    model, kept_prior = _explained(args.files)
    title = f"The stated prior, as {kept_prior}" if kept_prior else model.model.name
    title = f"{title[0].upper()}{title[1:]}."
    shelf.write_whole(page, page_of(title, model).encode(errors="replace"))
    if args.json:
        parts = msgspec.to_builtins({"weights": model.profiles, "themes": model.themes})
        about = {"taught_by": model.taught_by, "kept_prior": kept_prior, "html": str(page)}
        terminal.emit({**parts, **about})
        return 0
    terminal.say(title, "bold")
    _write_weights(model)
    _write_themes(model)
    terminal.say(f"\nPlots, with intervals: {printable(page.absolute().as_uri())}")
    return 0


def _explained(names: list[str]) -> tuple[Fitted, str | None]:
    in_use = Path(choosing.name_in_use())
    if not names and in_use == shelf.place(shelf.MODEL):
        return read_model(in_use), None
    if len(names) == 1 and is_model(path := files.path_of(names[0], "")):
        return read_model(path), None
    with from_extra("prefs", "Explaining"):
        from amends.preference.fitting import model_of
    if not names:
        terminal.tell(
            f"`amends recover` ranks by {choosing.model_in_use().name}. This is what "
            "`amends prefs fit` would make of your judgments.",
            "dim",
        )
    return model_of(files.judgments_in(names))


def _write_weights(model: Fitted) -> None:
    rows = [
        [
            each.title,
            f"{each.judgments:,}",
            *(f"{s.weight:.0%}{'*' if s.has_moved else ' '}" for s in each.shares.values()),
        ]
        for each in model.profiles
    ]
    tables.write_table(["Situation", "Judged", *_SHORT], rows)
    terminal.say("Shares of the whole weight. * The prior's lies outside the 95% interval.", "dim")


def _write_themes(model: Fitted) -> None:
    for heading, in_rubric in (
        ("Reasons within the rubric", True),
        ("What the rubric misses", False),
    ):
        if themes := [each for each in model.themes if each.in_rubric == in_rubric]:
            terminal.say(f"\n{heading}", "bold")
        for each in themes:
            example = "".join(f'    "{text[:80]}"' for text in each.examples[:1])
            terminal.say(printable(f"{each.reasons:6,}  {each.title}{example}"))
    if not model.themes:
        terminal.say("\nNo rater gave a reason.")
