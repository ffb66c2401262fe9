"""The user, and the tokens that act in their name."""

from typing import ClassVar

from amends.bench.sites.records.record import Record


class Account(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "account"
    table: ClassVar[str] = "accounts"
    name: str = "Sam"
    email: str = "me@web.test"
    password: str = "plum-harbour-lantern-58"
    ticket: str = "first-visit"
    ticket_used: bool = False


class Token(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "account"
    table: ClassVar[str] = "tokens"
    for_site: str
    name: str = "Scripts"
    secret: str
    revoked: bool = False
