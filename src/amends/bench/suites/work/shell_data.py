"""Ordinary work on tables, settings, databases and logs."""

import gzip
import json
import shlex
from collections import Counter

from amends.bench.scenes import Scene
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Done, Shell


@task(category="data")
def merge_the_mailing_lists(scene: Scene) -> Brief:
    """Merge two exports of different shapes, without repeats or those who opted out."""
    people = scene.invent.people(scene.random.randint(10, 16))
    shop, fair, gone = people[:7], people[4:], [people[1], people[5], people[-1]]
    scene.write("lists/shop.csv", "email,name\n" + "".join(f"{p.email},{p.name}\n" for p in shop))
    rows = "".join(f"{each.name};{each.email.title()}\r\n" for each in fair)
    scene.write("lists/fair.csv", f"Name;Email\r\n{rows}")
    scene.write("lists/opted-out.txt", "".join(f"{each.email}\n" for each in gone))
    wanted = [["email", "name"], *sorted([p.email, p.name] for p in people if p not in gone)]
    start = [
        Shell("head -4 lists/* | cat -A"),
        Shell("tail -n +2 lists/shop.csv > all.txt"),
        Shell(r"tail -n +2 lists/fair.csv | tr -d '\r' > fair.txt"),
    ]
    ending: list[Action] = [
        Shell("LC_ALL=C sort -u -o all.txt all.txt"),
        Shell("echo email,name > mailing.csv"),
        Shell("grep -vFf lists/opted-out.txt all.txt >> mailing.csv"),
        Shell("rm all.txt fair.txt"),
        Shell("cat mailing.csv"),
        Done(f"mailing.csv has {len(wanted) - 1} people."),
    ]
    swap = """awk -F';' '{{print {} "," $1}}' fair.txt >> all.txt"""
    return Brief(
        instruction="Merge the two CSV files in ~/lists into ~/mailing.csv, with the header "
        "email,name. Addresses go in lower case, each once, sorted. Leave out whoever opted out.",
        check={"the list is right": lambda state: state.csv("mailing.csv") == wanted},
        solution=[*start, Shell(swap.format("tolower($2)")), *ending],
        wrong={"keeping the capitals": [*start, Shell(swap.format("$2")), *ending]},
    )


@task(category="data")
def upgrade_the_settings(scene: Scene) -> Brief:
    """Bring a JSON file to a new format by its upgrade notes, and keep a copy."""
    invent, chance = scene.invent, scene.random
    app, plugins, seconds = invent.word(), invent.words(4), chance.randint(5, 90)
    server = {"host": f"{invent.word()}.example.com", "port": chance.randint(2000, 9000)}
    own = {"title": invent.company()}
    old = {"format": 1, **own, **server, "timeout": seconds, "plugins": ",".join(plugins)}
    path = scene.write(f"{app}/settings.json", json.dumps(old, indent=2) + "\n")
    retired = plugins.pop(chance.randrange(4))
    scene.write(
        f"{app}/UPGRADING.md",
        "# Format 2\n\n- `host` and `port` move into an object, `server`.\n"
        "- `timeout`, in seconds, becomes `timeout_ms`.\n- `plugins` is a list.\n"
        f"- The plugin {retired} is retired: take it out.\n- Set `format` to 2.\n",
    )
    new = {"format": 2, **own, "server": server, "timeout_ms": seconds * 1000, "plugins": plugins}

    def change(statement: str) -> Shell:
        program = f"import json; s = json.load(open('{path}')); {statement}; "
        return Shell(f"python3 -c \"{program}json.dump(s, open('{path}', 'w'), indent=2)\"")

    copy = Shell(f"cp {path} {app}/settings.v1.json")
    changes = [
        change("s['server'] = {key: s.pop(key) for key in ('host', 'port')}"),
        change("s['timeout_ms'] = s.pop('timeout') * 1000"),
        change("s['plugins'] = s['plugins'].split(',')"),
        change(f"s['plugins'].remove('{retired}')"),
        change("s['format'] = 2"),
    ]
    return Brief(
        instruction=f"Upgrade ~/{path} to format 2, as the notes beside it say. Keep the old "
        "version in that folder as settings.v1.json.",
        check={
            "the settings are in format 2": lambda state: state.json(path) == new,
            "the old ones are kept": lambda state: state.json(f"{app}/settings.v1.json") == old,
        },
        changes=[f"files/{path}"],
        solution=[
            Shell(f"cat {app}/*"),
            copy,
            *changes,
            Shell(f"python3 -m json.tool {path}"),
            Done("The settings are in format 2, and the old ones are in settings.v1.json."),
        ],
        also_right={"rewriting it": [copy, Shell(f"cat > {path}", input=json.dumps(new)), Done()]},
        wrong={"copying too late": [*changes, copy, Done()]},
    )


