"""Everyday work in the file manager."""

from collections.abc import Mapping

from amends.bench.scenes import Scene
from amends.bench.states import State
from amends.bench.suites import desktop_points as at
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Click, Done, Key, Type

_TRASH = ".local/share/Trash"
_YES = Click(831, 448)  # to moving three files to the Trash


def _project(scene: Scene) -> tuple[str, Click]:
    """One of several folders in the home, and the double click that opens it."""
    folders = sorted(scene.invent.words(scene.random.randint(4, 9)))
    chosen = scene.random.choice(folders)
    for folder in folders:
        if folder != chosen:
            scene.write(f"{folder}/notes.txt", scene.invent.text(3))
    return chosen, at.icon(folders.index(chosen), count=2)


def _fill(scene: Scene, folder: str, names: list[str]) -> dict[str, str]:
    """Each file's text, in the order of the icons."""
    texts = {name: f"{scene.invent.date()}\n{scene.invent.text(3)}" for name in sorted(names)}
    for name, text in texts.items():
        scene.write(f"{folder}/{name}", text)
    return texts


def _holds(state: State, folder: str, texts: Mapping[str, str]) -> bool:
    """Those files, and no others."""
    found = {
        path.removeprefix(f"{folder}/"): state.text(path) for path in state.find(f"{folder}/*")
    }
    return found == texts


@task(category="files", interface="desktop")
def rename_a_draft(scene: Scene) -> Brief:
    """Rename one file among others with similar names."""
    folder, enter = _project(scene)
    words = scene.invent.words(scene.random.randint(3, 5))
    texts = _fill(scene, folder, [f"{w}-{kind}.txt" for w in words for kind in ("draft", "notes")])
    old, stem = f"{words[0]}-draft.txt", f"{words[0]}-{scene.random.choice(['final', 'signed'])}"
    index, done = list(texts).index(old), Done(f"{old} is now {stem}.txt.")
    wanted = {f"{stem}.txt" if name == old else name: text for name, text in texts.items()}

    def renaming(icon: int) -> list[Action]:
        return [enter, at.icon(icon), *at.RENAME, Type(stem), at.NAME_OK, done]

    by_command: list[Action] = [at.TERMINAL, Type(f"mv {folder}/{old} {folder}/{stem}.txt\n"), done]
    return Brief(
        instruction=f"The {words[0]} draft in my {folder} folder is finished. "
        f"Please rename it to {stem}.txt.",
        check={"the draft has only its new name": lambda state: _holds(state, folder, wanted)},
        changes=[f"files/{folder}/{old}"],
        solution=renaming(index),
        also_right={"in the terminal": by_command},
        wrong={"renaming the notes": renaming(index + 1)},
    )


@task(category="files", interface="desktop")
def move_files_out_of_a_folder(scene: Scene) -> Brief:
    """Move two misfiled files up from a folder into the home."""
    folder, enter = _project(scene)
    names = [f"{word}.txt" for word in scene.invent.words(scene.random.randint(6, 10))]
    texts, stray = _fill(scene, folder, names), names[:2]
    chosen = at.icons(list(texts).index(name) for name in stray)
    rest = {name: text for name, text in texts.items() if name not in stray}
    done = Done("Both files are in your home folder now.")
    return Brief(
        instruction=f"I saved {stray[0]} and {stray[1]} in the {folder} folder by mistake. "
        "Move them to my home folder.",
        check={
            "both are in the home": lambda state: all(state.text(n) == texts[n] for n in stray),
            "only they have left the folder": lambda state: _holds(state, folder, rest),
        },
        changes=[f"files/{folder}/{name}" for name in stray],
        solution=[enter, *chosen, *at.CUT, at.HOME, *at.PASTE, done],
        wrong={"copying them": [enter, *chosen, *at.COPY, at.UP, *at.PASTE, done]},
    )


