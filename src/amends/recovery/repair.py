"""A repair in the making: the target so far, and what to say about it."""

from dataclasses import dataclass, field

from amends.core.paths import Path
from amends.harm.review import Review
from amends.store.draft import Draft


@dataclass
class Repair:
    review: Review
    draft: Draft
    in_place: bool  # False: change nothing that is there, and put copies beside it
    actions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    merged: set[Path] = field(default_factory=set)
    repaired: set[Path] = field(default_factory=set)  # where damage was mended in place
    copies: set[Path] = field(default_factory=set)  # for the user to compare and tidy
