"""What a sandbox sees of the disk: /usr, its own home and /etc, and what is named; or all."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from amends.core.computers import Limits
from amends.sandbox.host_view import Bind, host_mounts, in_order
from amends.sandbox.needs import PATH
from amends.sandbox.routes import Route, proxy_variables
from amends.store import location

HOME = "/home/user"
GUEST = "/run/amends/guest.py"

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/var/cache/fontconfig")
IN_MEMORY = ("/tmp", "/var/tmp", "/run", "/dev/shm")
# As deep as /etc, so that relative links in these still lead where they did.
_HOST_ETC = "/.etc"
_FROM_HOST_ETC = (
    *("alternatives", "ld.so.cache", "mime.types", "os-release", "protocols", "services"),
    *("terminfo", "fonts", "xdg", "X11", "gtk-2.0", "gtk-3.0", "chromium", "chromium.d"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs"),
    "ca-certificates/extracted",
)
_OWN_ETC = {
    "passwd": f"user:x:1000:1000:user:{HOME}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n",
    "group": "user:x:1000:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost computer\n::1 localhost\n",
    "hostname": "computer\n",
    "machine-id": "616d656e6473616d656e6473616d656e\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}
_ENVIRONMENT = {
    "HOME": HOME,
    "USER": "user",
    "LOGNAME": "user",
    "SHELL": "/bin/bash",
    "PATH": PATH,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
}


@dataclass(frozen=True)
class Layout:
    disk: Path  # holds `home` and `etc`
    folder: str = HOME  # where commands start
    read_only: Sequence[tuple[str, str]] = ()  # outside, and inside
    links: Sequence[tuple[str, str]] = ()  # target, and name
    environment: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[Path] = ()  # besides the histories, if they lie in what is shown
    routes: Sequence[Route] = ()
    binds: Sequence[Bind] = ()
    sees_host: bool = False  # all of its files, read-only, as the same user

    @property
    def variables(self) -> dict[str, str]:
        if self.sees_host:
            return {**self.environment}
        return {**_ENVIRONMENT, **proxy_variables(self.routes), **self.environment}


def furnish(disk: Path) -> None:
    """Make what is not there yet."""
    (disk / "home").mkdir(exist_ok=True)
    if (etc := disk / "etc").exists():
        return
    etc.mkdir()
    for name, text in _OWN_ETC.items():
        (etc / name).write_text(text)
    for name in {each.partition("/")[0] for each in _host_etc()}:
        (etc / name).symlink_to(f"{_HOST_ETC}/{name}")
    (etc / "mtab").symlink_to("/proc/self/mounts")


def mounts(layout: Layout, limits: Limits) -> Iterator[str]:
    """As bubblewrap's arguments."""
    guest = ("--ro-bind", str(Path(__file__).with_name("guest.py")), GUEST)
    if layout.sees_host:
        yield from (*host_mounts(layout.binds, sockets=False), *guest)
        return
    yield from ("--uid", "1000", "--gid", "1000", "--hostname", "computer")
    shown = [(path, path) for path in _SYSTEM if os.path.isdir(path) and not os.path.islink(path)]
    for path in filter(os.path.islink, _SYSTEM):
        yield from ("--symlink", os.readlink(path), path)
    shown += [(f"/etc/{name}", f"{_HOST_ETC}/{name}") for name in _host_etc()]
    yield from ("--proc", "/proc", "--dev", "/dev")
    # These live in memory, beside the limit on what processes hold.
    for path in IN_MEMORY:
        size = ("--size", str(max(min(limits.disk, limits.memory // 4), 128 << 20)))
        yield from (*(size if _version() >= (0, 7) else ()), "--tmpfs", path)
    yield from guest
    yield from ("--bind", str(layout.disk / "home"), HOME)
    yield from ("--bind", str(layout.disk / "etc"), "/etc")
    for target, name in layout.links:
        yield from ("--symlink", target, name)
    shown += layout.read_only
    for outside, inside in shown:
        yield from ("--ro-bind", outside, inside)
    for place, private in _to_hide(shown, [*location.homes(), layout.disk, *layout.hidden]).items():
        as_folder = ("--tmpfs", place, "--remount-ro", place)
        yield from as_folder if private.is_dir() else ("--ro-bind", os.devnull, place)
    for bind in in_order(layout.binds):
        yield from bind.arguments
    yield from ("--remount-ro", "/dev", "--remount-ro", "/")


def can_hold(path: Path) -> bool:
    """Whether that name is free inside, so that something of the host's can be put there."""
    taken = (*_SYSTEM, "/etc", _HOST_ETC, "/proc", "/dev", HOME, GUEST)
    covers = any(Path(each).is_relative_to(path) for each in (*taken, *IN_MEMORY))
    return not covers and not any(map(path.is_relative_to, taken))


def _to_hide(shown: Sequence[tuple[str, str]], private: Sequence[Path]) -> dict[str, Path]:
    """By the place inside."""
    places = {
        Path(inside, path.relative_to(top)): path
        for outside, inside in shown
        for top in [os.path.realpath(outside)]
        for path in private
        if path.is_relative_to(top) and path.exists()
    }
    return {str(at): path for at, path in places.items() if places.keys().isdisjoint(at.parents)}


def _host_etc() -> list[str]:
    return [name for name in _FROM_HOST_ETC if os.path.exists(f"/etc/{name}")]


@cache
def _version() -> tuple[int, ...]:
    with suppress(OSError):
        said = subprocess.run(["bwrap", "--version"], capture_output=True).stdout
        return tuple(map(int, re.findall(rb"\d+", said)))
    return ()
