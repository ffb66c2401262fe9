"""Stopping a process, and starting one again."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from amends.core.evidence import Process
from amends.core.redaction import MASK
from amends.resources.processes.census import Seen, census, is_running
from amends.resources.processes.naming import MARK

_GRACE = 3.0
_STARTUP = 10.0
_SETTLE = 0.3


def stop(process: Process) -> bool:
    """End it and what it has started. A process that only has its id now is left alone."""
    family = _family(process, census())
    for number in (signal.SIGTERM, signal.SIGKILL):
        for member in family:
            _send(member, number)
        if _waited(lambda: not any(map(is_running, family)), _GRACE):
            return True
    return False


def restart(process: Process) -> str | None:
    """Start it detached, from its recorded command and folder. Returns what went wrong."""
    if any(MASK.encode() in word for word in process.command):
        return "its command held a password, which Amends does not record"
    recorded = ((k, os.environb.get(k) if v is None else v) for k, v in process.environment)
    environment = {k: v for k, v in recorded if v is not None and k != MARK.encode()}
    folder = _started_in(process, environment.get(b"PWD", process.folder))
    output = process.output if os.path.isfile(process.output) else os.devnull
    try:
        with open(output, "ab") as messages:
            # The shell stays only to put the process in the background, and reads no text as code.
            subprocess.run(
                [b"/bin/sh", b"-c", b'"$@" &', b"sh", *_command(process, environment, folder)],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages,
                start_new_session=True,
                check=True,
            )
    except (OSError, subprocess.SubprocessError) as error:
        return getattr(error, "strerror", None) or "it could not be started"
    time.sleep(_SETTLE)

    def is_up() -> bool:
        others = successors(process, census().values())
        return not others or not process.ports or any(other.ports for other in others)

    _waited(is_up, _STARTUP)
    return None if successors(process, census().values()) else "it ended at once"


def successors(process: Process, running: Iterable[Seen]) -> list[Process]:
    """Those that do now what a process did: the same command in its folder, or its port."""
    return [
        other
        for other, _, _ in running
        if (other.folder, other.program, other.command[1:])
        == (process.folder, process.program, process.command[1:])
        or {*other.ports} & {*process.ports}
    ]


def withheld(process: Process) -> list[str]:
    """The secret variables that it had, and that this environment cannot supply."""
    return [os.fsdecode(k) for k, v in process.environment if v is None and k not in os.environb]


def _started_in(process: Process, shells: bytes) -> bytes:
    """One that has changed its folder since is found only from where its shell stood."""

    def found_from(folder: bytes) -> int:
        return sum(os.path.isfile(os.path.join(folder, word)) for word in process.command[:3])

    return max(process.folder, shells, key=found_from)


def _command(process: Process, environment: dict[bytes, bytes], start: bytes) -> Sequence[bytes]:
    """By its own name if that still leads to its program: a virtual environment goes by name."""
    name, *arguments = process.command
    folders = [b""] if b"/" in name else environment.get(b"PATH", b"").split(b":")
    paths = (os.path.join(start, folder, name) for folder in folders)
    found = next((path for path in paths if os.access(path, os.X_OK)), None)
    same = found and (
        os.path.realpath(found) == process.program or not os.path.exists(process.program)
    )
    return [name if same else process.program, *arguments]


def _family(process: Process, running: dict[int, Seen]) -> list[Process]:
    family = [process] if is_running(process) else []
    for member in family:
        family += [seen.process for seen in running.values() if seen.parent == member.pid]
    return [member for member in family if member.pid != os.getpid()]


def _send(process: Process, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        try:  # a handle cannot come to mean another process, as an id can
            handle = os.pidfd_open(process.pid)
        except (AttributeError, OSError):
            if is_running(process):
                os.kill(process.pid, number)
            return
        try:
            if is_running(process):
                signal.pidfd_send_signal(handle, number)
        finally:
            os.close(handle)


def _waited(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds
