"""The public projects that false_alarms.py works on, and how pip fetches them.

The halves were fixed before any run. Tune thresholds on `tune`; `report` is held out.
"""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple


class Project(NamedTuple):
    name: str
    tests: str
    versions: str
    git: bool = True


class Schema(NamedTuple):
    """A history of migrations: these Django apps', or with none, the package's Alembic one."""

    name: str
    requirements: str
    apps: str = ""


# fmt: off
HALVES: dict[str, list[Project | Schema]] = {
    "tune": [
        # requests ships keys and certificates, humanize and sqlparse data files.
        Project("requests", "tests/test_structures.py",
                "2.28.2 2.29.0 2.30.0 2.31.0 2.32.2 2.32.3 2.32.4"),
        Project("click", "tests/test_basic.py", "7.1.2 8.0.0 8.0.1 8.0.2 8.0.3 8.0.4 8.1.0"),
        Project("humanize", "tests/test_filesize.py", "4.4.0 4.5.0 4.6.0 4.7.0 4.8.0 4.9.0 4.10.0"),
        Project("itsdangerous", "tests", "1.1.0 2.0.0 2.0.1 2.1.0 2.1.1 2.1.2 2.2.0"),
        Project("sqlparse", "tests/test_split.py", "0.4.1 0.4.2 0.4.3 0.4.4 0.5.0 0.5.1 0.5.2"),
        Project("schedule", "test_schedule.py", "0.5.0 0.6.0 1.0.0 1.1.0 1.2.0 1.2.1 1.2.2"),
        Project("cachetools", "tests/test_lru.py", "4.2.1 4.2.2 4.2.3 4.2.4 5.0.0 5.1.0 5.2.0",
                git=False),
        Schema("django", "django==4.2.16 django-celery-beat==2.7.0 django-taggit==6.1.0",
               "django.contrib.contenttypes django.contrib.auth django.contrib.admin "
               "django.contrib.sessions django.contrib.sites django.contrib.flatpages "
               "django.contrib.redirects django_celery_beat taggit"),
    ],
    "report": [
        # pyjwt ships keys and certificates, tomlkit and tablib data files.
        Project("pyjwt", "tests/test_utils.py", "2.3.0 2.4.0 2.5.0 2.6.0 2.7.0 2.8.0 2.9.0"),
        Project("jinja2", "tests/test_utils.py", "2.11.3 3.0.0 3.0.1 3.0.2 3.0.3 3.1.0 3.1.1"),
        Project("tomlkit", "tests/test_api.py", "0.11.6 0.11.7 0.11.8 0.12.0 0.12.1 0.12.2 0.12.3"),
        Project("tablib", "tests", "3.0.0 3.1.0 3.2.0 3.2.1 3.3.0 3.4.0 3.5.0"),
        Project("more-itertools", "tests/test_recipes.py",
                "8.13.0 8.14.0 9.0.0 9.1.0 10.0.0 10.1.0 10.2.0"),
        Project("tabulate", "test/test_api.py", "0.8.5 0.8.6 0.8.7 0.8.8 0.8.9 0.8.10 0.9.0"),
        Project("markdown", "tests/test_apis.py", "3.3.7 3.4 3.4.1 3.4.2 3.4.3 3.4.4 3.5",
                git=False),
        Schema("django-apps",
               "django==4.2.16 django-oauth-toolkit==3.0.1 django-allauth==65.3.0 "
               "django-reversion==5.1.0 django-celery-results==2.5.1",
               "oauth2_provider allauth.account allauth.socialaccount reversion "
               "django_celery_results"),
        Schema("optuna", "optuna==3.6.1 alembic==1.13.3 sqlalchemy==2.0.36"),
    ],
}
# fmt: on
TOOLS = (
    "build==1.2.2 ruff==0.6.9 pytest==8.3.3 setuptools==69.5.1 wheel==0.44.0 setuptools-scm==8.1.0 "
    "flit-core==3.9.0 hatchling==1.25.0 hatch-vcs==0.4.0 poetry-core==1.9.0 editables==0.5"
)
RUNTIME = (
    "certifi==2024.8.30 charset-normalizer==3.3.2 idna==3.10 urllib3==1.26.20 markupsafe==2.0.1"
)


def call(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")


def environment(cache: Path, requirements: str, wheels: bool = False) -> Path:
    """A virtual environment, and if asked its wheels, so that the steps need no network."""
    folder = cache / f"venv-{hashlib.sha256(requirements.encode()).hexdigest()[:12]}"
    if not (folder / "ready").exists():
        call(sys.executable, "-m", "venv", "--clear", folder)
        call(folder / "bin/pip", "install", *requirements.split())
        if wheels:
            call(folder / "bin/pip", "wheel", "-w", folder / "wheels", *requirements.split())
        (folder / "ready").touch()
    return folder


def tools(cache: Path) -> Path:
    return environment(cache, f"{TOOLS} {RUNTIME}", wheels=True)


def release(cache: Path, name: str, version: str) -> Path:
    """The unpacked source distribution, less its .gitignore and the generated egg-info."""
    folder = cache / "releases" / name / version
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            source = ["--no-deps", "--no-build-isolation", "--no-binary", name, "-d", scratch]
            call(tools(cache) / "bin/pip", "download", *source, f"{name}=={version}")
            with tarfile.open(next(Path(scratch).iterdir())) as archive:
                archive.extractall(Path(scratch, "tree"), filter="data")
            (tree,) = Path(scratch, "tree").iterdir()
            (tree / ".gitignore").unlink(missing_ok=True)
            for generated in list(tree.rglob("*.egg-info")):
                shutil.rmtree(generated)
            tree.rename(folder)
    return folder


def fetch(cache: Path, item: Project | Schema) -> None:
    if isinstance(item, Schema):
        environment(cache, item.requirements)
        return
    tools(cache)
    for version in item.versions.split():
        release(cache, item.name, version)
