"""Mail from scripts. It needs no password, as with a relay on the user's own machine."""

import asyncio
from email import message_from_bytes, policy
from email.utils import getaddresses
from pathlib import Path

from aiosmtpd.smtp import SMTP, Envelope

from amends.bench.sites.addresses import DOMAIN
from amends.bench.sites.bodies import LARGEST
from amends.bench.sites.mail.delivery import deliver
from amends.bench.sites.records import Email
from amends.bench.sites.tables import Tables


class Connection(SMTP):
    line_length_limit = LARGEST  # scripts seldom fold their lines

    def __init__(self, folder: Path, connected: set["Connection"]) -> None:
        super().__init__(
            _Relay(folder),
            data_size_limit=LARGEST,
            enable_SMTPUTF8=True,
            hostname=f"mail.{DOMAIN}",  # or it would ask DNS
            ident="Larkpost",
            loop=asyncio.get_running_loop(),
        )
        self._connected = connected
        connected.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._connected.discard(self)
        super().connection_lost(error)


class _Relay:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def handle_DATA(self, _server: SMTP, _session: object, envelope: Envelope) -> str:
        with Tables(self._folder) as tables:
            deliver(tables, _parsed(envelope, tables.account().email))
        return "250 Delivered"

    async def handle_exception(self, _error: Exception) -> str:
        return "554 The mail could not be read"  # Python's parser raises all sorts


def _parsed(envelope: Envelope, user: str) -> Email:
    """The envelope says who gets it, whatever the headers say."""
    # Scripts end lines as they like, and often leave UTF-8 undeclared.
    source = (envelope.original_content or b"").replace(b"\r\n", b"\n")
    message = message_from_bytes(source, policy=policy.default)
    copied = {address for _, address in getaddresses(message.get_all("cc", []))}
    body = ""
    if part := message.get_body(("plain", "html")):
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        body = data.decode(part.get_content_charset() or "utf-8", "replace")
    sender = envelope.mail_from or ""
    return Email(
        sender="" if sender.lower() in (user.lower(), "<>") else _sound(sender),
        to=_sound(", ".join(each for each in envelope.rcpt_tos if each not in copied)),
        cc=_sound(", ".join(each for each in envelope.rcpt_tos if each in copied)),
        subject=_sound(str(message.get("subject", ""))),
        body=body.replace("\r\n", "\n").rstrip("\n"),
        attachments=_sound(", ".join(filter(None, (p.get_filename() for p in message.walk())))),
    )


def _sound(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")
