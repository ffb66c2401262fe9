"""Episodes on a Ray cluster. Jobs and results travel as bytes, so no disk is shared."""

import logging
import os
import threading
from collections.abc import Sequence
from typing import Any

import msgspec
import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from amends.bench import boundaries, readiness
from amends.bench.executors import Lost, luggage
from amends.bench.jobs import Job, carry_out
from amends.bench.results import Finished
from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable

_PATIENCE = 120  # seconds, for a node to answer, or for any to be left


def _run_job(job: bytes, packed: bytes) -> bytes:
    sent = msgspec.msgpack.decode(job, type=Job)
    watchdog = threading.Timer(sent.patience, os._exit, [1])  # which makes it a lost worker
    watchdog.start()
    try:
        return msgspec.msgpack.encode(carry_out(luggage.localised(sent, packed)))
    finally:
        watchdog.cancel()


def _fault_of_node(jobs: bytes, packed: bytes, harness: str) -> str:
    if boundaries.harness() != harness:
        return f"It has {boundaries.harness()}, and this machine has {harness}."
    try:
        sent = msgspec.msgpack.decode(jobs, type=list[Job])
        readiness.require_machine([luggage.localised(job, packed) for job in sent])
    except AmendsError as error:
        return str(error)
    return ""


class Cluster:
    """It joins the cluster that `RAY_ADDRESS` names, or the one that runs on this machine."""

    def __init__(self) -> None:
        self._running: dict[Any, Job] = {}
        self._luggage: Any = None
        self._remote = ray.remote(num_cpus=1, max_retries=0)(_run_job)
        self._has_joined = not ray.is_initialized()
        if self._has_joined:
            _join()

    @property
    def usual_jobs(self) -> int:
        return max(1, int(sum(_cores().values())))

    def prepare(self, jobs: Sequence[Job]) -> None:
        self._luggage = ray.put(luggage.packed(jobs[0]))
        if not (nodes := _cores()):
            raise UsageError("The Ray cluster has no node with a CPU.\n  ray start --address=...")
        look = ray.remote(num_cpus=0, max_retries=0)(_fault_of_node)
        sample = msgspec.msgpack.encode([*{job.task: job for job in jobs}.values()])
        asked = {
            node: look.options(
                scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)
            ).remote(sample, self._luggage, boundaries.harness())
            for node in nodes
        }
        for node, answer in asked.items():
            try:
                fault = ray.get(answer, timeout=_PATIENCE)
            except RayError as error:
                fault = f'{_cause(error)}\nInstall Amends there: pip install ".[bench,ray]"'
            if fault and node in _cores():
                raise AmendsError(f"Ray's node {node[:8]} cannot run the bench. {fault}")

    def submit(self, job: Job) -> None:
        self._running[self._remote.remote(msgspec.msgpack.encode(job), self._luggage)] = job

    def next_ended(self) -> tuple[Job, Finished | Lost]:
        had_nodes = True
        while not (ready := ray.wait([*self._running], timeout=_PATIENCE)[0]):
            if not had_nodes and not _cores():
                raise AmendsError(
                    "The Ray cluster has no node left.\nStart one, and run the same command again."
                )
            had_nodes = bool(_cores())
        job = self._running.pop(ready[0])
        try:
            return job, msgspec.msgpack.decode(ray.get(ready[0]), type=Finished)
        except RayError as error:
            return job, Lost(f"its worker was lost ({_cause(error)})")

    def close(self) -> None:
        if self._has_joined:
            ray.shutdown()  # which ends the tasks of this driver, and leaves the cluster
        else:
            for reference in self._running:
                ray.cancel(reference, force=True)
        self._running = {}


def _join() -> None:
    address = os.environ.get("RAY_ADDRESS") or "auto"
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError, OSError) as error:
        raise UsageError(
            f"There is no Ray cluster at {printable(address)}: {_cause(error)}\n"
            "  ray start --head    start one here, or set RAY_ADDRESS=HOST:PORT"
        ) from error


def _cores() -> dict[str, float]:
    nodes = (node for node in ray.nodes() if node["Alive"])  # type: ignore[no-untyped-call]
    return {node["NodeID"]: cores for node in nodes if (cores := node["Resources"].get("CPU"))}


def _cause(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return printable(lines[-1 if "Traceback" in str(error) or "ray::" in lines[0] else 0][:200])
