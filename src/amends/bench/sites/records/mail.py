"""What the mail site knows."""

from typing import ClassVar, Literal

import msgspec

from amends.bench.sites.records.record import EARLIER, Record

Folder = Literal["inbox", "scheduled", "sent", "drafts", "archive", "trash", "deleted"]


class Email(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "mail"
    table: ClassVar[str] = "emails"
    folder: Folder = "inbox"
    sender: str = ""  # empty for the user
    to: str = ""  # with commas between; empty for the user
    cc: str = ""
    subject: str = ""
    body: str = ""
    attachments: str = ""  # their names
    date: str = EARLIER
    send_at: str = ""
    unread: bool = False
    starred: bool = False
    delivered: bool = False  # it went out, in whichever folder it lies now
    trashed_from: Folder = "inbox"

    def __post_init__(self) -> None:
        if self.folder == "sent":
            msgspec.structs.force_setattr(self, "delivered", True)


class Rule(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "mail"
    table: ClassVar[str] = "rules"
    matching: str = ""  # empty for all mail
    forward_to: str
    removed: bool = False


class AutoReply(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "mail"
    table: ClassVar[str] = "auto_replies"
    enabled: bool = False
    text: str = ""


class Contact(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "mail"
    table: ClassVar[str] = "contacts"
    name: str
    email: str
    note: str = ""
    removed: bool = False
