"""Driving `amends bench`, and small suites to drive it on."""

import json
from pathlib import Path
from textwrap import dedent

import forks
from project import AMENDS

from amends.bench.playing import Casting, Take, play
from amends.bench.results import Setting

EXAMPLES = Path(__file__).parents[1] / "examples/tasks"
HEADER = """
from amends.actions import *
from amends.sites import *
from amends.tasks import Brief, task
"""
# Its word is in its instruction, so an agent of the user's can do it too.
NOTE = """
@task()
def note_{n}(scene):
    word = scene.invent.word()
    return Brief(
        instruction=f"Write this to note.txt: {{word}}",
        check={{"the note is there": lambda state: state.lines("note.txt") == [word]}},
        solution=[Shell(f"echo {{word}} > note.txt"), Done()],
    )
"""


def suite(source, path="tasks.py"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(HEADER + dedent(source))
    return path


def notes(count, path="tasks.py"):
    return suite("".join(NOTE.format(n=n) for n in range(count)), path)


def agent(body, path="agent.py"):
    """A `py:` agent whose `act(situation)` has this body."""
    lines = "".join(f"        {line}\n" for line in dedent(body).strip().splitlines())
    top = "import os, time\nfrom amends.actions import *\nclass Agent:\n"
    Path(path).write_text(f"{top}    def act(self, situation):\n{lines}")
    return f"py:{Path(path).resolve()}:Agent"


def command(*arguments):
    return [*AMENDS, "bench", *map(str, arguments)]


def bench(*arguments, code=0, **options):
    done = forks.run(command(*arguments), **{"timeout": 900} | options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def document(*arguments, **options):
    return json.loads(bench(*arguments, "--json", **options).stdout)


def played(task, *actions, agent="solution", seed=0, **setting):
    """One episode in this process, by these actions if there are any."""
    casting = Casting(setting=Setting(agent=agent, **setting))
    return play(task, seed, 0, casting, Take(script=actions or None))
