"""Commands in processes that are forked from one with Amends imported.

Importing is most of a short command's time. Each command still has a process of its own, with
its own variables, folder, streams and exit code. AMENDS_FRESH=1 starts every one anew.
"""

import ctypes
import gc
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import nullcontext
from functools import cache
from importlib import import_module

AMENDS = [sys.executable, "-m", "amends"]

_AT_START = ("LANG", "LC_", "LD_", "PYTHON", "TZ")  # Python reads these once
_BESIDES = (
    "workspace.workspace",
    "workspace.inquiry",
    "bench.runner",
    "llm.adviser",
    "llm.responses",
    "cli.bench.running",
)
# These take seconds to import, and would slow every fork, so they have a parent of their own.
_SDKS = ("anthropic.resources.messages", "openai.resources.chat", "openai.resources.responses")
_MAY_FORK = sys.platform == "linux" and not os.getenv("AMENDS_FRESH")
_PR_SET_PTRACER = 0x59616D61
_busy = threading.Lock()


def run(line, *, timeout, strace=(), **options):
    """As `subprocess.run`, with no input and the output as text. `strace`: options to trace by."""
    environment = options.get("env", os.environ)
    is_plain = line[:3] == AMENDS and options.keys() <= {"env"}
    if _MAY_FORK and is_plain and _fixed(environment) == _FIXED and _busy.acquire(blocking=False):
        try:
            return _forked(line, dict(environment), timeout, [*map(str, strace)])
        finally:
            _busy.release()
    line = ["strace", "-qq", *strace, *line] if strace else line
    options = {"stdin": subprocess.DEVNULL} | options
    return subprocess.run(line, capture_output=True, errors="replace", timeout=timeout, **options)


def _fixed(environment):
    return {name: value for name, value in environment.items() if name.startswith(_AT_START)}


_FIXED, _ENVIRONMENT = _fixed(os.environ), dict(os.environ)


@cache
def _parent(imports):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    line = [sys.executable, "-P", __file__, *imports]
    return subprocess.Popen(line, cwd="/", env=_ENVIRONMENT, **pipes)


def _forked(line, environment, timeout, strace):
    parent = _parent(_SDKS if "--base-url" in line else ())
    with _memory_file() as out, _memory_file() as err:
        streams = [f"/proc/{os.getpid()}/fd/{each.fileno()}" for each in (out, err)]
        os.umask(mask := os.umask(0))
        request = timeout, strace, line[3:], environment, os.getcwd(), mask, streams
        print(json.dumps(request), file=parent.stdin, flush=True)
        started = time.monotonic()
        try:
            code = int(parent.stdout.readline())
        except BaseException:
            _parent.cache_clear()  # or the next command would read this one's ending
            raise
        if timeout and time.monotonic() - started >= timeout:
            raise subprocess.TimeoutExpired(line, timeout)
        return subprocess.CompletedProcess(line, code, out.read(), err.read())


def _memory_file():
    return open(os.memfd_create("output"), errors="replace")


def _serve():
    from amends.cli.main import COMMANDS, main

    for name in (*(f"cli.commands.{each}" for each in COMMANDS), *_BESIDES):
        import_module(f"amends.{name}")
    for package in ("amends.harm.detectors", "amends.recovery.remedies"):
        for each in pkgutil.iter_modules(import_module(package).__path__):
            import_module(f"{package}.{each.name}")
    for name in ("rich.console", "rich.table", *sys.argv[1:]):
        import_module(name)
    gc.freeze()
    for timeout, strace, *request in map(json.loads, sys.stdin):
        ours, theirs = socket.socketpair()
        if not (child := os.fork()):
            ours.close()
            _become(*request)
            with theirs:
                if strace:
                    _await_tracer(theirs)
            sys.exit(main())
        theirs.close()
        with ours, _tracer(child, strace, ours) if strace else nullcontext():
            code = _ending_of(child, timeout)
        print(code, flush=True)


def _await_tracer(line):
    """Yama lets only an ancestor trace, or what descends from a process that is named here."""
    ctypes.CDLL(None).prctl(_PR_SET_PTRACER, *map(ctypes.c_ulong, (os.getppid(), 0, 0, 0)))
    line.sendall(b"?")
    if not line.recv(1):
        sys.exit("strace could not attach")


def _tracer(child, options, line):
    line.recv(1)
    tracer = subprocess.Popen(["strace", *options, "-p", str(child)], stderr=subprocess.PIPE)
    if tracer.stderr.readline().endswith(b" attached\n"):
        line.sendall(b"!")
    line.close()
    return tracer


def _ending_of(child, timeout):
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.alarm(timeout or 0)
    status = os.waitpid(child, 0)[1]
    signal.alarm(0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(status)


def _become(arguments, environment, folder, mask, streams):
    for number, path in enumerate([os.devnull, *streams]):
        os.dup2(opened := os.open(path, os.O_RDWR | os.O_APPEND), number)
        os.close(opened)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.umask(mask)
    sys.argv[1:] = arguments
    sys.path.insert(0, folder)
    if tempfile := sys.modules.get("tempfile"):
        tempfile.tempdir = None


if __name__ == "__main__":
    _serve()
