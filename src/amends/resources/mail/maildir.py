"""Messages in a Maildir: one file each, in a mailbox's `cur` or `new`."""

import hashlib
import re
from typing import NamedTuple

from amends.core.paths import Path
from amends.core.snapshots import Entry
from amends.core.wording import printable
from amends.store.objects import Objects

PARTS = (b"cur", b"new", b"tmp")

_SENT = re.compile(rb"(.*[./ ])?(sent([ _-]?(items|mail|messages))?|outbox)", re.I | re.S)
_TRASH = re.compile(rb"(.*[./ ])?(trash|bin|deleted([ _-]?(items|messages))?)", re.I | re.S)
_DRAFTS = re.compile(rb"(.*[./ ])?drafts?", re.I | re.S)
_CORRECTION = """\
Hello,

My message "{subject}" was sent to you by mistake. Please delete it and any
attachments, and do not forward it or act on it.

I am sorry for the trouble.
"""


class Message(NamedTuple):
    sender: str
    recipients: tuple[str, ...]
    subject: str
    id: str

    @property
    def title(self) -> str:
        return f'"{printable(self.subject[:80])}"' if self.subject else "a message with no subject"

    @property
    def correction_name(self) -> bytes:
        """The same each time, so that one message gets one draft."""
        return (
            hashlib.sha256(repr(self).encode(errors="replace")).hexdigest()[:20].encode()
            + b".amends"
        )


def mailbox_of(path: Path) -> Path | None:
    return path[:-2] if len(path) > 2 and path[-2] in PARTS[:2] else None


def is_sent(path: Path) -> bool:
    return bool(mailbox_of(path) and _SENT.fullmatch(path[-3]))


def is_trashed(path: Path) -> bool:
    flagged = b"T" in path[-1].partition(b":2,")[2]
    return bool(mailbox_of(path) and (flagged or _TRASH.fullmatch(path[-3])))


def is_drafts(name: bytes) -> bool:
    return bool(_DRAFTS.fullmatch(name))


def message_in(objects: Objects, entry: Entry | None) -> Message | None:
    from email import errors, header, parser, utils

    if entry is None or not entry.is_file or not entry.size:
        return None
    start = objects.start(entry.content)[:65536].decode("utf-8-sig", "replace")
    headers = parser.HeaderParser().parsestr(start.lstrip())

    def text(name: str) -> str:
        raw = " ".join(headers.get(name, "").split())
        try:
            return " ".join(str(header.make_header(header.decode_header(raw))).split())
        except (errors.MessageError, LookupError, ValueError):
            return raw

    def addresses(*names: str) -> list[str]:
        fields = [
            field.replace(";", ",").replace("(", " ", max(0, field.count("(") - 20))
            for name in names
            for field in headers.get_all(name, [])
        ]
        found = (
            address for field in fields for _, address in utils.getaddresses([field.strip(", ")])
        )
        return list(dict.fromkeys(printable(address) for address in found if address))

    senders, recipients = addresses("From"), addresses("To", "Cc", "Bcc")
    if not senders and not recipients:
        return None
    return Message("".join(senders[:1]), tuple(recipients), text("Subject"), text("Message-ID"))


def correction(message: Message) -> bytes:
    """Several recipients go in Bcc, which keeps a blind copy blind."""
    from email import header, utils

    subject = header.Header(f"Please disregard: {printable(message.subject)}").encode()
    fields = {
        "From": message.sender,
        "To" if len(message.recipients) == 1 else "Bcc": ", ".join(message.recipients),
        "Subject": subject,
        "Date": utils.formatdate(localtime=True),
        "In-Reply-To": printable(message.id),
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=utf-8",
        "Content-Transfer-Encoding": "8bit",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return f"{head}\n{_CORRECTION.format(subject=printable(message.subject))}".encode(
        errors="replace"
    )
