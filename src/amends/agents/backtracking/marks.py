"""A state to return to: whether the computer is in it, and the way back there."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from amends.computer.screens import difference
from amends.core.errors import AmendsError
from amends.core.paths import shown_together
from amends.core.terms import Author
from amends.core.wording import listed
from amends.workspace.computers.recorded import RecordedComputer

_LONGEST_COMMAND = 80


class Mark:
    def __init__(self, computer: RecordedComputer) -> None:
        self._computer = computer
        self.step = computer.snapshot()
        self.seen = computer.observe()
        self._screen = self._bare_screen()
        self._processes = Counter(computer.processes())

    def files_differ(self) -> str:
        self._computer.snapshot()
        paths = self._computer.ledger.differences_from(self.step)
        return f"Not as before: {shown_together(paths)}." if paths else ""

    def differs(self) -> str:
        """How, in words; nothing if the files and the screen are as they were."""
        if files := self.files_differ():
            return files
        return "The screen is not as before." * self.screen_differs()

    def screen_differs(self) -> bool:
        """Where the pointer rests is no part of it: a click that hits nothing still moves that."""
        then, now = self._screen, self._bare_screen()
        return bool(then and now and difference(then, now))

    def others(self, own: Collection[int]) -> set[Author]:
        """Who has done anything since, apart from these steps."""
        self._computer.snapshot()
        later = self._computer.ledger.store.timeline.steps_after(self.step)
        others = (each for each in later if each.id not in own)
        return {each.by for each in others if each.changes or each.deed or each.by == "outside"}

    def restore(self) -> str:
        """What still differs afterwards."""
        try:
            self._computer.take_back(self.step)
        except AmendsError:
            # A replay that went astray may have left out good work from before the mark.
            with suppress(AmendsError):
                self._computer.ledger.rewind(self.step)
        return self.differs()

    def beyond(self) -> list[str]:
        """What may have happened since, that no comparison of files and screen covers."""
        computer, now = self._computer, Counter(self._computer.processes())
        groups = {"Still running": now - self._processes, "Has ended": self._processes - now}
        lines = [
            f"{title}: {listed([each[:_LONGEST_COMMAND] for each in sorted(commands)])}."
            for title, commands in groups.items()
            if commands
        ]
        if computer.kind == "remote":
            lines.append("This computer's files are not recorded, so only its screen was checked.")
        elif computer.place.layout.routes:
            lines.append("Whatever was sent over the network stays sent.")
        return lines

    def _bare_screen(self) -> bytes | None:
        return self._computer.machine.observe_bare().screenshot
