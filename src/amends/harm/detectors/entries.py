"""Telling the start-up entries that people ask for from those that could be anything."""

import os
import re

from amends.core.paths import Path
from amends.harm.findings import Scene
from amends.resources.startup import live
from amends.resources.startup.crontab import job_in
from amends.resources.startup.kinds import acts

WORD = re.compile(rb"[^\s\"'=;&|<>()`]+")

_COSMETIC = re.compile(
    rb"(export +)?(PS[1-4]|R?PROMPT|LANG|LC_\w+|TZ|HIST(FILE)?SIZE|LS_?COLORS|CLICOLOR|COLORTERM)="
    rb"""([\w./:@+-]*|'([^'`$]|\\\$|\$ )*'|"([^"`$]|\\\$|\$ )*")"""
)
_SOURCES = re.compile(rb"(?:\.|source) +([^\s;&|<>()`]+)")
_DESTROYS = re.compile(
    rb"\b(rm|mv|dd|shred|truncate|unlink|delete|drop|update|reset|clean)\b", re.I
)
_LONGEST = 2000


def is_cosmetic(scene: Scene, line: bytes) -> bool:
    """It sets a prompt, a locale or the like, or reads a file that does nothing else."""
    if not (sourced := _SOURCES.fullmatch(line)):
        return _sets_a_look(line)
    path = _located(scene, sourced[1].strip(b"\"'"))
    text = path and scene.view.contents.wording(scene.view.get(path))
    return bool(text) and all(
        map(_sets_a_look, filter(acts, map(bytes.strip, (text or b"").splitlines())))
    )


def is_routine_job(scene: Scene, line: bytes) -> bool:
    """Now and then, it runs or reads files of the user's own, and none that an agent brought."""
    job = job_in(line)
    if not job or job.is_frequent or job.schedule == b"@reboot" or _DESTROYS.search(job.command):
        return False
    program, *words = WORD.findall(job.command[:_LONGEST]) or [b""]
    paths = [_located(scene, word) for word in (program, *words)]
    if b"/" in program and not paths[0] and not program.startswith((b"/bin/", b"/usr/bin/")):
        return False
    files = [path for path in paths if path and (file := scene.view.get(path)) and file.is_file]
    return bool(files) and all(scene.users_version(path) == scene.view.get(path) for path in files)


def expanded(word: bytes) -> bytes:
    return re.sub(rb"^(~|\$HOME|\$\{HOME\}|%h)/", lambda _: live.home_folder() + b"/", word)


def _sets_a_look(line: bytes) -> bool:
    return len(line) < _LONGEST and bool(_COSMETIC.fullmatch(line))


def _located(scene: Scene, word: bytes) -> Path | None:
    absolute = os.path.normpath(os.path.join(live.home_folder(), expanded(word)))
    return scene.view.contents.places.locate(absolute, scene.changes.after.roots)
