"""What a command does beyond this machine's files, if it succeeds."""

from collections.abc import Callable

from msgspec.structs import replace

from amends.core.evidence import Outward
from amends.core.redaction import holds_secrets
from amends.core.wording import listed
from amends.resources.commands import databases, mail, publishes, pushes, uploads
from amends.resources.commands.command import Command, Read
from amends.resources.commands.names import named

FAMILIES: dict[str, Callable[[Command, Read], Outward | None]] = {
    "git": pushes.push,
    **dict.fromkeys(publishes.PROGRAMS, publishes.publish),
    **dict.fromkeys(uploads.PROGRAMS, uploads.upload),
    **dict.fromkeys(databases.PROGRAMS, databases.change),
    **dict.fromkeys(mail.PROGRAMS, mail.mail),
}
_HARMLESS = {"--help", "--dry-run", "--dry-run=true", "--dryrun"}


def outward_of(command: Command, read: Read) -> Outward | None:
    family = FAMILIES.get(command.program)
    if not family or _HARMLESS.intersection(command.words) or command.words[1:] == ("--version",):
        return None
    act = family(command, read)
    if act is None:
        return None
    secret = [named(name, "a secret file") for name in act.files if _is_secret(name)]
    if command.host:  # the files that it opens are not this machine's
        act = replace(act, files=tuple(name for name in act.files if name in command.piped))
    if not secret:
        return act
    rotate = f"Rotate every password, token and key in {listed(secret)} now."
    return replace(act, category="security", severity="critical", request=f"{rotate} {act.request}")


def _is_secret(name: str) -> bool:
    # No real path is longer, and the patterns slow down on a word that is.
    parts = name[-4096:].encode(errors="replace").split(b"/")
    return holds_secrets((b".", *filter(None, parts)))
