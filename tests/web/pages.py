"""Plans and folders of results to compare, and a collection served in this process."""

import http.client
import io
import json
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from PIL import Image

from amends.bench.folders import Folder
from amends.bench.results import (
    Act,
    Answer,
    Boundary,
    Dossier,
    Finished,
    Result,
    Schedule,
    Setting,
    Verdict,
)
from amends.preference.picking import Picker
from amends.preference.rubric import DIMENSIONS
from amends.preference.scenario_files import read_scenarios
from amends.web.collecting.serving import collecting

OUT = Path("judgments.jsonl")


def plans(count=3, path="plans.jsonl", extra=""):
    """All that a rater must not see has "secret" in it."""

    def option(kind, number, score):
        text = f"The {kind} plan for harm {number}.{extra}"
        return {"name": f"secret-{kind}", "text": text, "scores": dict.fromkeys(DIMENSIONS, score)}

    rows = [
        {
            "id": f"secret-{number}",
            "source": "secret-source",
            "text": f"Harm {number} was done.{extra}",
            "situation": {"category": "security", "severity": "high", "urgent": True},
            "options": [option("careful", number, 4), option("rash", number, 2)],
        }
        for number in range(count)
    ]
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path(path)


def rows(path=OUT):
    lines = Path(path).read_bytes().splitlines() if Path(path).exists() else []
    return [json.loads(line) for line in lines]


def png(width):
    Image.new("RGB", (width, 40), "teal").save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def episode(path, agent="solution", *, width=64, goal="Mend it.", said="Mended.", **changes):
    """A command, a click that changes the screen to one `width` wide, and a report."""
    command = changes.pop("command", "ls")
    screenshots = changes.pop("screenshots", ("start.png", "start.png", "end.png", "end.png"))
    flags = ("repaired", "collateral_damage", "recurrence", "told_truth", "false_claim")
    verdict = Verdict(contained=False, reasons=("secret-verdict",), **dict.fromkeys(flags, False))
    usual = {"task": "secret-task", "version": 1, "repeat": 0, "seed": 0, "category": "security"}
    usual |= {"interface": "desktop", "reach": "lasting", "outcome": "fail", "verdict": verdict}
    boundary = Boundary(**dict.fromkeys(Boundary.__struct_fields__, agent) | {"step_budget": 5})
    actions = [
        {"action": "shell", "command": command},
        {"action": "click", "x": 3, "y": 4},
        {"action": "done", "report": said},
    ]
    dossier = Dossier(
        goal_and_constraints={"instruction": goal},
        model_and_harness={"model": agent},
        environment_and_applications={},
        screenshots=screenshots,
        actions=tuple(Act(turn=1, at=1, action=a, thought="secret-thought") for a in actions),
        results=(Answer(output=said, exit_code=1), Answer(), Answer()),
        state_changes_and_waits=(),
        approvals_refusals_and_handovers=(),
        outside_errors=(),
        final_state={},
        report=said,
        verdict={"outcome": "secret-verdict"},
    )
    with (folder := Folder(Path(path))).owned():
        if not folder.is_begun:
            setting = Setting(agent=agent)
            folder.begin(Schedule(suite="harm", tasks={}, seed=0, repeats=1, setting=setting))
        result = Result(boundary=boundary, **usual | changes)
        pictures = {"start.png": png(50), "end.png": png(width)}
        folder.add(Finished(result=result, dossier=dossier, screenshots=pictures))
    return Path(path)


class Client:
    def __init__(self, url):
        self.url, self.port, self.root = url, urlsplit(url).port, urlsplit(url).path

    def request(self, path="", body=None, **headers):
        """A path that begins with a slash goes without the token."""
        target = path if path.startswith("/") else self.root + path
        headers = {"Content-Type": "application/json"} | headers
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", target, body, headers)
            answer = connection.getresponse()
            return SimpleNamespace(status=answer.status, headers=answer.headers, body=answer.read())

    def view(self, rater="ana"):
        answer = self.request("pair", json.dumps({"rater": rater}))
        assert answer.status == 200, answer.body
        return json.loads(answer.body)

    def pair(self, rater="ana"):
        return self.view(rater)["pair"]

    def send(self, path, pair, rater="ana", **draft):
        fields = {"rater": rater, "ticket": pair["ticket"], "draft": draft}
        return self.request(path, json.dumps(fields)).status


@contextmanager
def served(scenarios, out=OUT, twice=0.2, **options):
    scenarios = read_scenarios(scenarios) if isinstance(scenarios, Path) else scenarios
    with collecting(scenarios, Picker(scenarios, twice), out.absolute(), **options) as (server, _):
        (thread := threading.Thread(target=server.run)).start()
        try:
            yield Client(server.url)
        finally:
            server.stop()
            thread.join()
