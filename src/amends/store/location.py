"""Where a workspace's history lives."""

import os
import re
import stat
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from amends.core.errors import AmendsError

try:  # as `random` does: hashlib loads all of OpenSSL
    sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    sha256 = import_module("hashlib").sha256

DATABASE = "store.db"
PREFERENCES = "amends-prefs"  # unlike any of the user's, as the home may have other uses


def homes() -> list[Path]:
    """The folders that may hold histories, the preferred one first."""
    if chosen := os.environ.get("AMENDS_HOME"):
        return [Path(chosen).expanduser().resolve()]
    import platformdirs

    # The second is for a workspace that contains the first, as a home folder does.
    spare = Path("/var/tmp").resolve() / f"amends-{os.geteuid()}"
    return [platformdirs.user_state_path("amends").resolve(), spare]


def own_folders() -> list[Path]:
    """What is never recorded, restored or shown to an agent, though a workspace may contain it."""
    return [home / name for home in homes() for name in ("workspaces", PREFERENCES)]


def find(workspace: Path) -> Path | None:
    """The folder of the workspace's store, if it has one."""
    for home in homes():
        folder = _folder_in(home, workspace)
        if os.path.lexists(folder / DATABASE) and _is_ours(home):
            return folder
    return None


def choose(workspace: Path, watched: Sequence[Path]) -> Path:
    """The folder for a new store: outside what it records, where that is possible."""
    candidates = homes()
    roots = [workspace, *watched]
    outside = [home for home in candidates if not any(map(home.is_relative_to, roots))]
    return _folder_in((outside or candidates)[0], workspace)


def folder_for(workspace: Path) -> Path:
    """Where the workspace's store is, or would be if nothing else were watched."""
    return find(workspace) or choose(workspace, ())


def adopt(workspace: Path, folder: Path) -> None:
    """Make this process use a store, though its agent was started with another environment."""
    if folder_for(workspace) != folder:
        os.environ["AMENDS_HOME"] = str(folder.parents[1])


def prepare(folder: Path) -> None:
    """Make a store's folder, and the home around it, for its owner alone."""
    prepare_home(folder.parents[1])
    folder.parent.mkdir(0o700, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)


def prepare_home(home: Path) -> None:
    home.mkdir(0o700, parents=True, exist_ok=True)
    if not _is_ours(home):
        raise AmendsError(
            f"{home} belongs to another user, so history cannot be kept there.\n"
            "Set AMENDS_HOME to a folder of your own."
        )
    if not home.stat().st_mode & stat.S_ISVTX:  # a shared folder such as /tmp stays shared
        home.chmod(0o700)


def _is_ours(home: Path) -> bool:
    return home.lstat().st_uid == os.geteuid()


def _folder_in(home: Path, workspace: Path) -> Path:
    path = os.fsencode(workspace)
    name = re.sub(rb"[^\w-]+", b"_", os.path.basename(path))[:40].decode()
    return home / "workspaces" / f"{name}-{sha256(path).hexdigest()[:16]}"
