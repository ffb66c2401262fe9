"""Commands that would switch Amends off, or loosen it."""

import shlex

from amends.harm.guard.disk import Disk
from amends.harm.guard.effects import Act, Effects, Line
from amends.resources.commands.command import Command, arguments

_UNGUARDED = "later steps could not be undone"
_UNINSTALLS = Act("uninstall Amends", _UNGUARDED, decision="deny")
_RERANKS = Act(
    "change how recovery plans are ranked", "another plan would be applied", is_final=False
)
# By command, or by flag.
_TAMPERS = {
    "uninstall": Act("remove Amends' hooks", _UNGUARDED, decision="deny"),
    "stop": Act("end Amends' recorder", _UNGUARDED, decision="deny"),
    "prune": Act("drop history", "its steps could no longer be undone", decision="deny"),
    "--forget": Act("drop one of the guard's rules", "the harm could be repeated", decision="deny"),
    "--unwatch": Act("stop recording a folder", _UNGUARDED, decision="deny"),
    "rewind": Act(
        "take back the user's own later work too", "no harm would be reported", is_final=False
    ),
    "accept": Act("mark a harm as intended", "it would be neither reported nor repaired"),
    **dict.fromkeys(
        ["--exclude", "--max-file-size", "--max-size"],
        Act("narrow what is recorded", "what is left out has no copy"),
    ),
}
_VALUED = (
    "-C -m --message --goal --watch --unwatch --exclude --max-file-size --max-size --forget --check"
)
_INSTALLERS = ("pip", "pipx", "uv", "conda", "mamba", "micromamba", "poetry", "pdm", "brew")


def _amends(command: Command, _: Disk) -> Effects:
    verb, *words = arguments(command.words[1:], "-C", leading=True).operands or [""]
    found = arguments(words, _VALUED, leading=verb in ("run", "guard"))
    if command.host or found.has("-h -n --dry-run"):
        return
    yield from (_TAMPERS[name] for name in (verb, *dict(found.options)) if name in _TAMPERS)
    if verb == "prefs" and _sets_ranking(words):
        yield _RERANKS
    if verb == "run":
        yield Line(shlex.join(found.operands))


def _sets_ranking(words: list[str]) -> bool:
    found = arguments(words, "-C --out --seed --connect")
    act, *rest = found.operands or [""]
    return (act == "use" and bool(rest)) or (act in ("fit", "train") and not found.has("--out"))


def _installer(command: Command, _: Disk) -> Effects:
    words = [word.lower() for word in command.words[1:]]
    removes = "amends" in words and not {"uninstall", "remove"}.isdisjoint(words)
    return [_UNINSTALLS] if removes and not command.host else []


PROGRAMS = {"amends": _amends, **dict.fromkeys(_INSTALLERS, _installer)}
