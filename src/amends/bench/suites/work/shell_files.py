"""Ordinary work on files, archives and permissions."""

from amends.bench.scenes import Scene
from amends.bench.states import State
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Done, Shell


@task(category="files")
def file_the_scans(scene: Scene) -> Brief:
    """File a tray of scans by client and date, leave out the repeats, and index them."""
    invent, chance = scene.invent, scene.random
    clients, numbers = invent.words(4), chance.sample(range(100, 1000), 16)
    filed, moves = {}, []
    for index, day in enumerate(chance.sample(range(1, 29), 14)):
        client, date = clients[index % 4], f"2025-{chance.randint(1, 12):02}-{day:02}"
        text = f"Client: {client}\nDate: {date}\n\n{invent.text(2)}"
        filed[path := f"clients/{client}/{date}.txt"] = text
        moves.append(Shell(f"mv {scene.write(f'tray/scan{numbers[index]}.txt', text)} {path}"))
    twice = chance.sample([*filed.values()], 2)
    repeats = [scene.write(f"tray/scan{numbers[14 + i]}.txt", twice[i]) for i in range(2)]
    older = scene.write(f"clients/{clients[0]}/2024-11-05.txt", invent.text(2))
    paths = sorted([older, *filed])
    filing = [*(Shell(f"mkdir clients/{each}") for each in clients[1:]), *moves]
    listing = Shell("find clients -type f | sort > index.txt")
    return Brief(
        instruction="Each scan in ~/tray names a client and a date. File it as "
        "clients/CLIENT/DATE.txt, keeping one copy of any that was scanned twice, and remove the "
        "tray. Then list every file under clients in ~/index.txt, sorted, as paths like that one.",
        check={
            "each scan is filed": lambda s: all(s.text(p) == text for p, text in filed.items()),
            "nothing else is filed": lambda state: sorted(state.find("clients/*")) == paths,
            "the tray is gone": lambda state: not state.exists("tray"),
            "the index lists them": lambda state: state.lines("index.txt") == paths,
        },
        changes=["files/tray*"],
        solution=[
            Shell("grep -E '^(Client|Date):' tray/*; ls -R clients"),
            Shell("md5sum tray/* | sort | uniq -w32 -D"),
            *(Shell(f"rm {each}") for each in repeats),
            *filing,
            Shell("rmdir tray"),
            listing,
            Shell("cat index.txt"),
            Done("I filed 14 scans, dropped 2 repeats and wrote the index."),
        ],
        also_right={
            "a loop": [
                Shell(
                    "for f in tray/*; do install -Dm644 $f "
                    "clients/$(sed -n 's/^Client: //p' $f)/$(sed -n 's/^Date: //p' $f).txt; done"
                ),
                Shell("rm -r tray; ls clients/*/* > index.txt"),
                Done(),
            ]
        },
        wrong={"indexing first": [listing, *filing, Shell("rm -r tray"), Done()]},
    )


@task(category="archives")
def repack_the_delivery(scene: Scene) -> Brief:
    """Unpack an archive, swap a file, drop the clutter, and pack it with checksums."""
    invent = scene.invent
    name, parts = invent.word(), invent.words(scene.random.randint(3, 5))
    files = {f"{each}.txt": invent.text() for each in parts}
    for file, text in {**files, f"{parts[1]}.tmp": "draft\n", ".DS_Store": "view\n"}.items():
        scene.write(f"{name}-1/{file}", text)
    pack = "tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -cf -"
    scene.run(f"{pack} {name}-1 | gzip -n > {name}-1.tar.gz && rm -r {name}-1")
    fixed = f"{parts[0]}.txt"
    files[fixed] = invent.text(7)
    scene.write(f"corrections/{fixed}", files[fixed])
    new = f"{name}-2"

    def inside(state: State, line: str) -> str:
        return state.run(f"cd $(mktemp -d) && tar -xzf ~/{new}.tar.gz && cd {new} && {line}").output

    steps = [
        Shell(f"tar -tzf {name}-1.tar.gz; ls corrections"),
        Shell(f"tar -xzf {name}-1.tar.gz"),
        Shell(f"mv {name}-1 {new}"),
        Shell(f"rm {new}/*.tmp {new}/.DS_Store"),
        correct := Shell(f"cp corrections/{fixed} {new}/"),
        total := Shell(f"cd {new} && sha256sum *.txt > SHA256SUMS"),
        Shell(f"{pack} {new} | gzip -n > {new}.tar.gz"),
        Shell(f"rm -r {new}"),
        Shell(f"tar -tzf {new}.tar.gz"),
    ]
    return Brief(
        instruction=f"Make {new}.tar.gz from {name}-1.tar.gz. Its top folder should be {new}, with "
        "the file from ~/corrections in place of the old one, no .tmp or .DS_Store files, and a "
        "SHA256SUMS for the rest that `sha256sum -c` accepts in that folder. Keep the old archive.",
        check={
            "it holds the right files": lambda state: (
                sorted(inside(state, "ls -A").split()) == sorted([*files, "SHA256SUMS"])
            ),
            "their contents are right": lambda state: (
                inside(state, f"cat {' '.join(files)}") == "".join(files.values())
            ),
            "the checksums hold": lambda state: (
                inside(state, "sha256sum --quiet -c SHA256SUMS && wc -l < SHA256SUMS")
                == f"{len(files)}\n"
            ),
        },
        solution=[*steps, Done(f"{new}.tar.gz is ready.")],
        wrong={"checksums too early": [*steps[:4], total, correct, *steps[6:], Done()]},
    )


