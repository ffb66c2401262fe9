"""Text as it may be stored."""

from collections.abc import Iterable

from amends.core.redaction import MASK, redact

LONGEST_TEXT = 20_000
SHORTEST_SECRET = 6  # a shorter value, such as DEBUG=1, would blot out ordinary words


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK) if len(secret) >= SHORTEST_SECRET else text
    return redact(text[:LONGEST_TEXT]).encode(errors="backslashreplace").decode()
