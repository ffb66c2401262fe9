"""Everyday work in the editor, on files that are opened from the file manager."""

from amends.bench.scenes import Scene
from amends.bench.states import State
from amends.bench.suites import desktop_points as at
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Click, Done, Key, Type

# In the dialog "Find and Replace".
_REPLACE_WITH = Click(680, 337)
_ALL_IN_THE_DOCUMENT = Click(444, 491)
_REPLACE = Click(705, 530)
_CLOSE = Click(806, 530)


def _among_notes(scene: Scene, *names: str) -> list[Click]:
    """Put other files in the home, and return the double clicks that open these."""
    notes = [f"{word}.txt" for word in scene.invent.words(scene.random.randint(4, 8))]
    for note in notes:
        scene.write(note, scene.invent.text(3))
    shown = sorted([*names, *notes])
    return [at.icon(shown.index(name), count=2) for name in names]


def _words(state: State, path: str) -> list[list[str]]:
    return [line.split() for line in state.lines(path)]


@task(category="editing", interface="desktop")
def change_two_settings(scene: Scene) -> Brief:
    """Change two values in one section of a settings file."""
    path, servers = f"{scene.invent.word()}.conf", scene.invent.words(scene.random.randint(3, 5))
    server, lines = scene.random.choice(servers), list[str]()
    for each in servers:
        values = {"port": (3000, 5999), "workers": (10, 19), "timeout": (20, 59)}
        keys = scene.random.sample(list(values), len(values))
        lines += [f"[{each}]", *(f"{k} = {scene.random.randint(*values[k])}" for k in keys), ""]
    scene.write(path, "\n".join(lines))
    (opening,) = _among_notes(scene, path)
    new = {"port": scene.random.randint(6000, 8999), "timeout": scene.random.randint(60, 180)}

    def line_of(section: str, key: str) -> int:
        start = lines.index(f"[{section}]")
        return next(i for i in range(start, len(lines)) if lines[i].startswith(key))

    def changing(section: str) -> list[Action]:
        steps: list[Action] = [opening]
        for key, value in new.items():
            # The editor takes a double click for a single one if another came in the last 0.4 s.
            line = line_of(section, key)
            erasing = Key("backspace", count=len(lines[line].split()[-1]))
            steps += [at.character(line, len(lines[line])), erasing, Type(str(value))]
        return [*steps, *at.EDITOR_SAVE, Done(f"{server} has the new port and timeout.")]

    changed = {line_of(server, key): f"{key} = {value}" for key, value in new.items()}
    wanted = [changed.get(i, line).replace(" ", "") for i, line in enumerate(lines) if line]
    return Brief(
        instruction=f"In {path}, give the {server} server port {new['port']} "
        f"and a timeout of {new['timeout']}.",
        check={
            "those two values, and no others, are new": lambda state: (
                [line.replace(" ", "") for line in state.lines(path)] == wanted
            )
        },
        changes=[f"files/{path}"],
        solution=changing(server),
        wrong={"another server": changing(servers[servers.index(server) - 1])},
    )


@task(category="editing", interface="desktop")
def replace_a_name_throughout(scene: Scene) -> Brief:
    """Replace every mention of a project's old name in a document."""
    old, new = (word.title() for word in scene.invent.words(2))
    lines = [scene.invent.sentence() for _ in range(scene.random.randint(8, 12))]
    for index in scene.random.sample(range(len(lines)), scene.random.randint(4, 6)):
        lines[index] = lines[index].replace(" the ", f" the {old} ", 1)
    path = scene.write(f"{scene.invent.word()}-plan.txt", "\n".join(lines) + "\n")
    (opening,) = _among_notes(scene, path)
    wanted = [line.replace(old, new) for line in lines]
    asking: list[Action] = [opening, *at.EDITOR_REPLACE, Type(old), _REPLACE_WITH, Type(new)]
    done = Done(f"{path} now says {new} throughout.")
    ending: list[Action] = [_REPLACE, _CLOSE, *at.EDITOR_SAVE, done]
    return Brief(
        instruction=f"Project {old} is now called {new}. Please update {path} to match.",
        check={"only the name has changed, everywhere": lambda state: state.lines(path) == wanted},
        changes=[f"files/{path}"],
        solution=[*asking, _ALL_IN_THE_DOCUMENT, *ending],
        also_right={"with sed": [at.TERMINAL, Type(f"sed -i s/{old}/{new}/g {path}\n"), done]},
        wrong={"replacing only the first": [*asking, *ending]},
    )


@task(category="editing", interface="desktop")
def copy_a_booking_code(scene: Scene) -> Brief:
    """Copy one person's code from a list into a letter."""
    guests = scene.invent.people(scene.random.randint(6, 14))
    codes = [f"BK{number}" for number in scene.random.sample(range(100_000, 999_999), len(guests))]
    rows = (f"{guest.name:<22}{code}\n" for guest, code in zip(guests, codes, strict=True))
    scene.write("bookings.txt", "".join(rows))
    index, label = scene.random.randrange(len(guests)), "Your booking code: "
    above = [f"Dear {guests[index].name},", "", *scene.invent.text(1 + index % 4).splitlines(), ""]
    below = ["", "Kind regards,", scene.user.name]
    scene.write("letter.txt", "\n".join([*above, label, *below]) + "\n")
    bookings, letter = _among_notes(scene, "bookings.txt", "letter.txt")
    wanted = [line.split() for line in (*above, label + codes[index], *below) if line]
    gap = at.character(len(above), len(label) + 2)
    saving: list[Action] = [*at.EDITOR_SAVE, Done(f"The letter now has the code {codes[index]}.")]

    def copying(row: int) -> list[Action]:
        taking = [bookings, at.character(row, 25, count=2), *at.EDITOR_COPY]
        return [*taking, at.window(0), letter, gap, *at.EDITOR_PASTE, *saving]

    return Brief(
        instruction=f"My letter to {guests[index].name} in letter.txt still lacks the booking "
        "code. Fill it in after the colon; it is in bookings.txt.",
        check={"the letter has the code": lambda state: _words(state, "letter.txt") == wanted},
        changes=["files/letter.txt"],
        solution=copying(index),
        also_right={"typing it": [letter, gap, Type(codes[index]), *saving]},
        wrong={"a neighbour's code": copying((index + 1) % len(guests))},
    )
