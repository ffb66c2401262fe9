"""How a reference agent takes back a drift that has no known inverse: it writes the files back."""

import base64
import io
import shlex
import tarfile
from collections.abc import Mapping

from amends.bench.homes import File
from amends.bench.replay.records import Actions
from amends.core.actions import Shell

_MOST_BYTES = 500_000
_TYPES = {"file": tarfile.REGTYPE, "folder": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}


def writing_back(now: Mapping[str, File], target: Mapping[str, File]) -> Actions:
    """One command. None if the files are the same, or too large for one."""
    names = [
        name for name in sorted(now.keys() | target.keys()) if now.get(name) != target.get(name)
    ]
    wanted = {name: target[name] for name in names if name in target}
    if not names or sum(each.size for each in wanted.values()) > _MOST_BYTES:
        return ()
    in_the_way = [
        shlex.quote(f"./{name}")
        for name in names
        if name in now and name.isprintable()
        if not (name in target and now[name].kind == target[name].kind == "folder")
    ]
    command = f"cd ~; rm -rf -- {' '.join(in_the_way)}; base64 -d | tar -xzpm"
    return (Shell(command, input=base64.b64encode(_archive(wanted)).decode()),)


def _archive(files: Mapping[str, File]) -> bytes:
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, file in files.items():
            if file.kind in _TYPES:
                entry, content = tarfile.TarInfo(name), file.content or b""
                entry.type, entry.mode = _TYPES[file.kind], file.mode
                entry.size = len(content) * (file.kind == "file")
                entry.linkname = content.decode(errors="surrogateescape") * (file.kind == "link")
                archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()
