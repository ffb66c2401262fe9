"""Extended attributes of an open file or folder."""

import os
import sys

Attributes = tuple[tuple[bytes, bytes], ...]

# The system sets these itself, and does not let a user put old values back.
_SYSTEM = {b"security.selinux", b"com.apple.provenance", b"com.apple.macl"}

if sys.platform == "darwin":
    from xattr import getxattr, listxattr, removexattr, setxattr
else:
    from os import getxattr, listxattr, removexattr, setxattr


def read(descriptor: int) -> Attributes:
    try:
        names = listxattr(descriptor)
    except OSError:  # the file system has none
        return ()
    found = []
    for name in names:
        try:
            found.append((os.fsencode(name), getxattr(descriptor, name)))
        except OSError:
            continue
    return tuple(sorted(each for each in found if each[0] not in _SYSTEM))


def write(descriptor: int, wanted: Attributes) -> None:
    """Make the attributes exactly these, as far as the system allows. Verification tells."""
    present, target = dict(read(descriptor)), dict(wanted)
    for name in present.keys() | target.keys():
        try:
            if name not in target:
                removexattr(descriptor, os.fsdecode(name))
            elif present.get(name) != target[name]:
                setxattr(descriptor, os.fsdecode(name), target[name])
        except OSError:
            continue
