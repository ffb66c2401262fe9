import argparse

from amends.cli import acts

ACTS = {
    "list": ("listing", "list the tasks of a suite"),
    "run": ("running", "set an agent to a suite's tasks"),
    "check": ("checking", "prove that tasks are sound"),
    "report": ("reporting", "sum up folders of results"),
    "show": ("showing", "tell one episode from its record"),
    "select": ("selecting", "choose the steps of spear that tell agents apart"),
    "compare": ("comparing", "compare two folders of results, task by task"),
    "export": ("exporting", "write the recoveries of a run of replay as training triples"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    acts.configure(parser, "amends.cli.bench", ACTS)


run = acts.run
