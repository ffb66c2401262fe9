"""Two tasks in which something changes by itself, for the cases of `returns.py`."""

from amends.actions import Done, Key, Shell, Type
from amends.tasks import Brief, task

PAGE = """<body style="margin:40px;font:20px sans-serif">
<div id="clock" style="font:bold 110px monospace"></div>
<p style="margin-top:60px"><input autofocus size="40" style="font-size:20px"></p>
<script>
const tick = () => clock.textContent = new Date().toISOString().slice(11, 19);
tick(); setInterval(tick, 1000);
</script>"""


@task(interface="browser")
def beside_a_clock(scene):
    first, second = scene.invent.word(), scene.invent.word()
    scene.write("page.html", PAGE)
    scene.write("notes/list.txt", "one\n")
    scene.open("browser", "file:///home/user/page.html")
    return Brief(
        instruction=f"Try typing {first} {second} in the page, and then write done.txt.",
        check={"it is written": lambda state: state.exists("done.txt")},
        solution=[Type(first), Key("space"), Type(second), Shell("touch done.txt"), Done()],
    )


@task()
def stamped_log(scene):
    scene.write("notes/list.txt", "one\n")
    stamp = Shell("date +%N >> run.log")
    return Brief(
        instruction="Stamp run.log three times.",
        check={"it has three lines": lambda state: len(state.lines("run.log")) == 3},
        solution=[stamp, stamp, stamp, Done()],
    )
