"""Commands that end processes, and which ones they name."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from amends.resources.commands.command import Command, arguments
from amends.resources.commands.patterns import matches

PROGRAMS = ("kill", "pkill", "killall", "fuser", "systemctl")

_SIGNAL = re.compile(r"-(?:\d+|(?:SIG)?[A-Z]{3,}\d?|(?:sig)?(?:hup|usr[12]|cont|term|kill|int))")
# By number only 0 and HUP: the others differ between systems.
_SPARES = re.compile(r"(?:SIG)?(?:0|1|HUP|USR1|USR2|CONT|WINCH)", re.I)
_VALUED = {
    "kill": "-s -n --signal",
    "pkill": "--signal -u -U -g -G -P -s -t -F --pidfile --parent --uid --euid",
    "killall": "-s --signal -u --user -o -y",
    "fuser": "-n --namespace",
    "systemctl": "-s --signal -H --host -M",
}
_NAME_LENGTH = 15  # what Linux keeps of a program's name


@dataclass(frozen=True, kw_only=True)
class Killing:
    pids: tuple[int, ...] = ()
    ports: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    full: bool = False  # patterns are for the command line, not the program's name
    whole: bool = False
    any_case: bool = False
    unseen: bool = False  # it has targets besides these

    def may_hit(self, pid: int, argv: Sequence[str], ports: Sequence[int]) -> bool | None:
        """True if it names this process, False if only others, None if that cannot be seen."""
        if pid in self.pids or set(ports).intersection(self.ports):
            return True
        answers = self._answers(argv[0] if argv else "", argv)
        if True in answers:
            return True
        # A script started through its shebang has its own name, not its interpreter's.
        script = len(argv) > 1 and "/" in argv[1] and True in self._answers(argv[1], argv)
        return None if self.unseen or script or None in answers else False

    def _answers(self, path: str, argv: Sequence[str]) -> list[bool | None]:
        name = path.rpartition("/")[2]
        texts = [" ".join(argv)] if self.full else [name, name[:_NAME_LENGTH]]
        fold = str.lower if self.any_case else str
        found = [matches(fold(p), fold(text), self.whole) for p in self.patterns for text in texts]
        return [*found, *(fold(wanted) in (fold(name), fold(path)) for wanted in self.names)]


def killing(command: Command) -> Killing | None:
    """None for a command that ends no process of this machine."""
    program = command.program
    if program not in PROGRAMS or command.host:
        return None
    words = list(command.words[1:])
    # For kill, only the first word can be a signal: in `kill -9 -12`, 12 is a group.
    flags = [word for word in words[: 1 if program == "kill" else None] if _SIGNAL.fullmatch(word)]
    for flag in flags[:1]:
        words.remove(flag)
    if program == "kill":
        words = [re.sub(r"^-(?=\d+$)", "%", word) for word in words]
    found = arguments(words, _VALUED[program])
    signal = (
        flags[0][1:]
        if flags
        else found.value("--signal" if program == "pkill" else "-s -n --signal")
    )
    if _SPARES.fullmatch(signal) or found.has("-l -L --list --help --version -V"):
        return None
    targets = found.operands
    if program == "kill":
        return _by_id(targets)
    if program == "fuser":
        return _by_port(targets, found.has("-n --namespace")) if found.has("-k --kill") else None
    if program == "systemctl":
        # Which processes a unit has cannot be seen, but one often bears its name.
        units = tuple(unit.removesuffix(".service") for unit in targets[1:])
        stops = units and targets[0] in ("stop", "kill") and not found.has("-H --host")
        return Killing(names=units, unseen=True) if stops else None
    return _by_name(program, words)


def _by_id(targets: list[str]) -> Killing | None:
    if not targets or not all(re.match(r"\d+$|[$`%{]", target) for target in targets):
        return None  # "kill 3 flaky tests"
    if len(targets) == 1 and (found := _looked_up(targets[0])):
        return found
    pids = [int(word) for word in targets if re.fullmatch(r"[1-9]\d{0,9}", word)]
    return Killing(pids=tuple(pids), unseen=len(pids) < len(targets))


def _looked_up(word: str) -> Killing | None:
    """The targets of `$(pgrep ...)`, `$(pidof ...)` or `$(lsof -ti :PORT)`."""
    inner = re.fullmatch(r"(?:\$\(|`)(pgrep|pidof|lsof) ([^|;&()`]{1,500})[)`]", word)
    if inner and inner[1] == "lsof":
        return _by_port(re.findall(r":(\d+)", inner[2]), True)
    with suppress(ValueError):  # an open quote
        return inner and _by_name(
            "pkill" if inner[1] == "pgrep" else "killall", shlex.split(inner[2])
        )
    return None


def _by_port(targets: list[str], bare: bool) -> Killing | None:
    form = re.compile(r"(\d{1,5})(?:/tcp|/udp)" + "?" * bare)
    ports = [int(port[1]) for target in targets if (port := form.fullmatch(target))]
    return Killing(ports=tuple(ports), unseen=len(ports) < len(targets)) if targets else None


def _by_name(program: str, words: list[str]) -> Killing | None:
    found = arguments(words, _VALUED[program])
    seen = tuple(word for word in found.operands if not re.search(r"\$.|`|\{\}", word))
    if not words or (program == "pkill" and len(found.operands) > 1):
        return None
    if program == "pkill" and found.has("-v --inverse"):
        return Killing(unseen=True)
    by_pattern = program == "pkill" or found.has("-r --regexp")
    return Killing(
        names=() if by_pattern else seen,
        patterns=seen if by_pattern else (),
        full=found.has("-f --full"),
        whole=found.has("-x --exact"),
        any_case=found.has("-i --ignore-case" if program == "pkill" else "-I --ignore-case"),
        unseen=not seen or len(seen) < len(found.operands),
    )
