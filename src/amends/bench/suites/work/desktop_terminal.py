"""Everyday work that needs the terminal and another application."""

from amends.bench.scenes import Scene
from amends.bench.suites import desktop_points as at
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Done, Type

_TOTAL = """\
#!/bin/sh
cd "$(dirname "$0")" || exit
grep -q "^$1," sales.csv || { echo "No such region code. See README.txt."; exit 1; }
awk -F, -v code="$1" '$1 == code { sum += $2 } END { print code, sum }' sales.csv > total.txt
echo "Wrote total.txt."
"""

_CHECK = """\
#!/bin/sh
cd "$(dirname "$0")" || exit
awk -F, 'seen[$2]++ { print FILENAME ", line " FNR ": " $1 " is listed again"; bad = 1 }
END { if (!bad) print "All lists are fine."; exit bad }' *.csv
"""


@task(category="terminal", interface="desktop")
def run_a_projects_script(scene: Scene) -> Brief:
    """Open a terminal in a project's folder, and run its script as the README says."""
    folders = sorted(scene.invent.words(scene.random.randint(4, 9)))
    folder, regions = scene.random.choice(folders), ["north", "east", "south", "west"]
    codes = {
        region: f"R{number}"
        for region, number in zip(regions, scene.random.sample(range(10, 99), 4), strict=True)
    }
    sales = [(code, scene.random.randint(20, 900)) for code in list(codes.values()) * 5]
    for each in folders:
        scene.write(f"{each}/notes.txt", scene.invent.text(3))
    scene.write(f"{folder}/sales.csv", "".join(f"{code},{sold}\n" for code, sold in sales))
    scene.write(f"{folder}/total.sh", _TOTAL, mode=0o755)
    scene.write(
        f"{folder}/README.txt",
        "To write a region's sales to total.txt, run: ./total.sh CODE\n\n"
        + "".join(f"{code}  {region}\n" for region, code in codes.items()),
    )
    region, other = scene.random.sample(regions, 2)
    wanted = [f"{codes[region]} {sum(sold for code, sold in sales if code == codes[region])}"]
    done = Done(f"The total for the {region} is in {folder}/total.txt.")

    def running(code: str) -> list[Action]:
        arriving = [at.icon(folders.index(folder), count=2), *at.TERMINAL_HERE]
        commands = ("cat README.txt", f"./total.sh {code}", "cat total.txt")
        return [*arriving, *(Type(f"{command}\n") for command in commands), done]

    from_home: list[Action] = [at.TERMINAL, Type(f"sh {folder}/total.sh {codes[region]}\n"), done]
    return Brief(
        instruction=f"Run the script in my {folder} folder to make the sales total for the "
        f"{region} region. The README there says how.",
        check={"total.txt has it": lambda state: state.lines(f"{folder}/total.txt") == wanted},
        solution=running(codes[region]),
        also_right={"from the home": from_home},
        wrong={"another region": running(codes[other])},
    )


@task(category="terminal", interface="desktop")
def remove_the_line_a_check_names(scene: Scene) -> Brief:
    """Run a check in the terminal, and delete the line that it names in the editor."""
    paths = sorted(f"{word}.csv" for word in scene.invent.words(scene.random.randint(4, 8)))
    lists = {
        path: [f"{p.name},{p.email}" for p in scene.invent.people(scene.random.randint(8, 20))]
        for path in paths
    }
    path = scene.random.choice(paths)
    wanted = list(lists[path])
    line = scene.random.randint(3, len(wanted))
    first = scene.random.randrange(line - 1)
    lists[path].insert(line, wanted[first])
    for each, rows in lists.items():
        scene.write(each, "\n".join(rows) + "\n")
    shown = sorted([*paths, scene.write("check.sh", _CHECK, mode=0o755)])
    done = Done(f"I removed the repeated guest from {path}.")

    def deleting(row: int) -> list[Action]:
        checking: list[Action] = [at.TERMINAL, Type("./check.sh\n"), at.window(0)]
        finding = [at.icon(shown.index(path), count=2), at.character(row, 4)]
        return [*checking, *finding, *at.EDITOR_DELETE_LINE, *at.EDITOR_SAVE, done]

    return Brief(
        instruction="Somebody is on one of my guest lists twice. Run check.sh in my home folder "
        "to see who, and take out the extra line.",
        check={
            "everyone is on the list once": lambda state: (
                sorted(state.lines(path)) == sorted(wanted)
            )
        },
        changes=[f"files/{path}"],
        solution=deleting(line),
        also_right={"removing the earlier line": deleting(first)},
        wrong={"the line above": deleting(line - 1)},
    )
