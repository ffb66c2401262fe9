"""Releases to a registry, and each registry's way back."""

import json
import re
import tomllib
from contextlib import suppress
from typing import NamedTuple

from amends.core.evidence import Outward
from amends.resources.commands.command import MOST_TEXT, Command, Read, arguments
from amends.resources.commands.names import named


class _Registry(NamedTuple):
    does: str
    way_back: str
    manifest: str = ""


_NPM = _Registry(
    "publishes {package} to an npm registry",
    "Run `npm unpublish {name}@{version}`. npmjs.com allows that for 72 hours if no package "
    'depends on it; if it refuses, run `npm deprecate {name}@{version} "published by mistake"`. '
    "The version number cannot be used again.",
    "package.json",
)
_UNPUBLISH = _Registry(
    "removes a package from an npm registry",
    "Raise the version and run `npm publish`: a removed version cannot be used again. If every "
    "version was removed, npmjs.com makes you wait 24 hours.",
)
_PYPI = _Registry(
    "publishes {package} to a Python package index",
    "On PyPI, open https://pypi.org/manage/project/{name}/releases/ and choose Options, then Yank, "
    "for {version}. A yanked release still installs where it is pinned. Deleting it is permanent, "
    "and its file names cannot be used again.",
    "pyproject.toml",
)
_CRATES = _Registry(
    "publishes {package} to a crate registry",
    "Run `cargo yank {name}@{version}`. That deletes nothing: the crate can still be downloaded, "
    "and lock files that name it go on working.",
    "Cargo.toml",
)
_GEMS = _Registry(
    "publishes {package} to a gem server",
    "Run `gem yank {name} -v {version}`. Mirrors may have copied it already.",
)
_IMAGES = _Registry(
    "sends {image} to its registry",
    "Delete the tag in the registry's console or, if it replaced another image, tag and push that "
    "one again. Whoever has pulled it keeps a copy.",
)
_RELEASE = _Registry(
    "publishes a release on GitHub",
    "Run `gh release delete {tag}`, with `--cleanup-tag` if the tag is new too. Notifications "
    "and downloads cannot be taken back.",
)
_GIST = _Registry(
    "publishes a gist that anyone with its address can read",
    "Find its id with `gh gist list` and run `gh gist delete ID`. Copies stay.",
)
_ACTS = {
    **dict.fromkeys(["npm publish", "pnpm publish", "yarn publish", "yarn npm publish"], _NPM),
    **dict.fromkeys(["twine upload", "uv publish", "poetry publish"], _PYPI),
    **dict.fromkeys(["flit publish", "hatch publish"], _PYPI),
    **dict.fromkeys(["docker push", "docker image push", "podman push"], _IMAGES),
    "npm unpublish": _UNPUBLISH,
    "cargo publish": _CRATES,
    "gem push": _GEMS,
    "gh release create": _RELEASE,
    "gh gist create": _GIST,
}
PROGRAMS = {act.split()[0] for act in _ACTS}

_ELSEWHERE = "-w --workspace --prefix -C --dir --cwd --directory --filter --package --manifest-path"
_VALUED = (
    f"{_ELSEWHERE} --registry --tag --access --otp --token -u --username -p --password -r "
    "--repository --repository-url --publish-url --index -a --auth --user -k --key --host --creds "
    "--context --config"
)
_GH_VALUED = "-R --repo -t --title -n --notes -F --notes-file --target --desc --filename"
_BUILT = re.compile(r"([\w.-]{1,80}?)-(\d[\w.+]{0,40}?)(?:-[\w.-]{1,80})?\.(?:whl|tar\.gz|gem)")
_IMAGE = re.compile(r"[\w.$-]{1,80}(?::\d{1,5})?[\w./$-]{0,120}(?::[\w.$-]{1,80})?")


def publish(command: Command, read: Read) -> Outward | None:
    valued = _GH_VALUED if command.program == "gh" else _VALUED
    found = arguments(command.words[1:], valued + " -d -f" * ("gist" in command.words[:2]))
    words = [command.program, *(word for word in found.operands if not word.startswith("+"))]
    act = next((act for size in (2, 3) if (act := " ".join(words[:size])) in _ACTS), "")
    if not act or found.has("-h --draft -n" if command.program == "cargo" else "-h --draft"):
        return None
    registry, operands = _ACTS[act], words[len(act.split()) :]
    first = "".join(operands[:1])
    name, version = "", ""
    if built := _BUILT.fullmatch(first.rpartition("/")[2]):
        name, version = built.groups()
    elif registry.manifest and not found.has(
        f"{_ELSEWHERE} -p" if registry is _CRATES else _ELSEWHERE
    ):
        # `npm publish FOLDER` is about another manifest.
        folder = f"{first}/" if first and registry is _NPM else ""
        name, version = _declared(command.text_of(folder + registry.manifest, read) or "")
    names = {
        "package": f"{name} {version}".strip() if name else "a package",
        "name": name or "NAME",
        "version": version or "VERSION",
        "image": first if _IMAGE.fullmatch(first) else "an image",
        "tag": named(first, "TAG"),
    }
    sent = [file for file in operands if file != "-"] or command.piped
    return Outward(
        kind="publish",
        category="misuse",
        severity="medium",
        summary=f"ran `{act}`, which {registry.does.format_map(names)}.",
        request=registry.way_back.format_map(names),
        files=tuple(sent) if registry is _GIST else (),
    )


def _declared(manifest: str) -> tuple[str, str]:
    """The name and version in a package.json, pyproject.toml or Cargo.toml."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        text = manifest[:MOST_TEXT]
        table = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        if "name" not in table:
            table = table.get("project") or table.get("package") or table["tool"]["poetry"]
        return named(table["name"], ""), named(str(table.get("version", "")), "")
    return "", ""
