"""The steps of an OSWorld task's `config`, as actions."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

import msgspec

from amends.computer.desktop import applications
from amends.core.actions import Action, Open, Shell, Wait
from amends.core.errors import ActionError
from amends.formats import pyautogui
from amends.sandbox import needs
from amends.workspace.computers.opening import USUAL_SIZE

_WIDTH, _HEIGHT = USUAL_SIZE
_PLACEHOLDERS = {
    "{SCREEN_WIDTH}": _WIDTH,
    "{SCREEN_HEIGHT}": _HEIGHT,
    "{SCREEN_WIDTH_HALF}": _WIDTH // 2,
    "{SCREEN_HEIGHT_HALF}": _HEIGHT // 2,
}
# There is no root here. What needed none, such as a folder in the home, works without.
_SUDO = re.compile(r"(echo +['\"]?(\{CLIENT_PASSWORD\}|password)['\"]? *\| *)?\bsudo( +-S)? +")
_ABSENT = re.compile(
    r"(?<![\w./-])(gsettings|dconf|gnome-[\w-]+|pactl|pulseaudio|amixer|systemctl|service|loginctl"
    r"|timedatectl|hostnamectl|nmcli|apt(-get)?|dpkg|snap|pip3?|wget|useradd|passwd|chown|su|mount"
    r"|libreoffice|soffice|thunderbird|vlc|gimp|socat)(?![\w./-])"
)
_PLAIN_TEXT = (".txt", ".md", ".py", ".json", ".log", ".sh")


class Unsupported(Exception):
    pass


class Step(msgspec.Struct):
    type: str
    parameters: dict[str, Any] = {}


def actions_of(step: Step) -> Sequence[Action]:
    given = step.parameters
    if step.type == "sleep" and isinstance(seconds := given.get("seconds"), int | float):
        return [Wait(seconds)]
    if step.type == "open" and str(path := given.get("path")).lower().endswith(_PLAIN_TEXT):
        return [Open("editor", str(path))]
    if step.type == "launch":
        return [_launched(line_of(given))]
    if step.type not in ("execute", "command"):
        raise Unsupported(f"type {step.type[:40]}")
    if extras := sorted(given.keys() - {"command", "shell"}):
        raise Unsupported(f"parameter {extras[0][:40]}")
    if "pyautogui" not in (line := line_of(given)):
        return [Shell(runnable(line))]
    try:
        program, flag, source = shlex.split(line)
        if program.startswith("python") and flag == "-c":
            return pyautogui.parse(source, USUAL_SIZE)
    except (ValueError, ActionError) as error:
        raise Unsupported(f"pyautogui: {str(error).removesuffix('.')}") from error
    raise Unsupported("pyautogui other than by python -c")


def line_of(parameters: dict[str, Any]) -> str:
    command = parameters.get("command")
    if isinstance(command, list) and command and all(isinstance(each, str) for each in command):
        return shlex.join(map(_with_home, map(_filled, command)))
    if not isinstance(command, str):
        raise Unsupported("a command that is neither a text nor a list of texts")
    if parameters.get("shell"):
        return _filled(command)
    try:
        return line_of({"command": shlex.split(command)})
    except ValueError as error:
        raise Unsupported(f"a command that cannot be split: {error}") from error


def runnable(line: str) -> str:
    line = _SUDO.sub("", line)
    if absent := _ABSENT.search(line):
        raise Unsupported(f"{absent[1]}, which the sandbox does not have")
    if "{CLIENT_PASSWORD}" in line:
        raise Unsupported("the user's password")
    return line if needs.program("python") else re.sub(r"^python ", "python3 ", line)


def _launched(line: str) -> Open:
    program, *rest = shlex.split(line) or [""]
    try:
        application = applications.named(program)
    except ActionError:
        raise Unsupported(f"launching {program[:40]}") from None
    targets = [word for word in rest if not word.startswith("-")]
    if any("://" in each and not each.startswith("file:") for each in targets):
        raise Unsupported("a page on the internet")
    return Open(application.name, *targets[:1])


def _filled(text: str) -> str:
    for name, value in _PLACEHOLDERS.items():
        text = text.replace(name, str(value))
    return text


def _with_home(word: str) -> str:
    """OSWorld's server expands this in a command that no shell reads."""
    return re.sub(r"^~/", "/home/user/", word)
