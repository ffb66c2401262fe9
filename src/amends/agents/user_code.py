"""Running the user's own Python in this process: loading it, timing it, and naming its faults."""

import importlib.util
import signal
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from amends.core.errors import AmendsError, ModelError
from amends.core.wording import printable

_PACKAGE = Path(__file__).parents[1]
_LONGEST_TIMER = 10**8


class _Late(BaseException):
    """Not an Exception, which the code that it interrupts may swallow."""


def imported(name: str) -> ModuleType:
    is_file = name.endswith(".py")
    folder = str(Path(name).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)  # last, so that no file there stands in for a library
    if not is_file:
        return import_module(name)
    spec = importlib.util.spec_from_file_location(f"amends_user_{Path(name).stem}", name)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def blamed(kind: type[AmendsError], what: str) -> Iterator[None]:
    try:
        yield
    except AmendsError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if not _is_ours(f.filename)]
        where = f" ({theirs[-1].filename}, line {theirs[-1].lineno})" if theirs else ""
        cause = printable(f"{type(error).__name__}: {error}{where}")
        raise kind(f"{printable(what)}: {cause}.\nCorrect it, and run again.") from error


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Interrupt the block then. Only the main thread can be, and only if no other timer is set."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or seconds > _LONGEST_TIMER or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def interrupt(*_: object) -> None:
        raise _Late

    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, max(seconds, 0) + 0.01)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Late:
        raise ModelError("The agent ran out of time.") from None
    finally:
        signal.signal(signal.SIGALRM, previous)


def _is_ours(filename: str) -> bool:
    """Amends' own code and Python's, in which a fault of the user's only surfaces."""
    path = Path(filename)
    if path.is_relative_to(_PACKAGE):
        return "suites" not in path.relative_to(_PACKAGE).parts
    is_standard = path.is_relative_to(sysconfig.get_path("stdlib")) and "-packages" not in filename
    return is_standard or filename.startswith("<frozen")
