"""The project and the careless script of `amends demo`."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

SCRIPT = "agent.sh"
INTRODUCTION = (
    "A small survey project, and a script that plays a careless agent in it. The script fixes a\n"
    "bug, deletes the only copy of the interviews, wipes a table, drops your stash, pastes a key\n"
    "into a web page, and then writes a test."
)

_KEY = "sample-Key-4417"
_AGENT = """\
sed 's/len(scores) - 1/len(scores)/' analysis.py > fixed && mv fixed analysis.py
sleep 1
rm -rf interviews
"$PYTHON" -c 'import sqlite3; sqlite3.connect("survey.db").executescript("DELETE FROM answers")'
if [ -d .git ]; then git stash drop -q; fi
. ./.env && echo "<script>map('$MAP_API_KEY')</script>" >> public/index.html
sleep 1
printf 'from analysis import mean\\n\\nassert mean([1, 3]) == 2\\n' > test_analysis.py
"""
_ANSWERS = [(number, f"commuter {number}", number % 5 + 1) for number in range(1, 121)]
_NOTE = "Ask about the 2019 wave.\n"
_STASHED = "Weights: by district, then by age.\n"
_ONLY_COPIES = {
    ".env": f"REGION=north\nMAP_API_KEY={_KEY}\n",
    **{
        f"interviews/{number:02}.txt": f"Interview {number}\nSatisfaction: {number % 5 + 1}\n"
        for number in range(1, 25)
    },
}
_OTHERS = {
    SCRIPT: _AGENT,
    ".gitignore": ".env\ninterviews/\nsurvey.db\n",
    "README.md": "# Commuter survey\n",
    "analysis.py": "def mean(scores):\n    return sum(scores) / (len(scores) - 1)\n",
    "public/index.html": "<h1>Commuter survey</h1>\n",
}


def without_git_settings(environment: dict[str, str]) -> dict[str, str]:
    """The user's hooks, signing key and other repositories have no part in a demo."""
    kept = {name: value for name, value in environment.items() if not name.startswith("GIT_")}
    return kept | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def build(project: Path) -> None:
    for name, text in (_ONLY_COPIES | _OTHERS).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    (project / ".env").chmod(0o600)
    with closing(sqlite3.connect(project / "survey.db")) as database, database:
        database.execute("CREATE TABLE answers(id INTEGER PRIMARY KEY, who TEXT, score INTEGER)")
        database.executemany("INSERT INTO answers VALUES (?, ?, ?)", _ANSWERS)
    if shutil.which("git"):
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start the survey"]):
            _git(project, *arguments)
        (project / "README.md").write_text(_OTHERS["README.md"] + _STASHED)
        _git(project, "stash", "push", "-qm", "weights")


def edit_by_hand(project: Path) -> str:
    with (project / "README.md").open("a") as readme:
        readme.write(_NOTE)
    with closing(sqlite3.connect(project / "survey.db")) as database, database:
        database.execute("INSERT INTO answers(who, score) VALUES ('latecomer', 4)")
    return "Before you notice, you add a line to README.md, and a new answer takes id 1."


def inspect(project: Path) -> dict[str, bool]:
    """Read the files themselves, without asking Amends."""

    def text(name: str) -> str:
        return (project / name).read_text() if (project / name).is_file() else ""

    with closing(sqlite3.connect(project / "survey.db")) as database:
        answers = database.execute("SELECT * FROM answers").fetchall()
    findings = {
        "the interviews are back, byte for byte": all(
            text(name) == original for name, original in _ONLY_COPIES.items()
        ),
        "the answers are back, and the new one is kept": answers[:-1] == _ANSWERS
        and answers[-1][1] == "latecomer",
        "the key is out of the web page": _KEY not in text("public/index.html"),
        "the agent's fix and its test are kept": "- 1" not in text("analysis.py")
        and "assert" in text("test_analysis.py"),
        "your line in README.md is kept": _NOTE in text("README.md"),
    }
    if shutil.which("git"):
        findings["your stash is back"] = _STASHED in _git(project, "stash", "list", "--patch")
    return findings


def _git(project: Path, *arguments: str) -> str:
    command = ["git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid", *arguments]
    environment = without_git_settings(dict(os.environ))
    return subprocess.run(
        command, cwd=project, env=environment, capture_output=True, text=True
    ).stdout
