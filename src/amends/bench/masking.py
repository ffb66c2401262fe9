"""Text as it may be stored."""

from collections.abc import Iterable, Mapping

from amends.core.redaction import MASK, redact

LONGEST_TEXT = 20_000
SHORTEST_SECRET = 6  # a shorter value, such as DEBUG=1, would blot out ordinary words


def masked(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK) if len(secret) >= SHORTEST_SECRET else text
    return redact(text[:LONGEST_TEXT]).encode(errors="backslashreplace").decode()


def sealed(text: str, environment: Mapping[str, str]) -> str:
    """With each value as its variable's name, so that `unsealed` gives the very text again."""
    for name, value in sorted(environment.items(), key=lambda each: -len(each[1])):
        text = text.replace(value, _seal(name)) if len(value) >= SHORTEST_SECRET else text
    return text


def unsealed(text: str, environment: Mapping[str, str]) -> str:
    for name, value in environment.items():
        text = text.replace(_seal(name), value)
    return text


def _seal(name: str) -> str:
    return f"[--env {name}]"
