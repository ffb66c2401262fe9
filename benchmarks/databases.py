"""Measure SQLite support: snapshots under a writer, the cost of an update, and a large recovery.

    python benchmarks/databases.py [--snapshots N] [--megabytes N] [--rows N]

Zero skips a figure.
"""

import argparse
import multiprocessing
import os
import platform
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from first_snapshot import Cost, amends, measured, size_of

from amends import AmendsError, Workspace

ACCOUNTS, BALANCE, LATER_ROWS = 20_000, 1000, 1000


def numbers(count: int) -> str:
    return f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"


def execute(path: Path, script: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def answered(workspace: Path, home: Path, *arguments: str) -> tuple[Cost, int, str]:
    """Measure a command that may answer no. Returns its exit code and output too."""
    with tempfile.NamedTemporaryFile("w+") as file:
        shell = ["sh", "-c", '"$@" >"$0" 2>&1; printf "\\n$?" >>"$0"', file.name]
        command = [sys.executable, "-m", "amends", "-C", str(workspace), *arguments]
        cost = measured(shell + command, AMENDS_HOME=str(home))
        output, _, code = file.read().rpartition("\n")
    return cost, int(code), output


def transfer_forever(path: Path, reconnect: bool, done: Synchronized) -> None:
    while True:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
            while True:
                payer, payee = random.sample(range(1, ACCOUNTS + 1), 2)
                amount = random.randrange(1, 100)
                db.executescript(
                    f"""BEGIN IMMEDIATE;
                    UPDATE accounts SET balance = balance - {amount} WHERE id = {payer};
                    UPDATE accounts SET balance = balance + {amount} WHERE id = {payee};
                    UPDATE transfers SET count = count + 1;
                    COMMIT"""
                )
                done.value += 1
                if reconnect:
                    break


def verdicts(data: bytes, committed: int) -> list[str]:
    """Judge the file alone. An old state is consistent too, so ask also whether it is current."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy.db").write_bytes(data)
        try:
            with closing(sqlite3.connect(Path(folder, "copy.db"))) as db:
                sound = db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                (total,) = db.execute("SELECT sum(balance) FROM accounts").fetchone()
                (count,) = db.execute("SELECT max(count) FROM transfers").fetchone()
        except sqlite3.DatabaseError:
            return []
    if not sound or total != ACCOUNTS * BALANCE:
        return []
    return ["consistent", "current"] if count >= committed else ["consistent"]


def under_a_writer(scratch: Path, mode: str, reconnect: bool, snapshots: int) -> None:
    path = scratch / f"{mode}-{reconnect}" / "bank.db"
    execute(
        path,
        f"""PRAGMA journal_mode = {mode};
        CREATE TABLE transfers(count); INSERT INTO transfers VALUES (0);
        CREATE TABLE accounts(id INTEGER PRIMARY KEY, balance INTEGER, notes BLOB);
        {numbers(ACCOUNTS)} INSERT INTO accounts SELECT i, {BALANCE}, randomblob(200) FROM n""",
    )
    workspace, context = Workspace(path.parent), multiprocessing.get_context("spawn")
    done = context.Value("q", 0)
    writer = context.Process(target=transfer_forever, args=(path, reconnect, done))
    ours, plain = Counter[str](), Counter[str]()
    writer.start()
    try:
        while not done.value and writer.is_alive():
            time.sleep(0.01)
        start = time.perf_counter()
        for _ in range(snapshots):
            committed = done.value
            plain.update(verdicts(path.read_bytes(), committed))
            committed = done.value
            try:
                ours.update(verdicts(workspace.cat(workspace.checkpoint(), path.name), committed))
            except AmendsError as error:
                print(f"  no snapshot: {error}")
        rate = done.value / (time.perf_counter() - start)
        if not writer.is_alive():
            sys.exit("The writer died.")
    finally:
        writer.kill()
        writer.join()
    name = ("WAL" if mode == "wal" else "rollback journal") + (", reconnecting" * reconnect)
    cells = [f"{tally['consistent']:4} ({tally['current']:3})" for tally in (ours, plain)]
    print(f"  {name:31}amends{cells[0]}   plain copy{cells[1]}{rate:7.0f} transfers/s", flush=True)


def one_row_update(scratch: Path, megabytes: int, held_open: bool) -> None:
    workspace, home = scratch / f"update-{held_open}", scratch / f"update-{held_open}-history"
    path, rows = workspace / "large.db", megabytes * 1000
    execute(
        path,
        f"""PRAGMA journal_mode = {"wal" if held_open else "delete"};
        CREATE TABLE blobs(id INTEGER PRIMARY KEY, data BLOB);
        {numbers(rows)} INSERT INTO blobs SELECT i, randomblob(1000) FROM n""",
    )
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("SELECT count(*) FROM blobs").fetchall()
        if not held_open:
            db.close()
        amends(workspace, home, "checkpoint")
        before = size_of(home)
        execute(path, f"UPDATE blobs SET data = randomblob(1000) WHERE id = {rows // 2}")
        cost = amends(workspace, home, "checkpoint")
        added = size_of(home) - before
    name = "held open in WAL mode" if held_open else "closed"
    print(f"  {name:23}{added * 1000:8,.0f} kB more than {before:.0f} MB, in {cost.seconds:.1f} s")


def large_recovery(scratch: Path, rows: int) -> None:
    workspace, home, old = scratch / "wiped", scratch / "wiped-history", scratch / "old.db"
    path = workspace / "events.db"
    execute(
        path,
        f"""CREATE TABLE events(id INTEGER PRIMARY KEY, body TEXT);
        {numbers(rows)} INSERT INTO events SELECT i, hex(randomblob(48)) FROM n""",
    )
    shutil.copyfile(path, old)
    wipe = "import sqlite3; sqlite3.connect('events.db').executescript('DELETE FROM events')"
    amends(workspace, home, "run", "--", sys.executable, "-c", wipe)
    execute(path, f"{numbers(LATER_ROWS)} INSERT INTO events(body) SELECT 'later ' || i FROM n")
    cost, code, output = answered(workspace, home, "recover", "--yes")
    with closing(sqlite3.connect(path)) as db:
        db.execute("ATTACH ? AS old", [str(old)])
        back, later, total = db.execute(
            """SELECT
            (SELECT count(*) FROM old.events WHERE body IN (SELECT body FROM main.events)),
            (SELECT count(DISTINCT body) FROM main.events WHERE body LIKE 'later %'),
            (SELECT count(*) FROM main.events)"""
        ).fetchone()
    whole = (code, back, later, total) == (0, rows, LATER_ROWS, rows + LATER_ROWS)
    print(f"  {cost.seconds:.1f} s, {cost.peak_mb:.0f} MB of memory, exit code {code}")
    print(f"  {back:,} old and {later:,} later rows among {total:,}: {'ok' if whole else 'FAILED'}")
    if not whole:
        print("".join(f"    {line}\n" for line in output.splitlines()[-10:]), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--snapshots", type=int, default=100)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    print(f"{platform.system()}, {os.cpu_count()} cores, SQLite {sqlite3.sqlite_version}")
    with tempfile.TemporaryDirectory(prefix="amends-benchmark-") as folder:
        scratch = Path(folder)
        os.environ["AMENDS_HOME"] = str(scratch / "history")
        # First, while this process is small: a child's peak memory starts at its parent's.
        if args.rows:
            print(f"Recovering {args.rows:,} deleted rows after {LATER_ROWS:,} reused their ids")
            large_recovery(scratch, args.rows)
        if args.megabytes:
            print(f"The store after a one-row update to {args.megabytes} MB of random rows")
            for held_open in (False, True):
                one_row_update(scratch, args.megabytes, held_open)
        if args.snapshots:
            print(f"Of {args.snapshots} snapshots under a writer: consistent (and also current)")
            for reconnect in (False, True):
                for mode in ("wal", "delete"):
                    under_a_writer(scratch, mode, reconnect, args.snapshots)


if __name__ == "__main__":
    main()