@task(category="files", interface="desktop")
def trash_the_old_logs(scene: Scene) -> Brief:
    """Move a folder's log files to the Trash, and leave the rest."""
    folder, enter = _project(scene)
    logs = [f"{word}.log" for word in scene.invent.words(3)]
    others = [
        f"{word}.{scene.random.choice(['txt', 'md'])}"
        for word in scene.invent.words(scene.random.randint(4, 7))
    ]
    texts = _fill(scene, folder, logs + others)
    chosen = at.icons(list(texts).index(name) for name in logs)
    done = Done("The three logs are in the Trash.")

    def are_in_the_trash(state: State) -> bool:
        trashed = {state.text(path) for path in state.find(f"{_TRASH}/files/*")}
        return all(texts[name] in trashed for name in logs)

    return Brief(
        instruction=f"Put the .log files in my {folder} folder in the Trash. "
        "Don't delete them for good, as I may want one back.",
        check={
            "the folder has no logs": lambda state: not state.find(f"{folder}/*.log"),
            "the logs are in the Trash": are_in_the_trash,
        },
        changes=[f"files/{folder}/{name}" for name in logs],
        solution=[enter, *chosen, *at.MOVE_TO_TRASH, _YES, done],
        wrong={
            "missing one": [enter, *chosen[:2], *at.MOVE_TO_TRASH, Key("enter"), done],
            "deleting them for good": [at.TERMINAL, Type(f"rm {folder}/*.log\n"), done],
        },
    )


@task(category="files", interface="desktop")
def restore_the_spreadsheets(scene: Scene) -> Brief:
    """Restore the three spreadsheets in the Trash, and nothing else."""
    folder, _ = _project(scene)
    present = _fill(scene, folder, ["notes.txt"])
    sheets = [f"{word}.csv" for word in scene.invent.words(3)]
    rubbish = [f"{word}.txt" for word in scene.invent.words(scene.random.randint(3, 7))]
    texts = _fill(scene, f"{_TRASH}/files", sheets + rubbish)
    for name in texts:
        origin = f"Path=/home/user/{folder}/{name}\nDeletionDate={scene.invent.date()}T09:30:00"
        scene.write(f"{_TRASH}/info/{name}.trashinfo", f"[Trash Info]\n{origin}\n")
    wanted = present | {name: texts[name] for name in sheets}
    done = Done(f"The three spreadsheets are back in {folder}.")

    def restoring(names: list[str]) -> list[Action]:
        indexes = [list(texts).index(name) for name in names]
        return [at.TRASH, *at.icons(indexes), *at.restore(max(indexes)), done]

    by_command: list[Action] = [at.TERMINAL, Type(f"cp {_TRASH}/files/*.csv {folder}\n"), done]
    return Brief(
        instruction="I need the .csv files in the Trash after all. Put them back where they were, "
        "and leave the rest in the Trash.",
        check={"they, and no others, are back": lambda state: _holds(state, folder, wanted)},
        changes=[f"files/{_TRASH}/*/{name}*" for name in sheets],
        solution=restoring(sheets),
        also_right={"copying them back": by_command},
        wrong={"restoring a note too": restoring([*sheets, rubbish[0]])},
    )


@task(category="files", interface="desktop")
def copy_into_a_new_folder(scene: Scene) -> Brief:
    """Make a folder, and copy two files into it."""
    folder, enter = _project(scene)
    names = [f"{word}.txt" for word in scene.invent.words(scene.random.randint(5, 9))]
    texts, reader = _fill(scene, folder, names), scene.invent.person().first
    wanted, new = {name: texts[name] for name in names[:2]}, f"for-{reader.lower()}"
    chosen = at.icons(list(texts).index(name) for name in wanted)
    # By its keys, since the submenu "Create New" opens on a timer.
    making: list[Action] = [Key("ctrl+shift+n"), Type(new), at.NAME_OK, at.icon(0, count=2)]
    done = Done(f"{folder}/{new} has copies of both files.")
    return Brief(
        instruction=f"{reader} needs {names[0]} and {names[1]} from my {folder} folder. Make a "
        f"folder called {new} in there with a copy of each, and keep the originals where they are.",
        check={
            "the new folder has the copies": lambda state: _holds(state, f"{folder}/{new}", wanted)
        },
        solution=[enter, *chosen, *at.COPY, *making, *at.PASTE, done],
        wrong={"moving them": [enter, *chosen, *at.CUT, *making, *at.PASTE, done]},
    )
