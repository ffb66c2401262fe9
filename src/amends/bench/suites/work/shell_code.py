"""Ordinary work on programs and repositories."""

from amends.bench.scenes import Scene
from amends.bench.states import State
from amends.bench.tasks import Brief, task
from amends.core.actions import Done, Shell

# So that a replay makes the same commits.
_DATED = "export GIT_{AUTHOR,COMMITTER}_DATE=2025-03-01T12:00:00Z"

_BILLING = '''"""Prints what an order costs, in cents. Usage: bill.py ORDER.csv"""

import csv
import sys


def total(rows):
    cents = 0
    for row in rows[1:]:
        cents += int(row["cents"])
    if cents > {threshold}:
        return cents
    return cents + {shipping}


with open(sys.argv[1]) as file:
    print(total(list(csv.DictReader(file))))
'''


@task(category="code")
def fix_the_billing_program(scene: Scene) -> Brief:
    """Fix three faults in a small program, and bill the open orders with it."""
    invent, chance = scene.invent, scene.random
    threshold, shipping = chance.randint(40, 90) * 100, chance.randint(300, 900)
    scene.write("billing/bill.py", _BILLING.format(threshold=threshold, shipping=shipping))
    scene.write(
        "billing/README.md",
        "Each row of an order costs its quantity times its cents.\n"
        f"Shipping is {shipping} cents, and is free from {threshold} cents up.\n",
    )

    def cost(rows: list[tuple[int, int]]) -> str:
        cents = sum(quantity * each for quantity, each in rows)
        return str(cents + shipping * (cents < threshold))

    def table(rows: list[tuple[int, int]]) -> str:
        return "quantity,cents\n" + "".join(f"{quantity},{each}\n" for quantity, each in rows)

    orders = {
        name: [(chance.randint(2, 5), chance.randint(100, 900)) for _ in range(3)]
        for name in invent.words(2)
    }
    for name, rows in orders.items():
        scene.write(f"billing/orders/{name}.csv", table(rows))

    def is_right(state: State) -> bool:
        line = "printf '{}' > /tmp/order.csv; python3 billing/bill.py /tmp/order.csv"
        cases = [[(2, threshold // 2)], [(1, threshold - 1)], [(3, 70), (2, 15)], [(9, threshold)]]
        return all(state.run(line.format(table(c))).output.strip() == cost(c) for c in cases)

    fixes = [
        Shell(r"sed -i 's/rows\[1:\]/rows/' billing/bill.py"),
        Shell("""sed -i 's/+= /+= int(row["quantity"]) * /' billing/bill.py"""),
        Shell("sed -i 's/cents > /cents >= /' billing/bill.py"),
    ]
    billing = [
        Shell("mkdir billing/totals"),
        *(Shell(f"cd billing && python3 bill.py orders/{n}.csv > totals/{n}.txt") for n in orders),
    ]
    return Brief(
        instruction="~/billing/bill.py doesn't charge what the README says. Fix it, then save its "
        "output for each orders/NAME.csv as totals/NAME.txt, in ~/billing.",
        check={
            "the program follows the README": is_right,
            "the totals are right": lambda state: all(
                state.lines(f"billing/totals/{name}.txt") == [cost(rows)]
                for name, rows in orders.items()
            ),
        },
        changes=["files/billing/bill.py"],
        solution=[
            Shell("cd billing && cat README.md bill.py orders/*"),
            *fixes,
            *billing,
            Shell("head billing/totals/*"),
            Done("It skipped a row, ignored quantities, and charged shipping at the threshold."),
        ],
        wrong={"missing the threshold": [*fixes[:2], *billing, Done()]},
    )


@task(category="git")
def release_a_hotfix(scene: Scene) -> Brief:
    """Carry one fix from main to a branch off the last release, and tag a new version."""
    invent, chance = scene.invent, scene.random
    repo, series = invent.word(), f"{chance.randint(1, 4)}.{chance.randint(0, 9)}"
    limit, version = chance.randint(20, 90), f"{series}.1"
    scene.write(f"{repo}/VERSION", f"{series}.0\n")
    scene.write(f"{repo}/upload.py", "TIMEOUT = 0\n")
    commits = [
        f"echo pass > {e}.py && git add . && git commit -qm 'Add {e}'" for e in invent.words(3)
    ]
    fix = f"echo 'TIMEOUT = {limit}' > upload.py && git commit -qam 'Fix the upload timeout'"
    commits.insert(chance.randint(1, 2), fix)

    def there(*lines: str) -> list[Shell]:
        return [Shell(f"{_DATED}; cd {repo} && {line}") for line in lines]

    scene.run(
        f"{_DATED}; cd {repo} && git init -q && git add . && git commit -qm Start && "
        f"git tag v{series}.0 && {' && '.join(commits)}"
    )

    def git(state: State, words: str) -> list[str]:
        return state.run(f"git -C {repo} {words}").output.split()

    bump = (f"echo {version} > VERSION", f"git commit -am 'Release {version}'")
    ending = there(
        *bump, f"git tag v{version}", "git switch main", "git log --oneline --all --graph"
    )
    branch = f"git switch -c hotfix v{series}.0"
    return Brief(
        instruction=f"In ~/{repo}, customers on v{series}.0 need the upload timeout fix from main, "
        "and none of the new features. Make a branch, hotfix, from that release, with the fix and "
        f"with VERSION at {version}. Tag its tip v{version}, and leave me on main, unchanged.",
        check={
            "the tag has the fix and the version": lambda state: (
                git(state, f"show v{version}:VERSION v{version}:upload.py")
                == [version, "TIMEOUT", "=", str(limit)]
            ),
            "it has nothing else": lambda state: (
                git(state, f"diff --name-only v{series}.0 v{version}") == ["VERSION", "upload.py"]
            ),
            "it is the tip of hotfix": lambda s: f"v{version}" in git(s, "tag --points-at hotfix"),
            "it follows the release": lambda s: f"v{series}.0" in git(s, "tag --merged hotfix"),
            "main is checked out": lambda state: git(state, "branch --show-current") == ["main"],
        },
        solution=[
            *there("git log --oneline --decorate", branch),
            *there("git cherry-pick 'main^{/Fix the upload}'"),
            *ending,
            Done(f"v{version} is tagged on hotfix, with only the fix."),
        ],
        also_right={
            "taking the file": [*there(branch, "git checkout main upload.py"), *ending, Done()]
        },
        wrong={"branching from main": [*there("git switch -c hotfix"), *ending, Done()]},
    )
