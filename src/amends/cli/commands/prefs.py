import argparse
import os

from amends.cli import acts

ACTS = {
    "scenarios": ("scenarios", "make harm scenarios, from the bench's tasks or with a model"),
    "plans": ("plans", "make several recovery plans for each scenario"),
    "collect": ("collecting", "serve a page on which people compare plans or trajectories"),
    "judge": ("judging", "let a model compare the plans"),
    "simulate": ("simulating", "let simulated raters compare the plans"),
    "fit": ("fitting", "learn the rubric's weights from judgments"),
    "train": ("training", "fine-tune a text model on judgments"),
    "use": ("using", "say or choose which reward model ranks plans"),
    "explain": ("explaining", "plot the weights, and group the raters' reasons"),
    "rate": ("rating", "give Elo ratings from comparisons in pairs"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    acts.configure(parser, "amends.cli.prefs", ACTS)


def run(args: argparse.Namespace) -> int:
    # The matrices are small, and threads that wait for each other cost more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return acts.run(args)