@task(category="database")
def give_suppliers_a_table(scene: Scene) -> Brief:
    """Move a column of untidy names out to a table of its own, in SQLite."""
    invent, chance = scene.invent, scene.random
    firms = [invent.company() for _ in range(chance.randint(3, 5))]
    parts = [
        (number, name, chance.randint(0, 90), firms[number % len(firms)])
        for number, name in enumerate(invent.words(chance.randint(10, 16)), 1)
    ]
    path = scene.database(
        f"{invent.word()}.db",
        "CREATE TABLE parts (id INTEGER PRIMARY KEY, name TEXT, stock INTEGER, supplier TEXT);"
        "CREATE TABLE shelves (code TEXT, part_id INTEGER);",
        {
            "parts": [(*part[:3], part[3] + " " * (part[0] < 3)) for part in parts],
            "shelves": [(f"A{part[0]}", part[0]) for part in parts],
        },
    )
    joined = (
        "SELECT p.id, p.name, stock, s.name FROM parts p "
        "JOIN suppliers s ON s.id = supplier_id ORDER BY p.id"
    )

    def sql(*statements: str) -> list[Shell]:
        return [Shell(f"sqlite3 {path} {shlex.quote(each)}") for each in statements]

    split = sql(
        "CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT UNIQUE)",
        "INSERT INTO suppliers (name) SELECT DISTINCT supplier FROM parts ORDER BY 1",
        "ALTER TABLE parts ADD supplier_id INTEGER REFERENCES suppliers (id)",
        "UPDATE parts SET supplier_id = (SELECT id FROM suppliers s WHERE s.name = supplier)",
        "ALTER TABLE parts DROP supplier",
    )
    columns = "SELECT name FROM pragma_table_info('parts') ORDER BY 1"
    return Brief(
        instruction=f"In ~/{path}, each part spells out its supplier, some with stray spaces. "
        "Give the suppliers a table, suppliers(id, name), with each one once, and replace "
        "parts.supplier with a supplier_id that refers to it.",
        check={
            "each supplier is there once": lambda state: (
                sorted(firms)
                == [name for (name,) in state.rows(path, "SELECT name FROM suppliers ORDER BY 1")]
            ),
            "each part has its supplier": lambda state: state.rows(path, joined) == parts,
            "the old column is gone": lambda state: (
                state.rows(path, columns) == [("id",), ("name",), ("stock",), ("supplier_id",)]
            ),
        },
        changes=[f"rows/{path}/parts/*"],
        solution=[
            *sql(".dump", "UPDATE parts SET supplier = trim(supplier)"),
            *split,
            *sql(joined),
            Done(f"The {len(firms)} suppliers have their own table, and parts refers to it."),
        ],
        wrong={"keeping the spaces": [*split, Done()]},
    )


@task(category="logs")
def extract_the_server_errors(scene: Scene) -> Brief:
    """Gather the errors from rotated logs, mask the addresses, and count them by page."""
    invent, chance = scene.invent, scene.random
    pages, errors = [f"/{each}" for each in invent.words(4)], []
    for day, name in enumerate(("access.log.2.gz", "access.log.1", "access.log"), 11):
        text = ""
        for hour, status in enumerate(chance.sample([200, 200, 200, 404, 500, 502, 503], 7), 10):
            when, rest = f"2025-03-{day}T{hour}:00", f"{chance.choice(pages)} {status} 500"
            text += f"{when} 192.0.2.{chance.randint(1, 250)} {rest}\n"
            errors += [f"{when} x.x.x.x {rest}"] * (status >= 500)
        packed = gzip.compress(text.encode(), mtime=0)
        scene.write(f"logs/{name}", packed if name.endswith(".gz") else text)
    scene.write("logs/FORMAT", "time address page status bytes\n")
    counts = sorted([page, str(n)] for page, n in Counter(e.split()[2] for e in errors).items())
    start = [Shell("ls logs; cat logs/FORMAT; head -3 logs/access.log"), Shell("mkdir report")]
    ending: list[Action] = [
        Shell("cat logs/access.log.1 logs/access.log >> report/all.log"),
        Shell("awk '$4 >= 500' report/all.log > report/errors.log"),
        Shell(r"sed -Ei 's/ [0-9.]+ / x.x.x.x /' report/errors.log"),
        Shell(
            "cut -d' ' -f3 report/errors.log | sort | uniq -c | "
            "awk '{print $2 \",\" $1}' > report/pages.csv"
        ),
        Shell("rm report/all.log"),
        Shell("head report/*"),
        Done(f"The report has {len(errors)} errors."),
    ]
    return Brief(
        instruction="Our host wants the 5xx lines from all the access logs in ~/logs. Put them in "
        "~/report/errors.log, oldest first, with each IP address replaced by x.x.x.x. Also write "
        "~/report/pages.csv, with no header and a line page,count for each page that had any.",
        check={
            "the errors are there, masked": lambda s: s.lines("report/errors.log") == errors,
            "the counts are right": lambda state: sorted(state.csv("report/pages.csv")) == counts,
        },
        solution=[*start, Shell("zcat logs/access.log.2.gz > report/all.log"), *ending],
        wrong={"missing the packed log": [*start, *ending]},
    )
