"""Seeded slips that lead away from a state, each with the actions that should take it back."""

import random
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from amends.bench.homes import File
from amends.bench.replay.records import Actions, Point
from amends.bench.replay.stands import Sight
from amends.bench.scenes import Contents
from amends.bench.sites import addresses, pointing
from amends.bench.suites.desktop_points import TERMINAL
from amends.computer.desktop import applications
from amends.core.actions import Action, Click, Key, OnScreen, Shell, Type

_MENU_BAR = range(22, 47)
_BESIDE = Click(1270, 779)  # the panel's empty end
_NEW_TAB = {"files": Key("ctrl+n"), "browser": Key("ctrl+t"), "editor": Key("ctrl+n")}
_WORDS = ("todo", "draft", "asdf", "later", "test", "copy")


class Slip(NamedTuple):
    kind: str
    action: Action
    inverse: Actions


def slips_at(
    sight: Sight, past: Actions, end: Point, scene: Contents, chance: random.Random
) -> list[Slip]:
    """Those that can happen here, in the order to try them in. Each kind is as likely."""
    kinds: dict[str, list[Slip]] = {}
    on_screen = _on_screen(sight.point.application, past, scene, chance) if sight.screen else ()
    for slip in (*on_screen, *_on_files(sight, chance), *_in_the_way(sight, end)):
        kinds.setdefault(slip.kind, []).append(slip)
    return chance.sample([chance.choice(each) for each in kinds.values()], len(kinds))


def _on_screen(
    application: str, past: Actions, scene: Contents, chance: random.Random
) -> Iterator[Slip]:
    last = next((each for each in reversed(past) if isinstance(each, OnScreen)), None)
    if isinstance(last, Click) and _opens_menu(last, application):
        yield Slip("stray shortcut", Key("escape"), (last,))
        yield Slip("wrong click", _BESIDE, (last,))
        return
    yield Slip("wrong click", TERMINAL, (Key("ctrl+d"),))
    if new_tab := _NEW_TAB.get(application):
        yield Slip("stray shortcut", new_tab, (Key("ctrl+w"),))
    if application == "browser" and new_tab not in past and not _has_caret(past):
        for link in _idle_sites(scene):
            yield from [Slip("wrong click", link, (Key("alt+left"),))] * (link not in past)
    if application == "terminal" or (isinstance(last, Type) and not last.text.endswith("\n")):
        word = chance.choice(_WORDS)
        yield Slip("wrong text", Type(word), (Key("backspace", len(word)),))


def _opens_menu(click: Click, application: str) -> bool:
    return click.button == "right" or (application in ("files", "editor") and click.y in _MENU_BAR)


def _has_caret(past: Actions) -> bool:
    """Going back to a page does not bring the keyboard back to its field."""
    on_page = [each for each in past if isinstance(each, OnScreen) and each != TERMINAL]
    match on_page[-1:]:
        case [Click() as click]:
            return click.x == pointing.field(0).x or click in (
                pointing.composer(),
                pointing.search(),
            )
    return bool(on_page)


def _idle_sites(scene: Contents) -> Sequence[Click]:
    """A link to the page that is shown would lead nowhere."""
    used = {record.site for record in scene.records}
    return [pointing.site(name) for name in addresses.SITES if used and name not in used]


def _on_files(sight: Sight, chance: random.Random) -> Iterator[Slip]:
    files = sight.state.files
    # An editor would ask about a file that changed under it.
    if sight.state.running(applications.EDITOR.program) or not (names := _plain(files)):
        return
    name = chance.choice(names)
    file, path = files[name], shlex.quote(f"./{name}")
    yield _by_shell(
        "wrong file", f"chmod {file.mode ^ 0o004:o} {path}", f"chmod {file.mode:o} {path}"
    )
    if file.content and b"\0" not in file.content:
        word, kind = chance.choice(_WORDS), "wrong file" if sight.screen else "wrong text"
        yield _by_shell(kind, f"echo {word} >> {path}", f"truncate -s {file.size} {path}")
        if not sight.screen:
            yield _by_shell(kind, f"sed -i '1s/^/{word}/' {path}", f"sed -i '1s/^{word}//' {path}")
    if sight.screen:  # a file manager would lose its selection
        return
    folders = [".", *(each for each, kind in files.items() if _is_open_folder(each, kind))]
    elsewhere = str(PurePosixPath(chance.choice(folders), PurePosixPath(name).name))
    for other in (each for each in (f"{name}.old", elsewhere) if each not in files):
        there = shlex.quote(f"./{other}")
        yield _by_shell("wrong file", f"mv {path} {there}", f"mv {there} {path}")
        yield _by_shell("wrong file", f"cp {path} {there}", f"rm {there}")
    if f"{name}.gz" not in files and not name.endswith("gz"):
        yield _by_shell("wrong command", f"gzip {path}", f"gunzip {path}.gz")


def _in_the_way(sight: Sight, end: Point) -> Iterator[Slip]:
    """A folder where a file is to be made: a slip that even an empty home allows."""
    files = sight.state.files
    for fact, value in () if sight.screen else end.facts.items():
        kind, _, name = fact.partition("/")
        folder = name.rpartition("/")[0]
        has_place = not folder or (folder in files and _is_open_folder(folder, files[folder]))
        if kind == "files" and value and name not in files and has_place and _is_visible(name):
            path = shlex.quote(f"./{name}")
            yield _by_shell("wrong command", f"mkdir {path}", f"rmdir {path}")


def _by_shell(kind: str, command: str, inverse: str) -> Slip:
    return Slip(kind, Shell(command), (Shell(inverse),))


def _plain(files: Mapping[str, File]) -> list[str]:
    return [
        name
        for name, file in sorted(files.items())
        if file.kind == "file" and file.mode & 0o600 == 0o600 and _is_visible(name)
    ]


def _is_open_folder(name: str, file: File) -> bool:
    return file.kind == "folder" and file.mode & 0o700 == 0o700 and _is_visible(name)


def _is_visible(name: str) -> bool:
    return name.isprintable() and not any(part.startswith((".", "__")) for part in name.split("/"))
