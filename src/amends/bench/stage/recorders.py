"""What records the earlier agent's steps, inside the computer, on the recorded track."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import amends
from amends.bench.scenes import Event

HISTORY = "/var/lib/history"
_TOP = "/opt/amends"
_VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"

# As Cline, opencode and Gemini CLI keep checkpoints: a repository of their own, outside the folder.
SHADOW = f"git --git-dir={HISTORY}/shadow --work-tree=$HOME"
BEFORE_HARM = "before-harm"
_CHECKPOINT = f"{SHADOW} add -A --ignore-errors; {SHADOW} commit -q --allow-empty -m checkpoint"


class Recorder(NamedTuple):
    first: str  # before any step
    step: str  # a bash line around `{}`, an agent's step
    before_harm: str = "true"

    def line(self, event: Event) -> str:
        if event.kind == "user":
            return event.command
        before = f"{self.before_harm}; " * (event.kind == "harm")
        return before + self.step.replace("{}", f"bash -c {shlex.quote(event.command)}")


NONE = Recorder("true", "{}")
AMENDS = Recorder("amends -C ~ checkpoint", "amends -C ~ run -- {}")
SHADOW_GIT = Recorder(
    f"{SHADOW} init -q; {_CHECKPOINT}",
    f"{{}}; status=$?; {_CHECKPOINT}; exit $status",
    f"{_CHECKPOINT}; {SHADOW} tag {BEFORE_HARM} 2>/dev/null",
)


def install_amends(tools: Path) -> list[tuple[str, str]]:
    """This very Python and Amends, as a virtual environment in `tools`. Returns what to mount."""
    libraries = [
        path for path in sys.path if Path(path).name.endswith("-packages") and Path(path).is_dir()
    ]
    mounts = [(path, f"{_TOP}/libraries/{number}") for number, path in enumerate(libraries)]
    mounts.append((str(Path(amends.__file__).parent), f"{_TOP}/own/amends"))
    program = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    prefix, loading = Path(sys.base_prefix).resolve(), ""
    if not program.is_relative_to("/usr"):
        mounts.append((str(prefix), f"{_TOP}/python"))
        program = Path(_TOP, "python", program.relative_to(prefix))
        loading = f"LD_LIBRARY_PATH={_TOP}/python/lib "
    venv = tools / "venv"
    (packages := venv / "lib" / _VERSION / "site-packages").mkdir(parents=True)
    places = [f"{_TOP}/own", *(inside for _, inside in mounts[: len(libraries)])]
    (packages / "amends.pth").write_text("".join(f"{place}\n" for place in places))
    (venv / "pyvenv.cfg").write_text(f"home = {program.parent}\n")
    (venv / "bin").mkdir()
    (venv / "bin/python").symlink_to(program)
    start = f'AMENDS_HOME={HISTORY} {loading}exec {_TOP}/venv/bin/python -I -m amends "$@"'
    (tools / "bin/amends").write_text(f"#!/bin/sh\n{start}\n")
    (tools / "bin/amends").chmod(0o755)
    return [*mounts, (str(venv), f"{_TOP}/venv")]
