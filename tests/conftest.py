import json
import logging
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import sampling
from hooked import Hooked
from hypothesis import HealthCheck, settings
from project import Project, Services

from amends import AmendsError
from amends.cli.main import main
from amends.sandbox import needs, readiness
from amends.workspace.resident import lifetime

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each core has a test of its own


def pytest_configure(config):
    config.addinivalue_line("markers", "in_memory: it syncs often, and any file system will do")


def pytest_collection_modifyitems(items):
    """The longest go first, so that no core is left with them alone at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_model.py", "test_crashes.py"))


@pytest.fixture
def tmp_path(tmp_path, request):
    """On a tmpfs for a test marked `in_memory`, where a sync waits for no disk."""
    is_wanted = request.node.get_closest_marker("in_memory") and not sampling.EXHAUSTIVE
    if is_wanted and _is_like_a_disk("/dev/shm"):
        with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="amends-test-") as folder:
            yield Path(folder).resolve()
    else:
        yield tmp_path


def _is_like_a_disk(folder):
    if not os.access(folder, os.W_OK):
        return False
    return shutil.disk_usage(folder).free > 10**9 and not os.statvfs(folder).f_flag & os.ST_NOEXEC


@pytest.fixture(autouse=True)
def _private_home(tmp_path, monkeypatch):
    """No test can reach the real home folder or a real history."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AMENDS_HOME", str(tmp_path / "history"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "NO_COLOR", "GIT_DIR", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _no_hidden_fault(caplog):
    yield
    assert not [each for each in caplog.get_records("call") if "fault of its own" in each.msg]


@pytest.fixture(autouse=True)
def _notices_as_they_were():
    """A command that runs in this process takes the log over."""
    log = logging.getLogger("amends")
    before = log.handlers[:], log.propagate, log.level
    yield
    log.handlers, log.propagate = before[:2]
    log.setLevel(before[2])


@pytest.fixture
def amends_cli(capsys):
    """Runs a command in this process. With --json it returns the document, else all it printed."""

    def run(*arguments, code=0):
        capsys.readouterr()
        ended, said = main([*map(str, arguments)]), capsys.readouterr()
        assert ended == code, said.out + said.err
        return json.loads(said.out) if "--json" in arguments else said.out + said.err

    return run


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "ws")


@pytest.fixture
def services(tmp_path):
    yield (started := Services(tmp_path))
    for process in started.running():
        with suppress(psutil.Error):
            process.kill()


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script on PATH, in place of a client that would reach a real server."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    def install(name, script=""):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    return install


@pytest.fixture
def git():
    if not shutil.which("git"):
        pytest.skip("git is not installed")


@pytest.fixture
def ordinary(tmp_path):
    """A project whose commands run without root's power to ignore permissions."""
    if os.geteuid():
        return Project(tmp_path / "ws")
    prefix = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    if not shutil.which("unshare") or subprocess.call([*prefix, "true"]):
        pytest.skip("root cannot become an ordinary user here: no user namespaces")
    return Project(tmp_path / "ws", prefix)


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 24 MB."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here; `make test` tries it in a namespace")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture
def hook(tmp_path):
    """Installs Claude Code's hooks in a project, and ends its recorder afterwards."""

    def install(project):
        project.cli("install", "claude")
        return Hooked(project)

    yield install
    for folder in (tmp_path / "history").glob("workspaces/*"):
        lifetime.stop(folder)


@pytest.fixture
def sandboxes(tmp_path, monkeypatch):
    """The folder that computers keep their files in. Skips where none can start."""
    try:
        readiness.try_namespaces()
    except AmendsError as error:
        pytest.skip(str(error))
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture
def desktops(sandboxes):
    if absent := needs.missing(needs.DESKTOP, needs.BROWSER):
        pytest.skip(f"the desktop needs packages: {needs.install_command(absent)}")
    return sandboxes
