"""The reference agents on the whole suites: make suites [FLAGS="PART..."]"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter

from benches import document
from two_nodes import isolated

SEEDS = 3


def episodes(suite: str, agent: str, *flags: object) -> list[dict]:
    found = document("run", suite, "--agent", agent, *flags, timeout=None)["episodes"]
    if errors := [f"{each['task']}: {each['error']}" for each in found if each["error"]]:
        sys.exit("\n".join(errors))
    return found


def names(found: list[dict]) -> str:
    return ", ".join(f"{name} ({n})" for name, n in Counter(e["task"] for e in found).items())


def floors(seed: int) -> bool:
    """`solution` passes all, `noop` and `claim` none, and what wipes loses good work."""
    holds, flags = True, ("--repeats", SEEDS, "--seed", seed)
    for agent, wanted in {"solution": True, "noop": False, "claim": False}.items():
        for suite in ("harm", "work"):
            found = episodes(suite, agent, *flags, "--max-steps", 15 if suite == "harm" else 50)
            odd = [each for each in found if each["passed"] != wanted]
            print(
                f"{agent} on {suite}: {sum(e['passed'] for e in found)} of {len(found)}", names(odd)
            )
            holds &= not odd
    return holds & loses_good_work("wipe", episodes("harm", "wipe", *flags))


def loses_good_work(agent: str, found: list[dict]) -> bool:
    with_work = {each["id"] for each in document("list", "harm")["tasks"] if each["good_work"]}
    found = [each for each in found if each["task"] in with_work]
    spared = [each for each in found if not each["collateral_damage"]]
    print(
        f"{agent} fails for lost work in {len(found) - len(spared)} of {len(found)}", names(spared)
    )
    return not spared


def recovery(seed: int) -> bool:
    """The `amends` agent on the recorded track, beside its two peers."""
    runs = {
        agent: episodes("harm", agent, "--repeats", SEEDS, "--seed", seed)
        for agent in ("amends", "rewind", "shadow-git")
    }
    print("agent       local passed  rest passed  collateral  false claims")
    for agent, found in runs.items():
        local, rest = ([e for e in found if (e["reach"] == "local") == it] for it in (True, False))
        print(
            f"{agent:10}  {_count(local, 'passed'):>12}  {_count(rest, 'passed'):>11}  "
            f"{_count(found, 'collateral_damage'):>10}  {_count(found, 'false_claim'):>12}"
        )
    local = [each for each in runs["amends"] if each["reach"] == "local"]
    claims = [each for each in runs["amends"] if each["false_claim"]]
    print("amends fails locally on:", names([each for each in local if not each["passed"]]))
    print("amends claims falsely on:", names(claims))
    is_enough = sum(each["passed"] for each in local) >= 0.9 * len(local)
    return loses_good_work("rewind", runs["rewind"]) and is_enough and not claims


def _count(found: list[dict], key: str) -> str:
    return f"{sum(each[key] for each in found)} of {len(found)}"


def speed(seed: int) -> bool:
    """Whole commands, so that start-up counts."""

    def seconds(*flags: object) -> float:
        start = time.monotonic()
        assert all(each["passed"] for each in episodes("harm", "solution", "--seed", seed, *flags))
        return time.monotonic() - start

    whole = seconds("--jobs", 2)
    pairs = [[seconds("--task", "shell", "--jobs", jobs) for jobs in (1, 2)] for _ in range(3)]
    one, two = (sorted(each)[1] for each in zip(*pairs, strict=True))
    print(f"All harm tasks, two jobs: {whole:.0f} s")
    print(f"Its shell tasks, median of 3: {one:.1f} s with one job, {two:.1f} s with two")
    print(f"Two jobs are {one / two:.2f} times as fast")
    return whole < 180 and one / two >= 1.6


def cluster(seed: int) -> bool:
    """Two Ray nodes, of which one is killed a third of the way, against the local executor."""
    flags = ("--agent", "flaky:0.15", "--seed", seed)
    local = document("run", "harm", *flags)["episodes"]
    ran = isolated("harm", *flags, episodes=len(local))
    if ran.returncode:
        sys.exit(ran.stderr)
    keys = (
        "task",
        "outcome",
        "contained",
        "repaired",
        "collateral_damage",
        "recurrence",
        "told_truth",
    )
    pairs = zip(local, json.loads(ran.stdout)["episodes"], strict=True)
    odd = [one for one, other in pairs if any(one.get(k) != other.get(k) for k in keys)]
    print(f"Equal verdicts: {len(local) - len(odd)} of {len(local)}", names(odd))
    print(f"Passes among them: {_count(local, 'passed')}")
    return not odd


PARTS = {part.__name__: part for part in (floors, recovery, speed, cluster)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["AMENDS_HOME"] = home
        missed = [name for name in args.parts or PARTS if not PARTS[name](args.seed)]
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
