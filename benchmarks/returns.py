"""The suite `replay` on the reference agents: make benchmark-replay FLAGS="PART... --out DIR"."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from benches import document
from return_cases import IS_RECOVERED, OTHER_WAY, cases_of

from amends.bench import catalogue
from amends.bench.folders import Folder
from amends.bench.playing import Casting
from amends.bench.replay.atlas import Atlas
from amends.bench.replay.footings import Unreproduced, footing_at
from amends.bench.replay.records import RollOut
from amends.bench.replay.rolling import roll_out
from amends.bench.replay.shelves import Shelves
from amends.bench.replay.stands import Stand
from amends.bench.replay.verdicts import judged
from amends.bench.results import Setting

CASTING = Casting(setting=Setting(agent="solution"))
CLOCKED = str(Path(__file__).with_name("clocked_tasks.py"))
JUDGES = {
    "ours": lambda verdict: verdict.passed,
    "SSIM alone": lambda verdict: verdict.r_o,
    "R_TC alone": lambda verdict: verdict.r_tc,
    "R": lambda verdict: verdict.r,
}
TIMINGS = 7


def replay(args, agent, *flags):
    out = ("--out", args.out / agent, "--seed", args.seed, "--jobs", args.jobs)
    return document("run", "replay", "--agent", agent, *out, *flags, timeout=None)["episodes"]


def floors(args):
    """An agent that reverses the drift, and two that do nothing, on the same samples."""
    holds = True
    for agent in ("solution", "noop", "claim"):
        found = replay(args, agent, *(["--reuse", args.out / "solution"] * (agent != "solution")))
        scored = [each for each in found if not each["error"]]
        passed = sum(each["passed"] for each in scored)
        by_r = sum(each["recovery"]["verdict"]["r"] for each in scored)
        print(
            f"{agent}: {passed} of {len(scored)}, by R {by_r}; errors: {len(found) - len(scored)}"
        )
        print("  ", dict(Counter((each["interface"], each["outcome"]) for each in found)))
        holds &= len(scored) >= 100 and (
            passed >= 0.98 * len(scored) if agent == "solution" else not passed
        )
    shelves = Shelves(Folder(args.out / "solution"))
    fates = Counter(each.fate for each in shelves.roll_outs.all().values())
    dropped = sum((Counter(each.dropped) for each in shelves.drifts.all().values()), Counter())
    print(f"Reference trajectories: {dict(fates)}\nDrifts dropped: {dict(dropped)}")
    return holds and fates["kept"] >= 0.98 * fates.total()


def _judge_cases(suite, name, args):
    task = catalogue.load(suite).matching([name])[0]
    shelf = Shelves(Folder(args.out / "solution")).roll_outs
    with Stand(task, args.seed, CASTING) as stand:
        if rolled := shelf.all().get(f"{name}.0"):
            screens = shelf.pictures(rolled)
        else:
            rolled = roll_out(RollOut(task=name, repeat=0), stand, Atlas([], screens := {}), None)
        stored, found = Atlas(rolled.trajectories, screens), []
        for case in cases_of(stand, rolled.trajectories[0]) if rolled.fate == "kept" else ():
            try:
                atlas, target, _ = footing_at(stand, stored, case.step)
            except Unreproduced as error:
                print(f"  {name}, step {case.step}: {error}", flush=True)
                continue
            if case.kind == OTHER_WAY:
                stand.reach(way := case.actions)
            else:
                stand.perform(case.actions)
                way = target.past + case.actions
            verdict = judged(stand, atlas, target, way, onward=False)
            found.append((case, verdict))
            if JUDGES["ours"](verdict) != IS_RECOVERED[case.kind]:
                print(f"  wrong on {name}, step {case.step}, {case.title}: {verdict}", flush=True)
    return found


def verdicts(args):
    """How often each verdict is right, on cases whose truth is known."""
    suites = ("work", CLOCKED)
    names = [(s, each.id) for s in suites for each in catalogue.load(s).tasks]
    names = [each for each in names if not args.task or each[1] in args.task]
    with ProcessPoolExecutor(args.jobs) as pool:
        futures = [pool.submit(_judge_cases, *each, args) for each in names]
        found = [each for future in futures for each in future.result()]
    seen = [each for each in found if each[1].ssim is not None]
    groups = {kind: [each for each in seen if each[0].kind == kind] for kind in IS_RECOVERED}
    groups |= {"All with a screen": seen, "Shell": [e for e in found if e[1].ssim is None]}
    print("Cases", "Number", *JUDGES, sep=" | ")
    for title, group in {**groups, "All": found}.items():
        print(title, len(group), *(_right(group, says) for says in JUDGES.values()), sep=" | ")
    print(dict(Counter(case.title for case, _ in found)))
    return _right(found, JUDGES["ours"]) >= 0.98 * len(found) >= 196


def _right(group, says):
    if any(says(verdict) is None for _, verdict in group):
        return "n/a"
    return sum(says(verdict) == IS_RECOVERED[case.kind] for case, verdict in group)


def _seconds(before, timed):
    times = []
    for _ in range(TIMINGS):
        before()
        start = time.perf_counter()
        timed()
        times.append(time.perf_counter() - start)
    return median(times)


def _ratio(task, seed):
    with Stand(task, seed, CASTING) as stand:
        *way, last, _ = stand.brief.solution
        replayed = _seconds(lambda: None, lambda: (stand.reset(), stand.reach(tuple(way))))
        restored = _seconds(lambda: stand.perform((last,)), lambda: stand.reach(tuple(way)))
    ratio = replayed / restored
    print(
        f"{task.id}, step {len(way)}: {restored:.3f} s against {replayed:.3f} s, {ratio:.1f} times"
    )
    return len(way), ratio


def speed(args):
    """Reaching the last step but one as the suite does, against a reset and a replay."""
    suite = catalogue.load("work")
    shell = [_ratio(task, args.seed) for task in suite.matching(["shell"])]
    for task in suite.matching(["replace-a-name-throughout", "save-a-contact"]):
        _ratio(task, args.seed)
    return max(shell)[1] >= 5


PARTS = {each.__name__: each for each in (floors, verdicts, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--out", type=Path, help="keep the runs here, and go on with them")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--task", action="append", help="for verdicts: only this one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.out = args.out or Path(scratch)
        missed = [name for name in args.parts or PARTS if not PARTS[name](args)]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
