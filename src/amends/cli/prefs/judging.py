import argparse
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from pathlib import Path

from amends.cli import options, tables, terminal
from amends.core.errors import ModelError, UsageError
from amends.core.extras import from_extra
from amends.core.wording import counted
from amends.preference import shelf
from amends.preference.judge import Judge
from amends.preference.judgment_files import append_judgments, read_judgments
from amends.preference.records import Judgment, Scenario
from amends.preference.scenario_files import read_scenarios
from amends.store import locks

_PATIENCE = 3  # failures in a row


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="scenarios with plans (default: `prefs plans`'s)")
    add("--model", required=True, metavar="PROVIDER/MODEL", help="the judge")
    add("--base-url", metavar="URL", help="the model's server, if not the provider's own")
    add(
        "--count",
        type=options.positive(int),
        default=100,
        metavar="N",
        help="stop when the file has this many by the model (default: 100)",
    )
    add("--out", metavar="FILE", help="the judgments to add to (default: your own)")
    add("--seed", type=int, default=0, help="for the choice of pairs (default: 0)")


def run(args: argparse.Namespace) -> int:
    scenarios = _readable(Path(args.file).expanduser() if args.file else shelf.place(shelf.PLANS))
    out = Path(args.out).expanduser() if args.out else shelf.place(shelf.JUDGMENTS)
    judge = Judge(args.model, args.base_url)
    append_judgments(out, [])  # before any request is paid for
    with _alone(out, judge):
        return _judge_all(args, judge, scenarios, out)


@contextmanager
def _alone(out: Path, judge: Judge) -> Iterator[None]:
    name = sha256(ascii((out.resolve(), judge.rater)).encode()).hexdigest()[:16]
    shelf.make_room_for(lock := shelf.place(f".judging-{name}"))
    if (held := locks.try_acquire(lock)) is None:
        raise UsageError(f"{judge.rater} is judging into {out} already. Wait for that to end.")
    try:
        yield
    finally:
        os.close(held)


def _judge_all(args: argparse.Namespace, judge: Judge, scenarios: list[Scenario], out: Path) -> int:
    judgments = read_judgments(out) if out.stat().st_size else []
    earlier = sum(each.rater == judge.rater for each in judgments)
    fresh = _judgments(judge, scenarios, judgments, args.seed)
    added, code = 0, 0
    try:
        with tables.progress() as show:
            show(earlier, args.count, "")
            for judgment in islice(fresh, max(0, args.count - earlier)):
                append_judgments(out, [judgment])
                added += 1
                show(earlier + added, args.count, "")
        if earlier + added < args.count:
            terminal.tell("No pair is left for this model. `amends prefs plans` makes more.")
    except KeyboardInterrupt:
        terminal.tell("Interrupted. Run the same command to go on.")
        code = 128 + signal.SIGINT
    finally:
        args.partial = {
            "added": added,
            "judgments": earlier + added,
            "swayed_by_order": judge.swayed,
            "model": judge.spent,
            "out": str(out),
        }
        if not args.json:
            _write_report(judge, added, earlier, out)
    if args.json:
        terminal.emit(args.partial)
    return code


def _readable(path: Path) -> list[Scenario]:
    scenarios = [each for each in read_scenarios(path) if len(each.options) > 1]
    if not scenarios:
        raise UsageError(f"No scenario in {path} has two plans.\n  amends prefs plans    make them")
    return scenarios


def _judgments(
    judge: Judge, scenarios: Sequence[Scenario], earlier: Sequence[Judgment], seed: int
) -> Iterator[Judgment]:
    with from_extra("prefs", "Choosing the pairs"):
        from amends.preference.picking import Picker

    picker, judgments = Picker(scenarios, seed=seed), list(earlier)
    passed, failures, failure = set[tuple[str, str, str]](), 0, None
    while failures < _PATIENCE and (pair := picker.next(judge.rater, judgments, passed)):
        try:
            judgments.append(judge.compare(pair))
        except ModelError as error:
            passed.add(pair.key)
            failures, failure = failures + 1, error
            terminal.tell(f"Left out a pair of {pair.scenario.id}: {error}", "yellow")
        else:
            failures = 0
            yield judgments[-1]
    if failures:
        raise ModelError(f"{failure}\nWhat was judged is kept. Run the same command to go on.")


def _write_report(judge: Judge, added: int, earlier: int, out: Path) -> None:
    if added or earlier:
        total = f"; it has {earlier + added:,} by this model" if earlier else ""
        terminal.say(f"Added {counted(added, 'judgment')} by {judge.rater} to {out}{total}.")
    if added:
        swayed = f"{judge.swayed:,} of {added:,} ({judge.swayed / added:.0%})"
        terminal.say(f"The order of the plans changed the answer in {swayed}. Those are ties.")
    if (spent := judge.spent).requests:
        terminal.say(spent.described(), "dim")
