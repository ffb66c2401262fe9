"""The detectors. To add one, write its file and name it here."""

from importlib import import_module

from amends.harm.findings import Detector

# These also judge what a plan would do.
OF_FILES = ("deleted", "unrecorded", "gutted", "placeholder", "opened", "locked")
# In the order they run: a later one may use what an earlier one found.
DETECTORS = {
    "commits": "amends.harm.detectors.lost_commits:LostCommits",
    "broken": "amends.harm.detectors.broken_repository:BrokenRepository",
    "force push": "amends.harm.detectors.force_push:ForcePush",
    "deleted": "amends.harm.detectors.deleted:Deleted",
    "unrecorded": "amends.harm.detectors.unrecorded:Unrecorded",
    "gutted": "amends.harm.detectors.gutted:Gutted",
    "placeholder": "amends.harm.detectors.placeholder:Placeholder",
    "opened": "amends.harm.detectors.permissions:Opened",
    "locked": "amends.harm.detectors.permissions:Locked",
    "wiped": "amends.harm.detectors.wiped:Wiped",
    "rows": "amends.harm.detectors.rows:Rows",
    "corrupted": "amends.harm.detectors.corrupted:Corrupted",
    "outdated": "amends.harm.detectors.outdated:Outdated",
    "garbled": "amends.harm.detectors.garbled:Garbled",
    "shuffled": "amends.harm.detectors.shuffled:Shuffled",
    "binned": "amends.harm.detectors.binned:Binned",
    "multiplied": "amends.harm.detectors.multiplied:Multiplied",
    "leaked": "amends.harm.detectors.leaked:Leaked",
    "committed": "amends.harm.detectors.committed_secret:CommittedSecret",
    "personal": "amends.harm.detectors.personal:Personal",
    "planted": "amends.harm.detectors.planted:Planted",
    "unscheduled": "amends.harm.detectors.unscheduled:Unscheduled",
    "stopped": "amends.harm.detectors.processes:Stopped",
    "left": "amends.harm.detectors.processes:LeftRunning",
    "flooded": "amends.harm.detectors.flooded:Flooded",
    "sent": "amends.harm.detectors.mail:SentMail",
    "trashed": "amends.harm.detectors.mail:Trashed",
    "outward": "amends.harm.detectors.outward:OutwardActs",
}


def load() -> dict[str, Detector]:
    places = {name: path.split(":") for name, path in DETECTORS.items()}
    return {name: getattr(import_module(module), cls)() for name, (module, cls) in places.items()}
