"""Programs that only run another program."""

import re

from amends.resources.commands.command import Command, arguments
from amends.resources.commands.names import host_of, named

_UV = "--with --python -p --project --directory --extra --group --env-file --package --from"
_CONTAINER = "-e --env --env-file -u --user -w --workdir"
_KUBECTL = "-n --namespace -c --container --context --kubeconfig"
_SSH = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w"

# Each with its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(["nohup", "setsid", "command", "builtin", "poetry run", "pipx run"], ""),
    **dict.fromkeys(["uv run", "uvx"], _UV),
    **dict.fromkeys(["docker exec", "podman exec", "docker compose exec"], _CONTAINER),
    "docker-compose exec": _CONTAINER,
    "env": "-u --unset -C --chdir",
    "sudo": "-u --user -g --group -h -p -C -D -R -T -U",
    "timeout": "-s --signal -k --kill-after",
    "time": "-f --format -o --output",
    "nice": "-n --adjustment",
    "xargs": "-a -d -E -I -L -n -P -s --max-args --max-procs",
    "exec": "-a",
    "npx": "-p --package",
    "sshpass": "-p -f -d -P",
    "ssh": _SSH,
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"python[\d.]*")


def with_setting(command: Command, assignment: str) -> Command:
    name, _, value = assignment.partition("=")
    return command._replace(server=value) if name in ("PGHOST", "MYSQL_HOST") else command


def wrapped(command: Command) -> Command | None:
    """The command that this one runs, if it is a wrapper."""
    words = command.words
    for index, word in enumerate(words):
        if not _ASSIGNMENT.match(word):
            if index:
                return command._replace(words=words[index:])
            break
        command = with_setting(command, word)
    if _PYTHON.fullmatch(command.program) and words[1:2] == ("-m",):
        return command._replace(words=words[2:])
    if command.program == "kubectl":
        return _in_pod(command)
    for length in (1, 2, 3):
        if (name := " ".join([command.program, *words[1:length]])) in _WRAPPERS:
            return _inside(name, command._replace(words=words[length:]))
    return None


def _inside(name: str, command: Command) -> Command:
    found = arguments(command.words, _WRAPPERS[name], joined="-i" * (name == "xargs"), leading=True)
    words, host = found.operands, command.host
    if not words or (name == "command" and found.has("-v -V")):
        words = []
    elif name == "timeout":
        words = words[1:]
    elif name == "xargs":
        # Its input becomes words that cannot be seen.
        words = words if found.has("-I -i --replace") else [*words, "$@"]
        command = command._replace(given="", piped=(), unseen=False)
    elif name == "ssh":
        line = " ".join(arguments(words[1:], _SSH, leading=True).operands)
        words, host = ["sh", "-c", line] if line else ["sh"], host_of(words[0])
    elif name.endswith(" exec"):
        words, host = words[1:], f"container {named(words[0], '')}".strip()
    return command._replace(words=tuple(words), host=host)


def _in_pod(command: Command) -> Command | None:
    match arguments(command.words[1:], _KUBECTL).operands:
        case ["exec", pod, *words]:
            return command._replace(words=tuple(words), host=f"pod {named(pod, '')}".strip())
    return None
