"""Starting a computer."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from amends.computer.machine import Machine
from amends.core.computers import Limits
from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import printable
from amends.sandbox.layout import Layout, furnish
from amends.sandbox.routes import Route
from amends.sandbox.scratch import Scratch
from amends.store import location
from amends.workspace.computers.ledger import Ledger
from amends.workspace.computers.place import Place
from amends.workspace.computers.recorded import Kind, RecordedComputer
from amends.workspace.session import explaining

__all__ = ["Kind", "assembled", "kept_disk", "make_machine", "open_computer", "scratch_disk"]

Files = Mapping[str, str | bytes] | str | os.PathLike[str]

USUAL_SIZE = (1280, 800)
USUAL_LOCALE = "C.UTF-8"

_OURS = "amends-computer"  # marks a kept folder as one that may be handed to an agent
_COPY = "copy"  # names the folder in a home that is recorded in its place


def open_computer(
    kind: str = "shell",
    *,
    files: Files | None = None,
    services: Sequence[str] = (),
    limits: Limits | None = None,
    size: tuple[int, int] = USUAL_SIZE,
    locale: str = USUAL_LOCALE,
    routes: Sequence[str] = (),
    keep: str | os.PathLike[str] | None = None,
) -> RecordedComputer:
    """Start "shell" or "desktop", or reach OSWorld's server at "http://HOST:PORT".

    The home starts with `files`: a folder to copy, or paths with their contents. `services` are
    bash lines that run in the background. With `keep`, the files and their history stay in that
    folder after `close`.
    """
    is_remote, limits = "://" in str(kind), limits or Limits()
    if not is_remote and kind not in ("shell", "desktop"):
        raise UsageError(f'{kind!r} is no computer. Give "shell", "desktop" or "http://HOST:PORT".')
    if is_remote and (files or services or routes):
        raise UsageError("A remote computer takes no files, services or routes. Use its run().")
    with ExitStack() as stack, explaining():
        disk = kept_disk(Path(keep)) if keep else scratch_disk(stack).path
        furnish(disk)
        _fill(disk / "home", files or {})
        layout = Layout(disk, routes=_parsed(_listed(routes)))
        machine = make_machine(kind, layout, limits, _listed(services), size, locale)
        stack.callback(machine.stop)
        machine.start()  # first, so that what services make as they start is in step 0
        ledger = Ledger(disk / "home", [b"../etc"])
        place = Place(layout, (urlsplit(kind).hostname or "") if is_remote else "")
        which: Kind = "remote" if is_remote else "desktop" if kind == "desktop" else "shell"
        return assembled(which, machine, ledger, place, limits, stack)


def assembled(
    kind: Kind, machine: Machine, ledger: Ledger, place: Place, limits: Limits, stack: ExitStack
) -> RecordedComputer:
    """The computer takes over the stack."""
    stack.callback(ledger.close)
    computer = RecordedComputer(kind, machine, ledger, place, limits, stack.pop_all())
    try:
        computer.begin()
    except BaseException:
        computer.close()
        raise
    return computer


def scratch_disk(stack: ExitStack, copy: str = "") -> Scratch:
    """`copy` is the name of the folder to record, if that is not the whole home."""

    def histories(disk: Path) -> list[Path]:
        name = os.readlink(disk / _COPY) if (disk / _COPY).is_symlink() else copy
        return [location.folder_for(disk / "home" / each) for each in {"", name}]

    scratch = Scratch(histories)
    stack.callback(scratch.close)
    if copy:
        (scratch.path / _COPY).symlink_to(copy)
    return scratch


def make_machine(
    kind: str,
    layout: Layout,
    limits: Limits,
    services: Sequence[str],
    size: tuple[int, int],
    locale: str,
) -> Machine:
    if not all(isinstance(each, int | float) and each > 0 for each in vars(limits).values()):
        raise UsageError(f"Each of the limits must be a positive number: {limits}.")
    if kind == "shell":
        from amends.computer.shell import ShellMachine

        return ShellMachine(layout, limits, services)
    with from_extra("bench", "A computer with a screen"):
        from amends.computer.desktop.machine import DesktopMachine
        from amends.computer.remote.machine import RemoteMachine
    if kind == "desktop":
        return DesktopMachine(layout, limits, services, size=size, locale=locale)
    return RemoteMachine(kind, limits)


def _listed(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _parsed(routes: Sequence[str]) -> list[Route]:
    try:
        return [Route.parse(each) for each in routes]
    except ValueError as error:
        raise UsageError(f"A route cannot be used: {printable(str(error))}.") from error


def kept_disk(folder: Path) -> Path:
    folder = folder.expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _OURS).exists() and any(folder.iterdir()):
        raise UsageError(
            f"{printable(str(folder))} holds other things. Give `keep` a new folder, or one that "
            "a computer kept; to work on a copy of this one, give it as `files`."
        )
    (folder / _OURS).touch()
    return folder


def _fill(home: Path, files: Files) -> None:
    if files and any(home.iterdir()):
        raise UsageError("This computer's home is kept from before. Leave `files` out.")
    if not isinstance(files, Mapping):
        source = Path(files).expanduser().resolve()
        if not source.is_dir() or home.is_relative_to(source):
            raise UsageError(
                f"Cannot copy {printable(str(source))}: give a folder that exists, and that does "
                "not hold the computer's own."
            )
        shutil.copytree(source, home, symlinks=True, ignore=_not_copied, dirs_exist_ok=True)
        return
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in str(name):
            raise UsageError(f"{name!r} is not in the home. Give a path like 'notes/a.txt'.")
        is_folder = str(name).endswith("/")
        (home / path if is_folder else home / path.parent).mkdir(parents=True, exist_ok=True)
        if not is_folder:
            (home / path).write_bytes(content.encode() if isinstance(content, str) else content)


def _not_copied(folder: str, names: list[str]) -> list[str]:
    """Sockets, devices and FIFOs have no content, and histories are not an agent's to see."""
    histories = location.own_folders()
    paths = (Path(folder, name) for name in names)
    return [
        path.name
        for path in paths
        if path in histories or not (path.is_symlink() or path.is_file() or path.is_dir())
    ]
