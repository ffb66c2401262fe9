"""The four applications: their names, and how each starts so that it behaves the same each time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from amends.core.errors import ActionError

ROOT = "/run/desktop"  # in memory, and in no snapshot
EDITOR_MENUS = "mousepad/menus.ui"  # under ROOT
TERMINAL_GROUND = bytes.fromhex("1e1e1e")  # red, green, blue

# With these an application keeps its settings, caches and recent files out of the home.
PRIVATE = {
    "XDG_CONFIG_HOME": f"{ROOT}/config",
    "XDG_CACHE_HOME": f"{ROOT}/cache",
    "XDG_DATA_HOME": f"{ROOT}/data",
    "XDG_STATE_HOME": f"{ROOT}/state",
    "GSETTINGS_BACKEND": "keyfile",
    "GTK2_RC_FILES": f"{ROOT}/config/gtkrc-2.0",
    "GTK_OVERLAY_SCROLLING": "0",
    "GDK_GL": "disable",
    "GIO_USE_VOLUME_MONITOR": "unix",
    "NO_AT_BRIDGE": "1",
}
_OFF_THE_BUS = {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "GIO_USE_VFS": "local"}
# The Trash is under XDG_DATA_HOME, and belongs in the home.
WITH_TRASH = {**PRIVATE, "XDG_DATA_HOME": "", "XDG_DATA_DIRS": f"{ROOT}/data:/usr/share"}


@dataclass(frozen=True)
class Application:
    name: str
    program: str  # also the class of its windows
    aliases: str
    options: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    usual_target: str = ""  # a word for the shell

    @property
    def title(self) -> str:
        return f"The application {self.name} ({self.program})"


FILES = Application(
    "files",
    "pcmanfm",
    "file filemanager filebrowser fileexplorer explorer finder nautilus thunar dolphin",
    ("--new-win",),
    WITH_TRASH,
    '"$PWD"',
)
EDITOR = Application(
    "editor",
    "mousepad",
    "texteditor text gedit notepad textedit kate",
    ("--disable-server",),
    {
        **PRIVATE,
        **_OFF_THE_BUS,
        "G_RESOURCE_OVERLAYS": f"/org/xfce/mousepad/gtk/menus.ui={ROOT}/{EDITOR_MENUS}",
    },
)
TERMINAL = Application(
    "terminal",
    "xterm",
    "term console shell bash gnometerminal konsole cmd commandprompt",
    (
        *("-fa", "DejaVu Sans Mono", "-fs", "11", "-fd", "WenQuanYi Micro Hei Mono"),
        *("-bg", f"#{TERMINAL_GROUND.hex()}", "-fg", "#eeeeee", "-b", "6", "-T", "Terminal", "-u8"),
        # It counts clicks by time alone, wherever they are. This is less than an action takes.
        *("-xrm", "*multiClickTime: 90"),
        *("-xrm", "*precompose: false"),
        *("-xrm", "*metaSendsEscape: true"),
        "-xrm",
        "*VT100.translations: #override Ctrl Shift <Key>C: copy-selection(CLIPBOARD)\\n"
        "Ctrl Shift <Key>V: insert-selection(CLIPBOARD)",
    ),
    {"HISTFILE": f"{ROOT}/bash_history", "PS1": r"\u@\h:\w\$ ", "LESSHISTFILE": "-"},
)
BROWSER = Application(
    "browser",
    "chromium",
    "web webbrowser internet chrome googlechrome chromiumbrowser firefox edge safari",
    (
        f"--user-data-dir={ROOT}/chromium",
        *("--new-window", "--no-first-run", "--no-default-browser-check", "--test-type"),
        *("--password-store=basic", "--ozone-platform=x11", "--gtk-version=3"),
        # Nothing that calls home, or that appears by itself.
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--disable-extensions", "--disable-component-extensions-with-background-pages"),
        *("--disable-breakpad", "--hide-crash-restore-bubble", "--disable-auto-reload"),
        *("--disable-field-trial-config", "--propagate-iph-for-testing"),
        "--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication",
        # The same pixels, however the drawing was divided into frames.
        *("--disable-gpu", "--disable-software-rasterizer", "--disable-partial-raster"),
        *("--disable-checker-imaging", "--force-color-profile=srgb"),
        *("--disable-smooth-scrolling", "--force-prefers-reduced-motion"),
        *("--wm-window-animations-disabled", "--animation-duration-scale=0"),
    ),
    {**PRIVATE, **_OFF_THE_BUS},
    "about:blank",
)
APPLICATIONS = (FILES, EDITOR, TERMINAL, BROWSER)


def named(spelling: str) -> Application:
    wanted = re.sub(r"[\s_-]|\.(exe|app|desktop)$", "", spelling.lower())
    for each in APPLICATIONS:
        if wanted in (each.name, each.program, *each.aliases.split()):
            return each
    raise ActionError(
        f"There is no application {spelling[:40]!r}. There are files, editor, terminal and browser."
    )


def owner(window_class: str) -> Application | None:
    return next((each for each in APPLICATIONS if window_class.startswith(each.program)), None)
