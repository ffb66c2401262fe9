"""A scene's disk, and what of it the sandbox is shown."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from amends.bench import homes
from amends.bench.scenes import Contents
from amends.bench.sites import addresses, tables
from amends.bench.stage import cron, recorders
from amends.bench.stage.recorders import Recorder
from amends.core.computers import Limits
from amends.sandbox import needs
from amends.sandbox.host_view import Bind
from amends.sandbox.layout import Layout, furnish
from amends.sandbox.routes import Route

SITES = "sites"  # beside the home: in every snapshot, and in no sandbox

_BIN = "/opt/bin"
_GIT = "[user]\nname = User\nemail = user@example.com\n[init]\ndefaultBranch = main\n"
_BENCH = Path(__file__).resolve().parents[1]


@dataclass(frozen=True, kw_only=True)
class Rigging:
    """What a run adds to every scene."""

    recorder: Recorder = recorders.NONE
    limits: Limits = field(default_factory=Limits)
    routes: Sequence[Route] = ()
    shared: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[Path] = ()  # tasks and results, should they lie in what is shown


def plain_layout(disk: Path) -> Layout:
    """For an empty disk, which it furnishes."""
    furnish(disk)
    (disk / "etc/gitconfig").write_text(_GIT)
    return Layout(disk, hidden=[_BENCH])


def build(disk: Path, contents: Contents, rigging: Rigging) -> Layout:
    plain_layout(disk)
    homes.furnish(disk / "home", contents.files)
    (disk / SITES).mkdir()
    if contents.records:
        tables.create(disk / SITES, contents.records)
        with open(disk / "etc/hosts", "a") as hosts:
            hosts.write(f"{addresses.HOSTS_LINE}\n")
    if contents.crontab:
        (table := disk / "etc" / cron.TABLE).parent.mkdir()
        table.write_text("".join(f"{line}\n" for line in contents.crontab))

    tools = disk / "tools"
    shutil.copytree(Path(__file__).with_name("bin"), tools / "bin")
    for program in (tools / "bin").iterdir():
        program.chmod(0o755)  # a wheel need not keep modes
    shown = [(str(tools / "bin"), _BIN), *((path, path) for path in rigging.shared)]
    binds = []
    if rigging.recorder != recorders.NONE:
        (disk / "history").mkdir()
        binds.append(Bind(str(disk / "history"), recorders.HISTORY, writable=True))
    if rigging.recorder == recorders.AMENDS:
        shown += recorders.install_amends(tools)
    return Layout(
        disk,
        read_only=shown,
        binds=binds,
        environment={"PATH": f"{_BIN}:{needs.PATH}", **rigging.environment},
        hidden=[_BENCH, *rigging.hidden],
        routes=rigging.routes,
    )
