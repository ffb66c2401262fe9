"""What the fit learns from simulated raters, and whether choosing the pairs helps.

Each world has raters with other hidden tastes. Accuracy is on fresh judgments of random pairs,
in scenarios that no fit has seen.
"""

import argparse
import random
from collections import defaultdict
from itertools import combinations, islice
from pathlib import Path
from statistics import fmean, stdev

import trade_offs

from amends.core.margins import student
from amends.preference.agreement import agreement_of
from amends.preference.evaluation import quality_of
from amends.preference.fitting import contenders
from amends.preference.picking import Picker
from amends.preference.records import Pair
from amends.preference.scenario_files import read_scenarios
from amends.preference.simulation import Raters
from amends.web.charts import Point, curves

SIZES = (25, 50, 100, 200, 400, 600, 850, 1150)
KAPPA, SCENARIOS, ASKED = 0.15, 775, 6000
NAMES = {
    ("chosen", "fitted"): "by situation, chosen pairs",
    ("random", "fitted"): "by situation, random pairs",
    ("chosen", "fixed"): "fixed weights, chosen pairs",
    ("random", "fixed"): "fixed weights, random pairs",
    ("random", "prior"): "the stated prior",
}


def split(seed, plans):
    if not plans:
        return trade_offs.scenarios(SCENARIOS, seed), trade_offs.scenarios(SCENARIOS, -1 - seed)
    families = sorted({each.family for each in plans})
    held = set(random.Random(seed).sample(families, len(families) // 4))
    return [s for s in plans if s.family not in held], [s for s in plans if s.family in held]


def world(seed, args, found):
    taught, unseen = split(seed, args.plans)
    raters, chance = Raters(taught, KAPPA, seed, not args.same_everywhere), random.Random(seed)
    pairs = [Pair(s, a, b) for s in unseen for a, b in combinations(s.options, 2)]
    asked = [raters.judge(p, chance.choice(raters.names)) for p in chance.choices(pairs, k=ASKED)]
    leads = [fmean(raters.lead(each.pair, name) for name in raters.names) for each in asked]
    truth = [0.5 + 0.1 * ((each > 0) - (each < 0)) for each in leads]
    found["ceiling"].append(quality_of(truth, asked).accuracy)
    for way in ("chosen", "random"):
        picker = Picker(taught, seed=seed, chosen=way == "chosen")
        judgments = list(islice(raters.judging(picker), SIZES[-1]))
        assert len(judgments) == SIZES[-1], "too few pairs"
        found[way, "kappa"].append(agreement_of(judgments).kappa)
        for size in SIZES:
            for name, foretell in contenders(judgments[:size]).items():
                found[way, name, size].append(quality_of(foretell(asked).tolist(), asked))


def estimate(values):
    mean, margin = fmean(values), student(len(values) - 1) * stdev(values) / len(values) ** 0.5
    return mean, (mean - margin, mean + margin)


def accuracies(found, key, size=SIZES[-1]):
    return [each.accuracy for each in found[*key, size]]


def report(found):
    for way in ("chosen", "random"):
        print(f"Cohen's kappa on {way} pairs: {fmean(found[way, 'kappa']):.3f}")
    print(f"The hidden weights themselves: {fmean(found['ceiling']):.1%}")
    for key, name in NAMES.items():
        last = found[*key, SIZES[-1]]
        print(
            f"{name:28}",
            *(f"{fmean(accuracies(found, key, size)):.1%}" for size in SIZES),
            f" log loss {fmean(each.log_loss for each in last):.3f}",
            f" calibration error {fmean(each.calibration_error for each in last):.3f}",
        )
    for one, other in combinations(NAMES, 2):
        pairs = zip(accuracies(found, one), accuracies(found, other), strict=True)
        mean, (low, high) = estimate(gains := [100 * (a - b) for a, b in pairs])
        ahead = f"ahead in {sum(each > 0 for each in gains)} of {len(gains)}"
        print(f"{NAMES[one]} less {NAMES[other]}: {mean:+.1f} ({low:+.1f} to {high:+.1f}), {ahead}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, choices=range(2, 1000), metavar="N", default=20)
    parser.add_argument("--plans", type=lambda name: read_scenarios(Path(name)), metavar="FILE")
    parser.add_argument("--same-everywhere", action="store_true", help="tastes ignore situations")
    parser.add_argument("--plot", type=Path, metavar="SVG")
    args, found = parser.parse_args(), defaultdict(list)
    for seed in range(args.worlds):
        world(seed, args, found)
    print(f"Simulated raters, {args.worlds} worlds. Held-out accuracy after", *SIZES, "judgments")
    report(found)
    if args.plot:
        series = {
            name: [Point(size, *estimate(accuracies(found, key, size))) for size in SIZES]
            for key, name in NAMES.items()
        }
        title = f"Simulated raters (κ near {KAPPA}): mean of {args.worlds} worlds, with 95% bands"
        args.plot.write_text(curves(title, series, "simulated judgments", "held-out accuracy"))


if __name__ == "__main__":
    main()
