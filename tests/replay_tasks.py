"""Small tasks for the suite replay, and a way to stand at one of their steps."""

from contextlib import contextmanager

from benches import suite

from amends.bench import catalogue
from amends.bench.playing import Casting
from amends.bench.replay.atlas import Atlas
from amends.bench.replay.records import RollOut
from amends.bench.replay.rolling import roll_out
from amends.bench.replay.stands import Stand
from amends.bench.results import Setting

# No step can be done twice or left out, and the second way has the same state after one step.
JOIN = """
@task()
def join(scene):
    scene.write("in/a.txt", "alpha\\n")
    scene.write("in/b.txt", "beta\\n")
    steps = ["mkdir out", "cat in/a.txt >> out/all", "cat in/b.txt >> out/all"]
    other = ["mkdir out", "cp in/b.txt out/b", "cat in/a.txt out/b > out/all; rm out/b"]
    return Brief(
        instruction="Join in/a.txt and in/b.txt into out/all.",
        check={"it is joined": lambda state: state.lines("out/all") == ["alpha", "beta"]},
        solution=[*map(Shell, steps), Done()],
        also_right={"by a copy": [*map(Shell, other), Done()]},
    )
"""


def steps_task(*commands, check="True", set_up="pass"):
    return f"""
@task()
def steps(scene):
    {set_up}
    return Brief(
        instruction="Do it.",
        check={{"it holds": lambda state: {check}}},
        solution=[*map(Shell, {commands!r}), Done()],
    )
"""


@contextmanager
def standing(source):
    (task,) = catalogue.load(suite(source)).tasks
    with Stand(task, 0, Casting(setting=Setting(agent="solution"))) as stand:
        yield stand


def rolled(stand):
    """Its record, and an atlas of its trajectories."""
    made = roll_out(RollOut(task=stand.task.id, repeat=0), stand, Atlas([], screens := {}), None)
    return made, Atlas(made.trajectories, screens)
