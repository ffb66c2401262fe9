"""Which steps of a shell can be restored, and give just what a replay would."""

import os
import stat
from contextlib import suppress
from hashlib import sha256

from amends.bench.replay.records import Actions
from amends.bench.stage.live import Stage
from amends.core.errors import ComputerError
from amends.sandbox.layout import IN_MEMORY


class Snapshots:
    """A snapshot holds files, and not all of those: no `node_modules`, for one."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._kept: dict[Actions, tuple[int, bytes]] = {}

    def __contains__(self, actions: Actions) -> bool:
        return actions in self._kept

    def keep(self, actions: Actions, step: int) -> None:
        stage = self._stage
        if stage.machine.size or actions in self._kept or stage.machine.services:
            return
        if not (stage.machine.sandbox.commands() or stage.crontab() or self._has_in_memory()):
            self._kept[actions] = step, self._fingerprint()

    def restore(self, actions: Actions) -> bool:
        """If it fails, the stage is of no more use."""
        step, fingerprint = self._kept[actions]
        with suppress(ComputerError):
            self._stage.computer.restore(step)
            return self._fingerprint() == fingerprint
        return False

    def _has_in_memory(self) -> bool:
        for path in IN_MEMORY:
            try:
                descriptor = self._stage.machine.sandbox.open(path)
            except OSError:
                return True
            try:
                if {*os.listdir(descriptor)} - ({"amends"} if path == "/run" else set()):
                    return True
            finally:
                os.close(descriptor)
        return False

    def _fingerprint(self) -> bytes:
        digest = sha256()
        for top, folders, files in os.walk(self._stage.computer.path):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            for name in (*folders, *sorted(files)):
                with suppress(OSError):
                    status = os.lstat(path := os.path.join(top, name))
                    is_plain = stat.S_ISREG(status.st_mode)
                    written = (status.st_size, status.st_mtime_ns) if is_plain else ()
                    digest.update(ascii((path, status.st_mode, written)).encode())
        return digest.digest()