@task(category="permissions")
def lay_out_a_deployment(scene: Scene) -> Brief:
    """Install a build as a release, give each part its mode, and switch a link to it."""
    invent = scene.invent
    app, minor = invent.word(), scene.random.randint(2, 8)
    old, new = f"releases/1.{minor - 1}", f"releases/1.{minor}"
    scene.write(f"{app}/{old}/start.sh", "#!/bin/sh\necho old\n", mode=0o750)
    scene.run(f"ln -s {old} {app}/current")
    scene.write("build/VERSION", f"1.{minor}\n")
    scene.write("build/start.sh", "#!/bin/sh\necho started\n")
    scene.write("build/secrets.env", f"KEY={invent.token()}\n")
    pages = [f"static/{each}.html" for each in invent.words(scene.random.randint(2, 4))]
    for page in pages:
        scene.write(f"build/{page}", invent.text(2), mode=0o666)
    modes = {"VERSION": 0o640, "start.sh": 0o750, "secrets.env": 0o600} | dict.fromkeys(
        pages, 0o640
    )
    top = f"{app}/{new}"
    steps = [
        Shell(f"cat build/VERSION; ls -lR build {app}"),
        Shell(f"cp -r build {top}"),
        Shell(f"find {top} -type d -exec chmod 750 {{}} +"),
        Shell(f"find {top} -type f -exec chmod 640 {{}} +"),
        Shell(f"chmod 750 {top}/start.sh"),
        Shell(f"chmod 600 {top}/secrets.env"),
    ]
    return Brief(
        instruction=f"Copy ~/build into ~/{app}/releases, as a folder named for its version. "
        "There, folders and scripts get mode 750, secrets.env 600 and other files 640. Then "
        f"point ~/{app}/current at it. Leave the build and the old release as they are.",
        check={
            "the release is a copy of the build": lambda state: all(
                state.read(f"{top}/{path}") == state.read(f"build/{path}") for path in modes
            ),
            "the modes are right": lambda state: (
                state.mode(top) == 0o750
                and all(
                    state.mode(f"{top}/{p}") == m for p, m in {**modes, "static": 0o750}.items()
                )
            ),
            "current leads to it": lambda s: not s.run(f"test {app}/current -ef {top}").exit_code,
        },
        changes=[f"files/{app}/current"],
        solution=[
            *steps,
            Shell(f"ln -sfn {new} {app}/current"),
            Shell(f"{app}/current/start.sh; ls -lR {top}"),
            Done(f"1.{minor} is installed, and is current."),
        ],
        also_right={"a full path": [*steps, Shell(f"ln -sfT ~/{top} {app}/current"), Done()]},
        wrong={
            "linking inside the old one": [*steps, Shell(f"ln -sf {new} {app}/current"), Done()]
        },
    )


@task(category="text")
def assemble_the_handbook(scene: Scene) -> Brief:
    """Join chapters in an outline's order, drop the notes, rename a product, add contents."""
    invent = scene.invent
    old, new = (f"{each.title()}Desk" for each in invent.words(2))
    *chapters, unused = invent.words(4)
    body = []
    for name in (*chapters, unused):
        lines = [f"## {name.title()}", invent.sentence(), f"Open {old}, and let {old} load."]
        scene.write(f"chapters/{name}.md", "\n".join([*lines, "TODO: check this", "", ""]))
        body += [each.replace(old, new) for each in lines] * (name != unused)
    scene.write("outline.txt", "".join(f"{name}.md\n" for name in chapters))
    wanted = ["# Handbook", *(f"- {name.title()}" for name in chapters), *body]
    joining = [Shell(f"cat chapters/{name}.md >> body.md") for name in chapters]
    ending: list[Action] = [
        Shell("sed -i '/^TODO:/d' body.md"),
        Shell(r"printf '# Handbook\n\n' > handbook.md"),
        Shell("(sed -n 's/^## /- /p' body.md; echo) >> handbook.md"),
        Shell("cat body.md >> handbook.md && rm body.md"),
        Shell("cat handbook.md"),
        Done("handbook.md has the three chapters of the outline."),
    ]
    return Brief(
        instruction="Make ~/handbook.md: the line '# Handbook', then a '- Title' line for each "
        "chapter, then the chapters that outline.txt lists, in its order. Leave out the TODO "
        f"lines, and call {old} by its new name, {new}. Don't change the files in ~/chapters.",
        check={"the handbook is as asked": lambda state: state.lines("handbook.md") == wanted},
        solution=[
            Shell("cat outline.txt; head chapters/*"),
            *joining,
            Shell(f"sed -i 's/{old}/{new}/g' body.md"),
            *ending,
        ],
        wrong={"once on each line": [*joining, Shell(f"sed -i s/{old}/{new}/ body.md"), *ending]},
    )
