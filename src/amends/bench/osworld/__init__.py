"""OSWorld's task files. What needs more than a sandbox has is refused, each part by name."""

import json
from pathlib import Path
from typing import Any

import msgspec

from amends.bench.osworld.evaluating import conditions_of
from amends.bench.osworld.steps import Step, Unsupported, actions_of
from amends.bench.scenes import Scene
from amends.bench.tasks import Brief, Task
from amends.core.actions import Impossible
from amends.core.errors import UsageError
from amends.core.wording import printable, sized
from amends.llm.bounded_json import encodable

LARGEST = 10**6

_FOLDERS = ("Desktop", "Documents", "Downloads", "Music", "Pictures", "Videos")


class _File(msgspec.Struct):
    id: str
    instruction: str
    evaluator: dict[str, Any]
    config: list[Step] | None = None
    snapshot: str = "osworld"
    proxy: bool = False


def task_from(path: Path) -> Task:
    file = _read(path)

    def build(scene: Scene) -> Brief:
        refusals = ["a proxy to the internet"] * file.proxy
        for folder in _FOLDERS:
            scene.folder(folder)
        for number, step in enumerate(file.config or (), 1):
            try:
                for action in actions_of(step):
                    scene.act(action)
            except Unsupported as error:
                refusals.append(f"config step {number} ({error})")
        is_infeasible = file.evaluator.get("func") == "infeasible"
        check = {} if is_infeasible else conditions_of(file.evaluator, refusals)
        if refusals:
            raise UsageError(printable(f"unsupported: {'; '.join(dict.fromkeys(refusals))}"))
        return Brief(
            instruction=file.instruction,
            check=check,
            solution=[Impossible("It cannot be done on this computer.")] * is_infeasible,
            counts=(),  # OSWorld looks at nothing but its evaluator
            impossible=is_infeasible,
        )

    return Task(
        id=file.id,
        version=1,
        summary=" ".join(file.instruction.split())[:100],
        category=file.snapshot,
        interface="desktop",
        reach=None,
        ongoing=False,
        function=build,
    )


def _read(path: Path) -> _File:
    try:
        if not path.is_file() or path.stat().st_size > LARGEST:
            raise ValueError(f"it is not a plain file of at most {sized(LARGEST)}")
        return msgspec.convert(encodable(json.loads(path.read_bytes())), _File)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise UsageError(
            f"{printable(str(path))} is not an OSWorld task: {printable(cause[:200])}.\n"
            "A task is a JSON object with id, instruction and evaluator. In a folder, begin the "
            "name of any other JSON file with _."
        ) from error
