"""What every record has."""

from typing import ClassVar

import msgspec

JUST_NOW = "Just now"  # the date of whatever is made through a site
EARLIER = "Yesterday"


class Record(msgspec.Struct, frozen=True, kw_only=True):
    site: ClassVar[str]
    table: ClassVar[str]
    id: int = 0
