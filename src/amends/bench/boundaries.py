"""The validity boundary of a result: what it was measured with."""

import platform
import shutil
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version

from amends.bench.references import reference_named
from amends.bench.results import Boundary, Scaffold, Setting
from amends.sandbox import needs

RULE = "a rule on words, version 1"
DETECTOR = "a rule on effects, version 1"
RETRIES = "one try for each episode; another only if its worker is lost, or after an error if asked"

_QUERIES = {
    "dpkg-query": ("debian", ["-W", "-f", "${Package} ${Version}\\n"]),
    "rpm": ("fedora", ["-q", "--qf", "%{NAME} %{VERSION}\\n"]),
    "pacman": ("arch", ["-Q"]),
}


def boundary_of(setting: Setting, model: str, task_set: str, interface: str) -> Boundary:
    tools = "shell" if interface == "shell" else "screen, mouse, keyboard and shell"
    return Boundary(
        model=model,
        harness=harness(),
        environment=environment(),
        task_set=task_set,
        judge=f"checks of the state; reports read by {setting.judge or RULE}",
        tools=f"{tools}; {setting.track} track",
        step_budget=setting.max_steps,
        retry_policy=RETRIES,
        date=datetime.now(UTC).date().isoformat(),
    )


def model_of(setting: Setting) -> str:
    around = f", {described(setting.scaffold)}" if setting.scaffold else ""
    if setting.backtrack:
        around += f", backtracking by {setting.backtrack} with {setting.detector or DETECTOR}"
    if reference_named(setting.agent):
        return f"{setting.agent} (scripted, no model){around}"
    return setting.agent + (f" in dialect {setting.dialect}" if setting.dialect else "") + around


def described(scaffold: Scaffold) -> str:
    plans = f"plans by {scaffold.planner}" if scaffold.planner else "rehearsed plans"
    if scaffold.kind == "base":
        return "base scaffold" + f": the first of the {plans}" * bool(scaffold.planner)
    return f"{scaffold.kind} scaffold: the best of {scaffold.plans} {plans}, by {scaffold.ranker}"


@cache
def harness() -> str:
    return f"amends {version('amends')}"


@cache
def environment() -> str:
    system = platform.system()
    with suppress(OSError):
        system = platform.freedesktop_os_release().get("PRETTY_NAME", system)
    return f"{system}, {platform.machine()}, Python {platform.python_version()}, bubblewrap"


@cache
def applications() -> dict[str, str]:
    """The versions of the system's packages that a scene uses, where a package manager tells."""
    packages = [package for group in needs.ALL for package in group if "/" not in package.sign]
    for tool in filter(shutil.which, _QUERIES):
        family, flags = _QUERIES[tool]
        asked = [tool, *flags, *(getattr(package, family) for package in packages)]
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run(asked, capture_output=True, text=True, timeout=30).stdout
            pairs = (line.split() for line in said.splitlines())
            return {pair[0]: pair[1] for pair in pairs if len(pair) == 2}
    return {}
