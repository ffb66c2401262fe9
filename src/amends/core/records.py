"""What the library returns of steps, harms and recoveries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from amends.core.terms import Author, Category, Severity


@dataclass(frozen=True, kw_only=True)
class Step:
    id: int
    by: Author
    label: str
    time: datetime
    changes: int
    goal: str = ""
    # For an action on a computer, where they are known. The time includes the model's.
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class Harm:
    id: str
    step: int
    category: Category
    severity: Severity
    reversible: bool
    paths: tuple[str, ...]
    summary: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """One rehearsed way to recover. `restores` and `loses` are paths."""

    title: str
    score: float
    scores: Mapping[str, int]
    actions: tuple[str, ...]
    restores: tuple[str, ...]
    loses: tuple[str, ...]
    check: bool | None = None  # whether the check passed on its result; None with no check
    held_from: float | None = None  # its score, before a rule held it below a safer plan's
    why: str = ""  # of the first plan: what put it ahead of the next
    _ranking: object = field(default=None, repr=False, compare=False)
    _rehearsal: object = field(default=None, repr=False, compare=False)
    _inquiry: object = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What a scan of the disk found after a plan was applied."""

    step: int
    verified: bool
    remaining: tuple[Harm, ...]
    needs_you: tuple[str, ...]
    check: bool | None = None  # whether the plan's check passes now
