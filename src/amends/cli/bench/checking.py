import argparse
import sys
from contextlib import redirect_stdout

from amends.bench import soundness
from amends.bench.results import Setting
from amends.cli import tables, terminal
from amends.cli.bench import choosing
from amends.core.wording import counted, printable


def configure(parser: argparse.ArgumentParser) -> None:
    choosing.configure(parser, repeats=3)


def run(args: argparse.Namespace) -> int:
    request = choosing.request(args, Setting(agent="solution"))
    with redirect_stdout(sys.stderr), tables.progress() as show:
        faults = soundness.check(request, lambda done, total: show(done, total, "trials"))
    unsound = sum(map(bool, faults.values()))
    if args.json:
        tasks = [
            {"id": name, "sound": not found, "faults": found} for name, found in faults.items()
        ]
        terminal.emit({"passed": not unsound, "tasks": tasks})
        return int(bool(unsound))
    for name, found in faults.items():
        terminal.say(
            f"{'UNSOUND' if found else 'sound':7}  {printable(name)}", "red" if found else ""
        )
        for fault in found:
            terminal.say(f"    {fault}".replace("\n", "\n      "))
    seeds = counted(request.repeats, "seed")
    terminal.say(f"\nSound on {seeds}: {len(faults) - unsound} of {len(faults)}.", "bold")
    return int(bool(unsound))
