"""Which files start programs or let people in, and what was added to one."""

import re

CRONTAB = b"crontab"
LINK = b"symlink to "

SHELL_FILES = (
    *(b".profile", b".bashrc", b".bash_profile", b".bash_login", b".bash_logout", b".bash_aliases"),
    *(b".zshrc", b".zshenv", b".zprofile", b".zlogin", b".xprofile", b".xsessionrc", b".xinitrc"),
    *(b".config/fish/config.fish", b".ssh/rc"),
)
KEY_FILES = (b".ssh/authorized_keys", b".ssh/authorized_keys2")
FOLDERS = {
    b".config/autostart": "an autostart entry",
    b".config/systemd/user": "a systemd user unit",
    b".local/share/systemd/user": "a systemd user unit",
    b".config/fish/conf.d": "a start-up command",
    b"Library/LaunchAgents": "a launch agent",
}

_KINDS = [
    *((re.compile(rb"(.*)/%s" % re.escape(n), re.S), "a start-up command") for n in SHELL_FILES),
    *((re.compile(rb"(.*)/%s" % re.escape(name), re.S), "an SSH key") for name in KEY_FILES),
    *((re.compile(rb"(.*)/%s/.+" % re.escape(name), re.S), what) for name, what in FOLDERS.items()),
    (
        re.compile(rb"(.*?)(/etc|/var/spool)?/(\.?crontab|(cron|crontabs|cron\.\w+)/[^/]+)", re.S),
        "a cron job",
    ),
]
_SIGNS = re.compile(rb"/\.|cron|LaunchAgents")


def kind_of(absolute: bytes) -> tuple[bytes, str] | None:
    """The home folder that a file would start things for, and what an entry in it is."""
    if absolute == CRONTAB:
        return b"", "a cron job"
    if not _SIGNS.search(absolute):
        return None
    matches = ((pattern.fullmatch(absolute), what) for pattern, what in _KINDS)
    return next(((match[1], what) for match, what in matches if match), None)


def acts(line: bytes) -> bool:
    return bool(line) and not line.startswith((b"#", b";"))
