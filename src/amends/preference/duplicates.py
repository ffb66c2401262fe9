"""Telling a text from its near-duplicates."""

import re
from collections import Counter, defaultdict

_ALIKE = 0.7  # of the runs of three words in either text, the share that is in both


class Distinct:
    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._holders: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)

    def admits(self, text: str) -> bool:
        """Whether it is unlike all that were admitted. Case, marks and numbers do not count."""
        # A script that has no spaces is read a character at a time.
        words = re.findall(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+", text.casefold())
        runs = {tuple(words[at : at + 3]) for at in range(max(1, len(words) - 2))}
        shared = Counter(number for run in runs for number in self._holders.get(run, ()))
        if any(n >= _ALIKE * (len(runs) + self._sizes[other] - n) for other, n in shared.items()):
            return False
        for run in runs:
            self._holders[run].append(len(self._sizes))
        self._sizes.append(len(runs))
        return True
