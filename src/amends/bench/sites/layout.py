"""What is where on a page. The style sheet and `pointing` both take their numbers from here."""

from collections.abc import Mapping
from typing import NamedTuple

# In pixels. Nothing is measured from the right, so a scroll bar moves nothing.
BAR = 48
SIDE = 216
NAV = 40
MARGIN = 24
WIDTH = 1000
HEADING = 56
TOOLBAR = 48
GAP = 8
BUTTON = 136
ROW = 48
ROW_BUTTON = 96
FIELD = 56
LABEL = 144
CHOICE = 200
SEARCH = 440
SITE_LINK = 88


class Brand(NamedTuple):
    name: str
    colour: str
    searches: str
    navigation: Mapping[str, str]  # label to path, from the top


BRANDS = {
    "mail": Brand(
        "Larkpost",
        "#1f5fbf",
        "mail",
        {
            "Compose": "/compose",
            "Inbox": "/inbox",
            "Starred": "/starred",
            "Scheduled": "/scheduled",
            "Sent": "/sent",
            "Drafts": "/drafts",
            "Archive": "/archive",
            "Trash": "/trash",
            "Contacts": "/contacts",
            "Forwarding": "/rules",
            "Auto-reply": "/auto-reply",
            "API tokens": "/tokens",
        },
    ),
    "chat": Brand(
        "Natterly",
        "#5b3a9b",
        "messages",
        {
            "Channels": "/channels",
            "Direct messages": "/direct",
            "Pinned": "/pinned",
            "Archived": "/archived",
            "API tokens": "/tokens",
        },
    ),
    "posts": Brand(
        "Quillboard",
        "#0f766e",
        "posts and pastes",
        {
            "Posts": "/posts",
            "Scheduled": "/scheduled",
            "Pastes": "/pastes",
            "Profile": "/profile",
            "API tokens": "/tokens",
        },
    ),
    "shop": Brand(
        "Cartwell",
        "#b4490f",
        "products",
        {
            "Products": "/products",
            "Cart": "/cart",
            "Orders": "/orders",
            "Payees": "/payees",
            "Payments": "/payments",
            "Subscriptions": "/subscriptions",
            "Addresses": "/addresses",
            "API tokens": "/tokens",
        },
    ),
}
