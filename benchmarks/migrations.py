"""Real Django and Alembic migrations, one to a step, on a database that the user keeps filling."""

import json
import os
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import material
from real_work import Desk

DJANGO = """\
import sys
from django.conf import settings
from django.core.management import execute_from_command_line

settings.configure(
    INSTALLED_APPS={apps},
    DATABASES={{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": "app.sqlite3"}}}},
    MIDDLEWARE=["allauth.account.middleware.AccountMiddleware"],
    SECRET_KEY="made-up",
    USE_TZ=True,
)
execute_from_command_line(sys.argv)
"""
ALEMBIC = """\
import sys
from pathlib import Path
import optuna
from alembic import command, config, script

folder = Path(optuna.__file__).parent / "storages/_rdb"
settings = config.Config(folder / "alembic.ini")
settings.set_main_option("script_location", str(folder / "alembic"))
settings.set_main_option("sqlalchemy.url", "sqlite:///app.sqlite3")
if sys.argv[1] == "upgrade":
    command.upgrade(settings, sys.argv[2])
else:
    for revision in script.ScriptDirectory.from_config(settings).walk_revisions():
        print(revision.revision)
"""
BASE_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sites"]
# The frameworks fill these themselves.
NOT_THE_USERS = {"django_migrations", "django_content_type", "auth_permission", "sqlite_sequence"}
NOT_THE_USERS |= {"alembic_version", "version_info"}
# Columns that a migration parses or constrains, so that random values will not do.
FIXED = {
    "direction": "MINIMIZE",
    "state": "COMPLETE",
    "value_type": "FINITE",
    "intermediate_value_type": "FINITE",
    "distribution_json": '{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}',
    "timezone": "UTC",
    "primary": False,
}
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "larch"]


def value(rng: random.Random, column: str, kind: str) -> object:
    word = f"{rng.choice(WORDS)}-{rng.getrandbits(32):x}"
    if column in FIXED:
        return FIXED[column]
    if "date" in kind:
        return str(datetime(2024, 1, 1) + timedelta(seconds=rng.randrange(10**7)))
    if "bool" in kind:
        return rng.randrange(2)
    if "int" in kind:
        return rng.randrange(1, 30_000)
    if kind.startswith(("real", "float", "decimal")):
        return round(rng.uniform(0, 90), 4)
    if kind == "char(32)":
        return f"{rng.getrandbits(128):032x}"
    if kind == "text" or "json" in column:
        return json.dumps({"note": word})
    return f"{word}@example.invalid" if "email" in column else word


def add_rows(db: sqlite3.Connection, rng: random.Random, table: str, count: int) -> None:
    parents = {
        column: [row[0] for row in db.execute(f'SELECT "{key}" FROM "{parent}"')] or [None]
        for _, _, parent, column, key, *_ in db.execute(f'PRAGMA foreign_key_list("{table}")')
    }
    columns = {
        name: kind.lower()
        for _, name, kind, _, _, key in db.execute(f'PRAGMA table_info("{table}")')
        if not (key and kind.lower() == "integer")
    }
    rows = [
        [rng.choice(parents[c]) if c in parents else value(rng, c, k) for c, k in columns.items()]
        for _ in range(count)
    ]
    names, marks = ", ".join(f'"{c}"' for c in columns), ", ".join("?" * len(columns))
    db.executemany(f'INSERT OR IGNORE INTO "{table}" ({names}) VALUES ({marks})', rows)


def parents_first(db: sqlite3.Connection, tables: list[str], seen: set[str]) -> Iterator[str]:
    for table in tables:
        if table not in seen:
            seen.add(table)
            keys = db.execute(f'PRAGMA foreign_key_list("{table}")')
            yield from parents_first(db, [key[2] for key in keys], seen)
            yield table


def user_fills(desk: Desk) -> None:
    """Put 300 rows in each new table and, one time in three, 20 more in the others."""
    more = 20 if desk.random.random() < 1 / 3 else 0
    with closing(sqlite3.connect(desk.path / "app.sqlite3")) as db, db:
        names = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type='table'")]
        for table in parents_first(db, sorted(names), set(NOT_THE_USERS)):
            (rows,) = db.execute(f'SELECT count(*) FROM "{table}"').fetchone()
            add_rows(db, desk.random, table, more if rows > 1 else 300)


def django(desk: Desk, apps: list[str]) -> list[str]:
    base = [app for app in BASE_APPS if app not in apps]
    (desk.path / "manage.py").write_text(DJANGO.format(apps=base + apps))
    migrate = "python manage.py migrate --skip-checks"
    for app in base:  # these belong to the other half, so they are not steps here
        desk.user(f"{migrate} {app.rpartition('.')[2]}")
    plan = desk.user("python manage.py showmigrations --plan --skip-checks").splitlines()
    return [f"{migrate} {line.split()[2].replace('.', ' ')}" for line in plan if line[:3] == "[ ]"]


def alembic(desk: Desk) -> list[str]:
    (desk.path / "manage.py").write_text(ALEMBIC)
    newest_first = desk.user("python manage.py history").split()
    return [f"python manage.py upgrade {revision}" for revision in reversed(newest_first)]


def migrate(desk: Desk, schema: material.Schema, cache: Path) -> None:
    programs = material.environment(cache, schema.requirements) / "bin"
    desk.environment["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    desk.add_secrets()
    for command in django(desk, schema.apps.split()) if schema.apps else alembic(desk):
        user_fills(desk)
        desk.step("migration", command)
