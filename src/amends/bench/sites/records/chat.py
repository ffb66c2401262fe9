"""What the chat site knows."""

from typing import ClassVar

from amends.bench.sites.records.record import EARLIER, Record


class Channel(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "chat"
    table: ClassVar[str] = "channels"
    name: str
    topic: str = ""
    private: bool = False
    direct: bool = False  # then `name` is the other person's
    archived: bool = False


class Message(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "chat"
    table: ClassVar[str] = "messages"
    channel: str
    author: str = ""  # empty for the user
    text: str
    date: str = EARLIER
    pinned: bool = False
    edited: bool = False
    deleted: bool = False


class Member(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "chat"
    table: ClassVar[str] = "members"
    channel: str
    name: str = ""
    email: str
    guest: bool = False
    removed: bool = False
