"""The user's own task and agent files, for a machine that does not have them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from amends.bench import catalogue
from amends.bench.jobs import Job
from amends.core.errors import UsageError
from amends.core.wording import printable, sized
from amends.sandbox.scratch import Scratch

MOST_BYTES = 100 * 10**6

_KEPT: list[Scratch] = []  # each goes when this process does


class _Luggage(msgspec.Struct):
    files: dict[str, bytes]
    suite: str | None = None  # among the files
    agent: str | None = None


def packed(job: Job) -> bytes:
    """A folder of tasks goes whole. A single file goes alone, and so does an agent's."""
    luggage = _Luggage({})
    if job.suite not in catalogue.SUITES:
        luggage.suite = _pack(luggage, "tasks", Path(job.suite))
    kind, _, rest = job.setting.agent.partition(":")
    module, _, factory = rest.rpartition(":")
    if kind == "py" and module.endswith(".py"):
        luggage.agent = f"{_pack(luggage, 'agent', Path(module))}:{factory}"
    return msgspec.msgpack.encode(luggage)


def localised(job: Job, data: bytes) -> Job:
    """The job, pointed at copies of its files on this machine."""
    top, luggage = _unpack(data)
    agent = f"py:{top}/{luggage.agent}" if luggage.agent else job.setting.agent
    suite = str(top / luggage.suite) if luggage.suite else job.suite
    setting = replace(job.setting, agent=agent)
    return replace(job, suite=suite, setting=setting)


@cache
def _unpack(data: bytes) -> tuple[Path, _Luggage]:
    luggage = msgspec.msgpack.decode(data, type=_Luggage)
    _KEPT.append(scratch := Scratch(lambda _: ()))
    top = scratch.path
    for name, content in luggage.files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(content)
    return top, luggage


def _pack(luggage: _Luggage, place: str, path: Path) -> str:
    files, room = [*_files_in(path)], MOST_BYTES
    if sum(file.stat().st_size for file in files) > room:
        raise UsageError(
            f"{printable(str(path))} is over {sized(room)}, which is the most that goes to a "
            "cluster. Move what the tasks do not need."
        )
    luggage.files |= {f"{place}/{f.relative_to(path.parent)}": f.read_bytes() for f in files}
    return f"{place}/{path.name}"


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and not catalogue.is_apart(path):
        for each in sorted(path.iterdir()):
            if not each.name.startswith((".", "__pycache__")) and not each.is_symlink():
                yield from _files_in(each)
