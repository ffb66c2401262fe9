import argparse
from collections.abc import Callable

from amends.cli import options, tables, terminal
from amends.cli.bench import choosing
from amends.cli.prefs import files
from amends.core.errors import UsageError
from amends.core.wording import counted
from amends.preference import shelf
from amends.preference.records import Scenario
from amends.preference.scenario_files import Additions, read_scenarios

_MOST_PLANS = 8  # from each of the agent and the model


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="scenarios (default: those of `prefs scenarios`)")
    add("--suite", default="harm", help="the tasks that the scenarios came of; default: harm")
    add("--agent", help="also rehearse this agent's plans, as in `bench run`")
    files.add_model(parser, "also let it write plans")
    count = options.positive(int)
    add("--plans", type=count, default=3, metavar="N", help="from each of those two; default: 3")
    add("--out", metavar="FILE", help="give it again to go on (default: with your history)")


def run(args: argparse.Namespace) -> int:
    if args.plans > _MOST_PLANS:
        raise UsageError(f"--plans is at most {_MOST_PLANS}.")
    source, out = files.path_of(args.file, shelf.SCENARIOS), files.path_of(args.out, shelf.PLANS)
    if args.file is None and not source.exists():
        raise UsageError("There are no scenarios yet.\n  amends prefs scenarios    make some")
    scenarios = read_scenarios(source)
    if out.exists() and out.samefile(source):
        raise UsageError("Plans go in a file of their own. Give --out another than the scenarios'.")
    additions = Additions(out)
    missing = [each for each in scenarios if each.id not in additions.scenarios]
    planned, added = _planner(args, missing), 0
    with tables.progress() as show:
        for done, scenario in enumerate(missing):
            show(done, len(missing), f"{added} with plans")
            if len((scenario := planned(scenario)).options) > 1:
                added += additions.add(scenario)
    kept = additions.scenarios
    plans, without = sum(len(each.options) for each in kept.values()), len(missing) - added
    if args.json:
        counts = {"added": added, "without_plans": without, "total": len(kept), "plans": plans}
        terminal.emit({**counts, "out": str(out)})
        return 0
    terminal.say(
        f"Made plans for {counted(added, 'scenario')}. {files.shown(out)} has "
        f"{len(kept):,}, with {counted(plans, 'plan')}."
    )
    if there := len(scenarios) - len(missing):
        terminal.say(
            f"Left as they were: {there:,} that it had. For other plans, give another --out."
        )
    if without:
        terminal.say(
            f"Left out, with fewer than two plans that differ: {counted(without, 'scenario')}."
            + " For those, add --agent or --model." * (not args.model),
            "yellow",
        )
    if plans:
        terminal.say(f"  amends prefs collect{files.argument(args.out)}    compare them")
    return 0


def _planner(args: argparse.Namespace, scenarios: list[Scenario]) -> Callable[[Scenario], Scenario]:
    from amends.bench.scaffolds.planning import Planner

    suite = choosing.suite_named(args.suite)
    planner = Planner(suite, args.plans, agent=args.agent, model=args.model, url=args.base_url)
    planner.require(scenarios)
    return planner.planned
