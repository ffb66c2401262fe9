import argparse
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path

from amends.cli import options, tables, terminal
from amends.core.errors import UsageError
from amends.core.wording import listed, printable
from amends.preference.embedded import provenance
from amends.preference.judgment_files import read_comparisons
from amends.preference.ratings import RESAMPLES, Comparison, Ratings, ratings_of


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="a table with model_a, model_b and winner; or two or more folders of bench results",
    )
    add(
        "--resamples",
        type=options.positive(int),
        default=RESAMPLES,
        metavar="N",
        help=f"for the intervals (default: {RESAMPLES})",
    )
    add("--seed", type=int, default=0, metavar="S", help="of the resamples (default: 0)")


def run(args: argparse.Namespace) -> int:
    paths = [Path(os.path.expanduser(each)) for each in args.files]
    paths = list({os.path.realpath(path): path for path in paths}.values())
    warnings = ["A path that was given twice counts once."] * (len(paths) < len(args.files))
    if any(map(os.path.isdir, paths)):
        comparisons, of_folders = _duels(paths)
        warnings += of_folders
    else:
        comparisons, of_tables = _tables(paths)
        warnings += of_tables
    with tables.progress() as show:
        ratings = ratings_of(
            comparisons,
            resamples=args.resamples,
            seed=args.seed,
            progress=lambda done: show(done, args.resamples, "resamples"),
        )
    ratings = replace(ratings, warnings=(*warnings, *ratings.warnings))
    if args.json:
        terminal.emit(document_of(ratings))
        _warn(ratings)
    else:
        write_ratings(ratings)
    return 0


def document_of(ratings: Ratings) -> dict[str, object]:
    by_name = {name: asdict(each) for name, each in ratings.by_name.items()}
    return {"ratings": by_name, "warnings": list(ratings.warnings)}


def write_ratings(ratings: Ratings) -> None:
    """The table, and then the warnings on standard error."""
    rows = [
        [
            name if len(name) <= 60 else f"{name[:40]}…{name[-19:]}",
            f"{each.elo:.0f}",
            "{:.0f} to {:.0f}".format(*each.interval),
            *(f"{count:,}" for count in (each.wins, each.losses, each.ties)),
        ]
        for name, each in ratings.by_name.items()
    ]
    tables.write_table(["Entry", "Elo", "95% interval", "Wins", "Losses", "Ties"], rows)
    _warn(ratings)


def _warn(ratings: Ratings) -> None:
    for warning in ratings.warnings:
        terminal.tell(warning, "yellow")


def _tables(paths: Sequence[Path]) -> tuple[list[Comparison], list[str]]:
    tables_read = [read_comparisons(path) for path in paths]
    comparisons, warnings = [each for table in tables_read for each in table.comparisons], []
    if any(one == other for one, other in combinations(tables_read, 2)):
        warnings.append(
            "Two files have the same rows. If one is a copy, the intervals are too narrow."
        )
    if (kinds := sum((each.raters for each in tables_read), Counter[str]())).keys() & {
        "model",
        "simulation",
    }:
        warnings.append(f"These ratings rest on {provenance(kinds)}.")
    names = sorted({name for each in comparisons for name in (each.a, each.b)})
    spellings = Counter(map(str.casefold, names))
    if alike := [printable(name) for name in names if spellings[name.casefold()] > 1]:
        warnings.append(f"Rated apart, though they differ only in case: {listed(alike, 8)}.")
    return comparisons, warnings


def _duels(paths: Sequence[Path]) -> tuple[list[Comparison], list[str]]:
    from amends.bench.duels import comparisons_of, names_of
    from amends.bench.folders import Folder

    paths = [each for path in paths for each in Folder(path).runs_inside() or [path]]
    if len(paths) < 2 or any(map(os.path.isfile, paths)):
        raise UsageError(
            f"{printable(str(next(filter(os.path.isdir, paths))))} is a folder. "
            "Give either tables, or two or more folders of bench results."
        )
    folders = dict(zip(names_of(paths), map(Folder, paths), strict=True))
    settings = [folder.schedule().setting for folder in folders.values()]
    comparisons = comparisons_of({name: folder.results() for name, folder in folders.items()})
    if not comparisons:
        raise UsageError(
            "No two of these folders have a verdict on the same task, version and seed.\n"
            "Run the agents on the same tasks, with the same --seed."
        )
    warnings = []
    met = {name for each in comparisons for name in (each.a, each.b)}
    if apart := [printable(name) for name in folders if name not in met]:
        warnings.append(f"Left out, with no episode in common with another: {listed(apart, 8)}.")
    terms = {
        "--track": "track",
        "--max-steps": "max_steps",
        "--max-time": "max_seconds",
        "--max-tokens": "max_tokens",
        "--judge": "judge",
    }
    if differ := [f for f, key in terms.items() if len({getattr(s, key) for s in settings}) > 1]:
        warnings.append(f"The runs differ in {listed(differ, 5)}, and not only in their agents.")
    return comparisons, warnings
