"""The report on folders of the suite replay."""

import argparse
import shlex
from collections.abc import Sequence
from pathlib import Path

from amends.bench.folders import Folder
from amends.bench.pooling import Pool, pooled
from amends.bench.replay import telling
from amends.bench.replay.figures import Figures, figures_of
from amends.bench.replay.holdings import held_in
from amends.bench.replay.intention import Intention, intention_of
from amends.bench.results import Result
from amends.bench.sections import Section, some
from amends.bench.summaries import summarised
from amends.cli import terminal
from amends.cli.bench import reporting
from amends.cli.bench.paging import Page
from amends.core.wording import counted, printable

_MOST_LISTED = 5


class Report:
    def __init__(self, pool: Pool, intention: Intention | None = None) -> None:
        self._intention = intention
        self._pool, self._held = pool, held_in(pool.replays)
        self.summary = summarised([*pool.results], pool.not_run)
        self.figures: Figures = figures_of(self._held, [*pool.results])

    @property
    def title(self) -> str:
        suites = sorted({each.over for each in self._held.replays})
        return f"{' | '.join(self.figures.made_by['agent'])} on replay over {' | '.join(suites)}"

    @property
    def headline(self) -> str:
        summary = self.summary
        if self.figures.no_rate:
            return f"{self.figures.no_rate} No recovery was measured."
        return (
            f"{summary.passed:,} recovered, {summary.failed:,} did not, "
            + counted(summary.errors, "error")
            + (f", {summary.not_run:,} not yet run" if summary.not_run else "")
        )

    @property
    def boundary(self) -> dict[str, str]:
        parts: dict[str, Sequence[object]] = {**self.figures.made_by, **self.summary.boundary}
        return reporting.boundary_in_words({k: v for k, v in parts.items() if k != "model"})

    def document(self) -> dict[str, object]:
        replay = {**vars(self.figures), "intention": self._intention}
        return {**vars(self.summary), "replay": replay}

    def sections(self, *, is_whole: bool) -> list[Section]:
        most = None if is_whole else _MOST_LISTED
        failures = [
            f"{e.name}: {_why(e, is_whole)}" for e in self._pool.results if e.outcome == "fail"
        ]
        errors = [f"{each.stage} {each.name}: {each.error}" for each in self.figures.errors]
        return [
            *telling.sections_of(self.figures, self.summary.pass_hat_k, most),
            *([telling.of_intention(self._intention)] if self._intention else []),
            *some("Failures", failures, most),
            *some("Errors, in no rate; --retry-errors runs them again", errors, most),
        ]

    def write(self, *, is_whole: bool = False) -> None:
        terminal.say(printable(self.title), "bold")
        terminal.say(self.headline)
        reporting.write_sections(self.sections(is_whole=is_whole))
        reporting.write_boundary(self.boundary)
        if results := self._pool.results:
            first = min(results, key=lambda each: each.outcome == "pass")
            words = printable(shlex.join([str(results[first].path), first.name]))
            terminal.say()
            terminal.say(f"  amends bench show {words}    read a recovery", "dim")


def after_run(folder: Folder, as_json: bool) -> None:
    made = Report(pool := pooled([str(folder.path)]))
    if as_json:
        episodes = [reporting.episode_of(*each) for each in pool.results.items()]
        terminal.emit({"episodes": episodes, "summary": made.document(), "out": str(folder.path)})
    else:
        made.write()
        terminal.say(f"\nResults and records: {folder.path}")


def report(args: argparse.Namespace, pool: Pool, page: Page | None) -> dict[str, object]:
    """It writes all but the JSON, which it returns."""
    model = None if args.intention_model is None else Path(args.intention_model).expanduser()
    made = Report(pool, intention_of([*pool.results], model) if args.intention or model else None)
    if page:
        sections = made.sections(is_whole=args.all)
        page.write(made.title, made.headline, sections, made.boundary, made.figures)
    if not args.json:
        made.write(is_whole=args.all)
    return made.document()


def _why(result: Result, is_whole: bool) -> str:
    reasons = result.verdict.reasons if result.verdict else ()
    if is_whole or len(reasons) < 2:
        return "; ".join(reasons)
    return f"{reasons[0]} (and {len(reasons) - 1} more)"
