"""Time a first snapshot beside shadow git, and measure its memory.

    python benchmarks/first_snapshot.py [--source DIR]... [--files N] [--large-file-gb N]

The workspace is filled with real files copied from the sources. Each figure is a whole process
on a warm page cache, and the two tools take turns.
"""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

LARGEST_SAMPLE = 256 * 1024
# Amends would leave these out, and git would not: both must read the same files.
SKIPPED = {".git", "node_modules", "__pycache__", "CACHEDIR.TAG", "pyvenv.cfg", ".gitattributes"}
TUNING = ["feature.manyFiles=true", "core.untrackedCache=true", "gc.auto=0", "maintenance.auto=0"]
IDENTITY = ["user.name=benchmark", "user.email=benchmark@example.invalid"]


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def measured(command: list[str], **environment: str) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command} failed:\n{process.communicate()[1].decode()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def amends(workspace: Path, home: Path, *arguments: str) -> Cost:
    command = [sys.executable, "-m", "amends", "-C", str(workspace), *arguments]
    return measured(command, AMENDS_HOME=str(home))


def shadow_git(workspace: Path, home: Path) -> Cost:
    git = ["git", "-C", str(workspace), f"--git-dir={home}", "--work-tree=."]
    git += [part for setting in TUNING + IDENTITY for part in ("-c", setting)]
    steps = [["init", "-q"], ["add", "-A", "--force"], ["commit", "-qm", "first"]]
    costs = [measured(git + step, GIT_CONFIG_GLOBAL=os.devnull) for step in steps]
    return Cost(sum(cost.seconds for cost in costs), max(cost.peak_mb for cost in costs))


def real_files(sources: list[Path]) -> Iterator[Path]:
    for source in sources:
        for folder, folders, names in os.walk(source):
            folders[:] = sorted(set(folders) - SKIPPED)
            for path in (Path(folder, name) for name in sorted(set(names) - SKIPPED)):
                usable = not path.is_symlink() and path.is_file() and os.access(path, os.R_OK)
                if usable and path.stat().st_size <= LARGEST_SAMPLE:
                    yield path.absolute()


def fill(workspace: Path, sources: list[Path], wanted: int) -> int:
    size = count = 0
    for count, path in enumerate(real_files(sources), 1):
        copy = workspace / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        size += shutil.copyfile(path, copy).stat().st_size
        if count == wanted:
            return size
    sys.exit(f"The sources hold only {count:,} files. Add a --source, or lower --files.")


def warm(workspace: Path) -> None:
    """Give each tool the same start: nothing waiting to be written, and every file cached."""
    os.sync()
    for folder, _, names in os.walk(workspace):
        for name in names:
            Path(folder, name).read_bytes()


def size_of(folder: Path) -> float:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*")) / 1e6


def many_files(scratch: Path, args: argparse.Namespace) -> None:
    workspace = scratch / "many"
    size = fill(workspace, args.source or [Path(sys.base_prefix), Path("/usr")], args.files)
    print(f"{args.files:,} files, {size / 1e6:,.0f} MB; median (range) of {args.rounds} rounds")
    tools = {"amends": lambda *where: amends(*where, "checkpoint"), "shadow git": shadow_git}
    costs: dict[str, list[Cost]] = {name: [] for name in tools}
    # Stores stay until the end: a file system that has just freed 100,000 inodes is slower.
    for number in range(args.rounds):
        for name, tool in tools.items():
            warm(workspace)
            costs[name].append(tool(workspace, scratch / f"{name}-{number}"))
    medians = {}
    for name, rounds in costs.items():
        times = [cost.seconds for cost in rounds]
        medians[name] = statistics.median(times)
        print(
            f"  {name:11}{medians[name]:6.1f} s ({min(times):.1f} to {max(times):.1f})"
            f"{max(cost.peak_mb for cost in rounds):6.0f} MB of memory"
            f"{size_of(scratch / f'{name}-0'):6.0f} MB on disk"
        )
    print(f"  amends is {medians['shadow git'] / medians['amends']:.1f} times as fast")
    warm(workspace)
    later = amends(workspace, scratch / "amends-0", "checkpoint")
    print(f"  a later snapshot, with nothing changed: {later.seconds:.1f} s")


def one_large_file(scratch: Path, gigabytes: float) -> None:
    workspace, home = scratch / "large", scratch / "large-history"
    workspace.mkdir()
    with (workspace / "random.bin").open("wb") as file:
        for _ in range(int(gigabytes * 1000)):
            file.write(os.urandom(10**6))
    os.sync()
    print(f"One file of {gigabytes:g} GB of random bytes")
    cost = amends(workspace, home, "checkpoint")
    print(f"  snapshot   {cost.seconds:6.1f} s{cost.peak_mb:6.0f} MB of memory")
    (workspace / "random.bin").unlink()
    cost = amends(workspace, home, "rewind", "0", "--yes")
    print(f"  restore    {cost.seconds:6.1f} s{cost.peak_mb:6.0f} MB of memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--source", type=Path, action="append", help="a folder of real files")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--large-file-gb", type=float, default=5)
    args = parser.parse_args()
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}, {git}")
    with tempfile.TemporaryDirectory(prefix="amends-benchmark-") as scratch:
        if args.files:
            many_files(Path(scratch), args)
        if args.large_file_gb:
            one_large_file(Path(scratch), args.large_file_gb)


if __name__ == "__main__":
    main()
