"""What a sandbox and a desktop need of the system, and how to get what is missing.

`python needs.py` prints the command that installs it. So this file imports none of Amends.
"""

import glob
import os
import shutil
import sys
from typing import NamedTuple

PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"


class Package(NamedTuple):
    sign: str  # a program, or a pattern for a file
    debian: str
    fedora: str
    arch: str


SHELL = (
    Package("bwrap", "bubblewrap", "bubblewrap", "bubblewrap"),
    Package("python3", "python3", "python3", "python"),
    Package("bash", "bash", "bash", "bash"),
)
DESKTOP = (
    Package("Xvfb", "xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    Package("openbox", "openbox", "openbox", "openbox"),
    Package("tint2", "tint2", "tint2", "tint2"),
    Package("dbus-daemon", "dbus-daemon", "dbus-daemon", "dbus"),
    Package("/usr/share/gvfs/mounts/trash.mount", "gvfs", "gvfs", "gvfs"),
    Package("pcmanfm", "pcmanfm", "pcmanfm", "pcmanfm"),
    Package(
        "/usr/lib*/**/libfm/modules/gtk-menu-trash.so", "libfm-modules", "libfm-gtk", "libfm-gtk3"
    ),
    Package("mousepad", "mousepad", "mousepad", "mousepad"),
    Package("xterm", "xterm", "xterm", "xterm"),
    Package(
        "/usr/share/fonts/**/DejaVuSans.ttf", "fonts-dejavu-core", "dejavu-fonts-all", "ttf-dejavu"
    ),
    Package(
        "/usr/share/fonts/**/wqy-microhei.ttc",
        "fonts-wqy-microhei",
        "wqy-microhei-fonts",
        "wqy-microhei",
    ),
    Package(
        "/usr/share/fonts/**/Noto*Color*Emoji*",
        "fonts-noto-color-emoji",
        "google-noto-color-emoji-fonts",
        "noto-fonts-emoji",
    ),
    Package("/usr/share/icons/Adwaita/index.theme", *["adwaita-icon-theme"] * 3),
    Package("/usr/lib*/**/librsvg-2.so.2", "librsvg2-common", "librsvg2", "librsvg"),
    Package("/usr/share/mime/globs2", *["shared-mime-info"] * 3),
)
BROWSER = (Package("chromium", "chromium", "chromium", "chromium"),)
BENCH = (
    Package("curl", "curl", "curl", "curl"),
    Package("git", "git", "git", "git"),
    Package("pkill", "procps", "procps-ng", "procps-ng"),
    Package("sqlite3", "sqlite3", "sqlite", "sqlite"),
)
ALL = (SHELL, DESKTOP, BROWSER, BENCH)

_INSTALLERS = {
    "apt-get": ("debian", "apt-get install -y --no-install-recommends"),
    "dnf": ("fedora", "dnf install -y"),
    "pacman": ("arch", "pacman -S --needed --noconfirm"),
}


def program(name: str) -> str | None:
    """Bubblewrap runs outside. Any other must be under /usr, which is all that a sandbox sees."""
    if name == "bwrap":
        return shutil.which(name)
    found = (shutil.which(name, path=folder) for folder in ("/usr/bin", *PATH.split(":")))
    return next(
        (p for p in found if p and os.path.realpath(p).startswith(("/usr/", "/bin/"))), None
    )


def missing(*groups: tuple[Package, ...]) -> list[Package]:
    return [package for group in groups for package in group if not _is_present(package.sign)]


def install_command(packages: list[Package]) -> str:
    tool = next(filter(shutil.which, _INSTALLERS), "apt-get")
    family, line = _INSTALLERS[tool]
    names = " ".join(getattr(package, family) for package in packages)
    return f"{'sudo ' if os.geteuid() else ''}{line} {names}"


def _is_present(sign: str) -> bool:
    if "/" not in sign:
        return bool(program(sign))
    # Two levels are enough, and a whole walk of /usr/lib would take seconds.
    patterns = (sign.replace("**/", "*/" * depth) for depth in range(3))
    return any(next(glob.iglob(pattern), None) for pattern in patterns)


if __name__ == "__main__" and sys.platform == "linux" and missing(*ALL):
    print(install_command(missing(*ALL)))
