"""`bench report --html`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from amends.bench.sections import Section
from amends.cli import terminal
from amends.core.errors import UsageError
from amends.core.extras import from_extra
from amends.core.wording import printable
from amends.preference import shelf

if TYPE_CHECKING:
    from amends.bench.replay.figures import Figures
    from amends.web.spear_page import Picture


class Page:
    """Only an earlier page of this command's is written over."""

    def __init__(self, name: str) -> None:
        with from_extra("bench", "A page"):
            from amends.web.bench_page import is_report
        self.path = path = Path(os.path.expanduser(name))
        shown = printable(str(path))
        if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
            raise UsageError(f"Give --html a file's name that ends in .html, not {shown}.")
        if path.exists() and not is_report(path):
            raise UsageError(f"{shown} holds something else. Give --html another file.")

    def write(
        self,
        title: str,
        headline: str,
        sections: Sequence[Section],
        boundary: Mapping[str, str],
        figures: "Figures | None" = None,
        *,
        plots: Mapping[str, str] | None = None,
        pictures: "Mapping[str, Sequence[Picture]] | None" = None,
    ) -> None:
        from amends.web.bench_page import page_of

        last = Section("This holds for", rows=[*boundary.items()])
        page = page_of(title, headline, [*sections, last], figures, plots, pictures)
        shelf.write_whole(self.path, page.encode(errors="replace"))

    def tell(self) -> None:
        terminal.say(f"\nThe page: {printable(self.path.absolute().as_uri())}")
