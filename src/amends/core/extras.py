"""Saying which extra to install, in place of an ImportError."""

from collections.abc import Iterator
from contextlib import contextmanager

from amends.core.errors import AmendsError

FOR_SITES = ("aiosmtpd", "jinja2", "python_multipart", "starlette", "uvicorn")


@contextmanager
def from_extra(extra: str, purpose: str) -> Iterator[None]:
    """Put it around the imports. `purpose` begins a sentence: "A desktop"."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise AmendsError(
            f"{purpose} needs the package {error.name}, which is not installed.\n"
            f"  {install_line(extra)}"
        ) from error


def install_line(extra: str) -> str:
    return (
        f'pip install ".[{extra}]"    in the clone of Amends; or pipx install --force ".[{extra}]"'
    )
