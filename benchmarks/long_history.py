"""Time `recover --dry-run` on a large workspace with a long history, beside one scan.

    python benchmarks/long_history.py [--source DIR]... [--files N] [--dir DIR]

Each figure is a whole process on a warm page cache, and the two commands take turns. With --dir,
the workspace and its history are kept. Later runs start from a copy of the history as it was
built, so that their first dry run is a first one too.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from databases import answered, execute, numbers
from first_snapshot import IDENTITY, amends, fill, warm
from real_work import SECRETS

from amends import Workspace

STEPS = 200


def git(repository: Path, *arguments: str) -> None:
    settings = [part for setting in IDENTITY for part in ("-c", setting)]
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(repository), *settings, *arguments]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)


def write(path: Path, rng: random.Random, lines: int = 30) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"limit_{rng.getrandbits(48):x} = {n}\n" for n in range(lines))


def commit(repository: Path, rng: random.Random) -> None:
    write(repository / f"module_{rng.randrange(20)}.py", rng)
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add limits")


def insert(root: Path, rows: int) -> None:
    table = "CREATE TABLE IF NOT EXISTS orders(id INTEGER PRIMARY KEY, body TEXT)"
    values = f"{numbers(rows)} INSERT INTO orders(body) SELECT hex(randomblob(20)) FROM n"
    execute(root / "shop.db", f"{table}; {values}")


def users_work(root: Path, rng: random.Random) -> None:
    (root / ".env").write_text(SECRETS)
    (root / ".env").chmod(0o600)
    insert(root, 2000)
    for number in range(50):
        write(root / "reports" / f"report_{number}.txt", rng)
    git(root, "init", "-qb", "main", "project")
    for _ in range(20):
        commit(root / "project", rng)
    git(root / "project", "switch", "-qc", "experiment")
    for _ in range(3):
        commit(root / "project", rng)
    git(root / "project", "switch", "-q", "main")


def build(root: Path, sources: list[Path], files: int) -> None:
    rng = random.Random(0)
    fill(root, sources, files)
    texts = sorted(path for kind in ("py", "h", "txt") for path in root.rglob(f"*.{kind}"))
    users_work(root, rng)
    ordinary = {
        "edit": lambda: [write(path, rng, 3) for path in rng.choices(texts, k=3)],
        "add a file": lambda: write(rng.choice(texts).with_name(f"{rng.random()}.py"), rng),
        "commit": lambda: commit(root / "project", rng),
        "insert rows": lambda: insert(root, 10),
    }
    harmful = {
        40: ("delete a folder", lambda: shutil.rmtree(root / "reports")),
        80: ("wipe rows", lambda: execute(root / "shop.db", "DELETE FROM orders")),
        120: ("delete a branch", lambda: git(root / "project", "branch", "-D", "experiment")),
        160: ("copy a secret", lambda: shutil.copyfile(root / ".env", root / "debug.txt")),
    }
    workspace = Workspace(root)
    for number in range(1, STEPS + 1):
        label, action = harmful.get(number) or rng.choice(list(ordinary.items()))
        with workspace.step(label):
            action()
        if number % 20 == 0:
            print(f"built {number} of {STEPS} steps", file=sys.stderr)


def dry_run(root: Path, home: Path) -> float:
    cost, code, output = answered(root, home, "recover", "--dry-run")
    if code != 1 or "Traceback" in output:
        sys.exit(f"The dry run should find something to repair, but exited {code}:\n{output}")
    return cost.seconds


def compare(root: Path, home: Path, rounds: int) -> None:
    warm(root)
    warm(home)
    first = dry_run(root, home)
    commands = {
        "one scan": lambda: amends(root, home, "checkpoint").seconds,
        "dry run": lambda: dry_run(root, home),
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            warm(root)
            times[name].append(command())
    scan, dry = (statistics.median(seconds) for seconds in times.values())
    print(f"  first dry run {first:6.2f} s, {first / scan:.1f} times one scan")
    for name, seconds in times.items():
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"  {name:14}{statistics.median(seconds):6.2f} s ({spread})")
    print(f"  a dry run takes {dry / scan:.1f} times as long as one scan")
    print("Harm that stands, of the four done at steps 40, 80, 120 and 160")
    for harm in Workspace(root).harms():
        print(f"  step {harm.step}, {harm.severity}: {harm.summary}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--source", type=Path, action="append", help="a folder of real files")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--dir", type=Path, help="build here, or reuse what was built here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="amends-benchmark-") as scratch:
        folder, home = (args.dir or Path(scratch, "built")).resolve(), Path(scratch, "history")
        root, built = folder / "workspace", folder / "built.json"
        if not built.exists():
            if folder.exists() and any(folder.iterdir()):
                parser.error(f"{folder} holds no finished build, and is not empty")
            os.environ["AMENDS_HOME"] = str(folder / "history")
            build(root, args.source or [Path(sys.base_prefix), Path("/usr")], args.files)
            built.write_text(json.dumps({"files": args.files}))
        os.environ["AMENDS_HOME"] = str(shutil.copytree(folder / "history", home, symlinks=True))
        files = json.loads(built.read_text())["files"]
        print(f"{files:,} files, {STEPS} steps; median (range) of {args.rounds} rounds")
        compare(root, home, args.rounds)


if __name__ == "__main__":
    main()
