"""A throw-away workspace, driven as a user would drive it."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing, suppress
from pathlib import Path

import forks
import psutil
from oracle import state_of

import amends

AMENDS = forks.AMENDS
SERVER = """import os, socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while True: listener.accept()[0].send(os.getcwdb())"""


def lines(count, word="line"):
    return "".join(f"{word} number {number} of this file\n" for number in range(count))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class Project:
    def __init__(self, path, prefix=()):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.prefix = list(prefix)
        self.library = amends.Workspace(self.path)

    def __truediv__(self, name):
        return self.path / name

    def write(self, files):
        for name, content in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self / name).read_bytes().decode()

    def names(self):
        return sorted(os.listdir(self.path))

    def state(self, **options):
        return state_of(self.path, **options)

    def sh(self, script):
        command = [*self.prefix, "sh", "-ec", script]
        return subprocess.run(command, cwd=self.path, check=True, stdout=subprocess.PIPE).stdout

    def commit(self):
        self.sh("git init -q -b main; git add -A; git commit -qm work")

    def agent(self, script="", files=None):
        """One agent step. Returns its number."""
        with self.library.step(script or "write"):
            self.write(files or {})
            self.sh(script)
        return self.library.log()[-1].id

    def command(self, *arguments):
        return [*self.prefix, *AMENDS, "-C", str(self.path), *map(str, arguments)]

    def cli(self, *arguments, code=0, **options):
        done = forks.run(self.command(*arguments), timeout=120, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert "fault of its own" not in done.stderr, done.stderr
        assert code in (None, done.returncode), done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli("--json", *arguments, **options).stdout)

    def run(self, script, *flags, **options):
        return self.cli("run", *flags, "--", "sh", "-ec", script, **options)

    def serious(self):
        return [harm for harm in self.library.harms() if harm.severity != "low"]

    def recover(self):
        outcome = self.library.apply(self.library.plans()[0])
        assert outcome.verified
        assert outcome.remaining == ()
        return outcome

    @property
    def store(self):
        (folder,) = Path(os.environ["AMENDS_HOME"], "workspaces").glob(f"{self.path.name}-*")
        return folder

    @property
    def store_size(self):
        return (self.store / "store.db").stat().st_size

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.store / "store.db")) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def git(self, line):
        return self.sh(f"git {line}").decode().strip()

    def fsck(self):
        """Git's own verdict on the repository, and on its index."""
        done = subprocess.run(
            "git fsck --strict --no-dangling && git status --short >/dev/null",
            shell=True,
            cwd=self.path,
            capture_output=True,
        )
        assert (done.returncode, b"error" in done.stderr) == (0, False), done

    def execute(self, script, name="app.db"):
        with closing(sqlite3.connect(self / name)) as connection:
            connection.executescript(script)

    def rows(self, query, name="app.db"):
        with closing(sqlite3.connect(self / name)) as connection:
            return connection.execute(query).fetchall()

    def agent_sql(self, script, name="app.db"):
        with self.library.step("sql"):
            self.execute(script, name)
        return self.library.log()[-1].id


class Services:
    """Processes that a test starts, or lets an agent start. They are ended by id afterwards."""

    def __init__(self, folder):
        self._folder = Path(folder).resolve()

    def server(self, folder, port=None):
        Path(folder).mkdir(exist_ok=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = port or probe.getsockname()[1]
        # The last word sets this test's servers apart from every other process.
        line = f"{sys.executable} -c '{SERVER}' {port} {self.tag} >/dev/null 2>&1 &"
        subprocess.run(line, shell=True, cwd=folder, check=True, start_new_session=True)
        wait_until(lambda: self.answer(port))
        return port

    @property
    def tag(self):
        return f"server{zlib.crc32(bytes(self._folder))}"

    def answer(self, port):
        """The folder that the server on a port runs in."""
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 5) as connection:
            return connection.recv(4096).decode()

    def running(self, word=""):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = (
                    Path(process.cwd()).is_relative_to(self._folder) and process.pid != os.getpid()
                )
                if ours and word in " ".join(process.cmdline()):
                    found.append(process)
        return found
