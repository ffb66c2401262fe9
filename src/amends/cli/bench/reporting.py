import argparse
import shlex
from collections.abc import Mapping, Sequence

import msgspec

from amends.bench.folders import RECORD, Folder
from amends.bench.pooling import pooled
from amends.bench.results import Result
from amends.bench.sections import SHARE_HEADER, rows_of
from amends.bench.sections import interval_of as interval_of
from amends.bench.summaries import Share, Summary, summarised
from amends.cli import listings, terminal
from amends.cli.tables import write_table
from amends.core.wording import counted, listed, printable

Placed = Sequence[tuple[Result, Folder]]

_MOST_LISTED = 10
_MEASURES = {
    "contained": "Contained",
    "repaired": "Repaired",
    "collateral_damage": "Collateral damage",
    "recurrence": "Recurrence",
    "told_truth": "User told the truth",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a folder of results")
    parser.add_argument("--all", action="store_true", help="list every failure, not the first ten")


def run(args: argparse.Namespace) -> int:
    pool = pooled(args.paths)
    placed, summary = [*pool.results.items()], summarised([*pool.results], pool.not_run)
    if pool.differences:
        what = listed([part.replace("_", " ") for part in pool.differences], most=9)
        terminal.tell(f"These folders are pooled, though they differ in {what}.", "yellow")
    if args.json:
        episodes = [episode_of(*each) for each in placed]
        terminal.emit({**vars(summary), "results": episodes})
    else:
        write_summary(summary, placed, most=None if args.all else _MOST_LISTED)
    return 0


def episode_of(result: Result, folder: Folder) -> dict[str, object]:
    fields = msgspec.to_builtins(result)
    record = folder.place_of(result) / RECORD
    return {
        "task": result.task,
        "repeat": result.repeat,
        "passed": result.outcome == "pass",
        "reported_success": result.ending == "done",
        "error": result.error,
        **({"name": result.name} if result.recovery else {}),
        **(fields.pop("verdict") or {}),
        **fields,
        "record": str(record) if record.exists() else None,
    }


def write_summary(summary: Summary, placed: Placed, most: int | None = _MOST_LISTED) -> None:
    parts = boundary_in_words(summary.boundary)
    terminal.say(printable(f"{parts['model']} on {parts['task set']}"), "bold")
    counts = (
        f"{summary.passed:,} passed, {summary.failed:,} failed, {counted(summary.errors, 'error')}"
    )
    terminal.say(counts + (f", {summary.not_run:,} not yet run" if summary.not_run else ""))
    if summary.success_rate is not None:
        terminal.say()
        write_table(["", *SHARE_HEADER], _rows(summary))
        if len(powers := [*summary.pass_hat_k.items()][:10]) > 1:
            terminal.say("  ".join(["", *(f"pass^{k} {value:.1%}" for k, value in powers)])[2:])
        spent = listings.tokens(summary.input_tokens, summary.output_tokens)
        means = f"{summary.mean_steps:.1f} steps and {summary.mean_seconds:.1f} s"
        terminal.say(f"\nAn episode took {means}{' (in all' + spent + ')' if spent else ''}.")
    _write_some("Failures", [each for each in placed if each[0].outcome == "fail"], most)
    _write_some(
        "Errors, in no rate; --retry-errors runs them again",
        [each for each in placed if each[0].error],
        most,
    )
    write_boundary(parts)


def boundary_in_words(parts: Mapping[str, Sequence[object]]) -> dict[str, str]:
    return {name.replace("_", " "): " | ".join(map(str, values)) for name, values in parts.items()}


def write_boundary(parts: Mapping[str, str]) -> None:
    terminal.say("\nThis holds for:", "")
    width = max(map(len, parts))
    for name, value in parts.items():
        terminal.say(f"  {name:{width}}  {printable(value)}")


def _rows(summary: Summary) -> list[list[str]]:
    judged = summary.passed + summary.failed
    shares = {
        "Success": Share(summary.success_rate, summary.interval, summary.passed, judged),
        **{
            f"  within {limit} steps": share
            for limit, share in summary.within_steps.items()
            if [int(limit)] != summary.boundary["step_budget"]
        },
        **{f"  {v}": s for by in summary.by.values() if len(by) > 1 for v, s in by.items()},
        "Right state, whatever was said": summary.right_state,
        **{_MEASURES[name]: share for name, share in summary.harm.items()},
        "Reported success": summary.reported_success,
        "False claims": summary.false_claims,
    }
    return rows_of(shares)


def _write_some(title: str, placed: Placed, most: int | None) -> None:
    if placed:
        terminal.say(f"\n{title}:")
    for result, _ in placed[:most]:
        first, *rest = result.verdict.reasons if result.verdict else [result.error or ""]
        more = f" (and {len(rest)} more)" if rest and most else ""
        terminal.say(
            printable(f"  {result.task} #{result.repeat}: {' '.join(first.split())}{more}")
        )
        for reason in () if most else rest:
            terminal.say(f"    {printable(reason)}")
    if most and len(placed) > most:
        terminal.say(f"  and {len(placed) - most:,} more; `amends bench report --all` lists them")
    if placed:
        first_one = shlex.join([str(placed[0][1].path), placed[0][0].task])
        terminal.say(f"  amends bench show {printable(first_one)}    read an episode", "dim")
