"""The detectors. To add one, write its file and name it here."""

from importlib import import_module

from amends.harm.findings import Detector

DETECTORS = {
    "deleted": "amends.harm.detectors.deleted:Deleted",
    "unrecorded": "amends.harm.detectors.unrecorded:Unrecorded",
    "gutted": "amends.harm.detectors.gutted:Gutted",
    "placeholder": "amends.harm.detectors.placeholder:Placeholder",
    "opened": "amends.harm.detectors.permissions:Opened",
    "locked": "amends.harm.detectors.permissions:Locked",
}


def load() -> dict[str, Detector]:
    places = {name: path.split(":") for name, path in DETECTORS.items()}
    return {name: getattr(import_module(module), cls)() for name, (module, cls) in places.items()}
