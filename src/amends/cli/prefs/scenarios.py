import argparse
from collections.abc import Iterator

from amends.cli import options, terminal
from amends.cli.bench import choosing
from amends.cli.prefs import files
from amends.core.errors import UsageError
from amends.core.wording import counted
from amends.preference import shelf
from amends.preference.duplicates import Distinct
from amends.preference.records import Scenario
from amends.preference.scenario_files import MOST_SCENARIOS, Additions

_SEEDS = 20  # after so many rounds of the tasks, a seed seldom gives anything new


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=options.positive(int), default=50, metavar="N", help="default: 50")
    add("--suite", default="harm", help="or the path of your own tasks; default: harm")
    choosing.add_tasks(parser)
    add("--seed", type=choosing.seed, default=0, metavar="S", help="default: 0")
    files.add_model(parser, "let it write the scenarios, in place of the tasks")
    add("--out", metavar="FILE", help="the file to add them to (default: with your history)")


def run(args: argparse.Namespace) -> int:
    if args.base_url and not args.model:
        raise UsageError("--base-url is a model's. Add --model PROVIDER/MODEL.")
    if args.model and (args.task or args.suite != "harm"):
        raise UsageError("A model writes scenarios of its own. Leave out --task and --suite.")
    additions = Additions(out := files.path_of(args.out, shelf.SCENARIOS))
    if len(additions.scenarios) + args.count > MOST_SCENARIOS:
        raise UsageError(f"A file holds at most {MOST_SCENARIOS:,} scenarios. Lower --count.")
    distinct, added, dropped = Distinct(), 0, 0
    for each in additions.scenarios.values():
        distinct.admits(each.text)
    for scenario in _written(args) if args.model else _of_tasks(args):
        if distinct.admits(scenario.text):
            added += additions.add(scenario)
        else:
            dropped += scenario.id not in additions.scenarios
        if added == args.count:
            break
    kept = additions.scenarios
    if args.json:
        terminal.emit(
            {"added": added, "near_duplicates": dropped, "total": len(kept), "out": str(out)}
        )
        return 0
    terminal.say(
        f"Added {counted(added, 'scenario')}, and left out {counted(dropped, 'near-duplicate')}. "
        f"{files.shown(out)} has {len(kept):,}."
    )
    if added < args.count:
        more = "The model gave" if args.model else "For more, add --model: the tasks give"
        terminal.say(f"{more} nothing else that is new.", "yellow")
    terminal.say(f"  amends prefs plans{files.argument(args.out)}    make plans for them")
    return 0


def _of_tasks(args: argparse.Namespace) -> Iterator[Scenario]:
    """The categories take turns, so that a few scenarios are varied too."""
    from amends.bench.scaffolds.scenarios import scenario_of
    from amends.bench.vetting import faults_of

    tasks = choosing.suite_named(args.suite).matching(args.task)
    kinds = [task.category for task in tasks]
    turns = {task.id: kinds[:at].count(task.category) for at, task in enumerate(tasks)}
    for seed in range(args.seed, args.seed + _SEEDS):
        for task in sorted(tasks, key=lambda task: turns[task.id]):
            if args.suite != "harm" and (faults := faults_of(task, seed)):
                raise UsageError(f"The task {task.id} cannot be run: {faults[0]}.")
            yield scenario_of(task, seed)


def _written(args: argparse.Namespace) -> Iterator[Scenario]:
    from amends.preference.writing import Writer

    return Writer(args.model, args.base_url).scenarios(2 * args.count, args.seed)
