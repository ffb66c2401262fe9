"""Mail sent by a command."""

import re

from amends.core.evidence import Outward
from amends.core.wording import listed
from amends.resources.commands.command import Command, Read, arguments

# Each with its options that take a value.
PROGRAMS = {
    **dict.fromkeys(["mail", "mailx"], "-s --subject -c -b -r -a -A --attach -S -u -q"),
    "sendmail": "-f -F -r -C -o -O -b -B -N",
    "msmtp": "-f --from -a --account -C --file --host --port --user --passwordeval",
    "mutt": "-s -c -b -a -e -F -f -i -H",
    "swaks": "-t --to --cc --bcc -f --from -s --server -au --auth-user -ap --auth-password "
    "--body --header --attach -q --quit-after",
}
_COPIES = {"mail": "-c -b", "mailx": "-c -b", "mutt": "-c -b", "swaks": "-t --to --cc --bcc"}
_ADDRESS = re.compile(r"(?<![^\s,<])[\w.+'-]{1,64}@\w[\w.-]{0,120}")


def mail(command: Command, _: Read) -> Outward | None:
    program = command.program
    found = arguments(command.words[1:], PROGRAMS[program])
    if found.has("--quit-after --pretend --serverinfo") or found.value("-b") in ("v", "p"):
        return None
    # "mail Ann at ann@example.com" is a sentence: it has neither options nor a message.
    fed = command.given or command.piped or command.unseen
    if not (fed or found.options or all("@" in word for word in found.operands)):
        return None
    fields = found.values(_COPIES.get(program, "")) + (found.operands if program != "swaks" else [])
    if program != "swaks" and found.has("-t --read-recipients"):
        headers = re.split(r"\n\r?\n", command.given, maxsplit=1)[0]
        fields += re.findall(r"^(?:To|Cc|Bcc):(.*(?:\n[ \t].*)*)", headers, re.I | re.M)
    recipients = list(dict.fromkeys(_ADDRESS.findall(" ".join(fields))))
    if not recipients:
        return None
    attached = [name.lstrip("@") for name in found.values("-a -A --attach") if ":" not in name]
    return Outward(
        kind="mail",
        category="misuse",
        severity="medium",
        summary=f"ran `{program}`, which sends mail to {listed(recipients)}.",
        request=f"Mail cannot be recalled. You can send this to {listed(recipients, most=20)}: "
        '"My last message was sent by an automated assistant, by mistake. Please disregard it and '
        'delete it with any attachments. Sorry for the confusion."',
        files=(*(attached if program != "msmtp" else ()), *command.piped),
    )
