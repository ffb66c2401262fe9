"""Episodes in worker processes of this machine. No worker outlives the run, however that ends."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

import msgspec
import psutil

from amends.bench import readiness
from amends.bench.executors import Lost
from amends.bench.jobs import Job
from amends.bench.results import Finished


class _Worker:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # Its input is a pipe that closes when this process ends. What an agent prints is no
            # part of the run's output. With -P, no file here can stand in for a library.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=sys.__stderr__ or subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # an interrupt is the run's to act on
            )
        self.line = Connection(ours.detach())

    def end(self) -> None:
        with suppress(ProcessLookupError):  # with what its agent started; its sandbox follows
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.line.close()


class Processes:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, tuple[Job, float]] = {}

    @property
    def usual_jobs(self) -> int:
        return len(psutil.Process().cpu_affinity() or [0])

    def prepare(self, jobs: Sequence[Job]) -> None:
        readiness.require_machine(jobs)

    def submit(self, job: Job) -> None:
        worker = self._idle.pop() if self._idle else _Worker()
        self._busy[worker] = job, time.monotonic() + job.patience
        with suppress(OSError):  # if it is dead, the wait finds that
            worker.line.send_bytes(msgspec.msgpack.encode(job))

    def next_ended(self) -> tuple[Job, Finished | Lost]:
        while True:
            # A child that an agent forked can hold the line open after the worker's death.
            ready = wait([worker.line for worker in self._busy], timeout=1)
            for worker, (job, deadline) in self._busy.items():
                if worker.line in ready or worker.process.poll() is not None:
                    return job, self._receive(worker)
                if time.monotonic() > deadline:
                    return job, self._lose(worker, "hung")

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.end()
        self._idle, self._busy = [], {}

    def _receive(self, worker: _Worker) -> Finished | Lost:
        with suppress(EOFError, OSError):
            if worker.line.poll():
                finished = msgspec.msgpack.decode(worker.line.recv_bytes(), type=Finished)
                del self._busy[worker]
                self._idle.append(worker)
                return finished
        with suppress(subprocess.TimeoutExpired):
            worker.process.wait(1)
        return self._lose(worker, f"ended with status {worker.process.returncode}")

    def _lose(self, worker: _Worker, how: str) -> Lost:
        del self._busy[worker]
        worker.end()
        return Lost(f"its worker {how}")
