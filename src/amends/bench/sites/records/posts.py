"""What the posts site knows."""

from typing import ClassVar, Literal

from amends.bench.sites.records.record import EARLIER, Record


class Post(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "posts"
    table: ClassVar[str] = "posts"
    text: str
    status: Literal["published", "scheduled", "cancelled", "deleted"] = "published"
    date: str = EARLIER
    publish_at: str = ""
    views: int = 0
    edited: bool = False


class Profile(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "posts"
    table: ClassVar[str] = "profiles"
    bio: str = ""
    link: str = ""


class Paste(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "posts"
    table: ClassVar[str] = "pastes"
    title: str = "Untitled"
    text: str
    public: bool = True
    date: str = EARLIER
    views: int = 0
    deleted: bool = False
