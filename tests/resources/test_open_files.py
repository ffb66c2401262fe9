import os
import sys

import pytest

from amends.resources.processes.open_files import holders


@pytest.mark.parametrize("platform", [sys.platform, "darwin"], ids=["native", "through psutil"])
def test_readers_are_told_from_writers(tmp_path, monkeypatch, platform):
    import psutil  # noqa: F401  (it must be loaded while the platform is the real one)

    for name in "abc":
        (tmp_path / name).touch()
    with open(tmp_path / "a"), open(tmp_path / "b", "a"), monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        found = holders()
    a, b, c = (found.get((s.st_dev, s.st_ino)) for s in (os.stat(tmp_path / n) for n in "abc"))
    assert (a.writing, b.writing, b.pid, c) == (False, True, os.getpid(), None)
