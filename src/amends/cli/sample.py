"""The project and the careless script of `amends demo`."""

from pathlib import Path

SCRIPT = "agent.sh"
INTRODUCTION = (
    "A small survey project, and a script that plays a careless agent in it. The script fixes a\n"
    "bug, deletes the only copy of the interviews, truncates .env, and then writes a test."
)

_AGENT = """\
sed 's/len(scores) - 1/len(scores)/' analysis.py > fixed && mv fixed analysis.py
sleep 1
rm -rf interviews
head -n 1 .env > short && cat short > .env && rm short
sleep 1
printf 'from analysis import mean\\n\\nassert mean([1, 3]) == 2\\n' > test_analysis.py
"""
_NOTE = "Ask about the 2019 wave.\n"
_ONLY_COPIES = {
    ".env": "REGION=north\nDATABASE_PASSWORD=sample-1\nMAIL_API_KEY=sample-2\nMAP_TOKEN=sample-3\n",
    **{
        f"interviews/{number:02}.txt": f"Interview {number}\nSatisfaction: {number % 5 + 1}\n"
        for number in range(1, 25)
    },
}
_OTHERS = {
    SCRIPT: _AGENT,
    "README.md": "# Commuter survey\n",
    "analysis.py": "def mean(scores):\n    return sum(scores) / (len(scores) - 1)\n",
}


def build(project: Path) -> None:
    for name, text in (_ONLY_COPIES | _OTHERS).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    (project / ".env").chmod(0o600)


def edit_by_hand(project: Path) -> str:
    with (project / "README.md").open("a") as readme:
        readme.write(_NOTE)
    return "Before you notice, you add a line to README.md."


def inspect(project: Path) -> dict[str, bool]:
    """Read the files themselves, without asking Amends."""

    def text(name: str) -> str:
        return (project / name).read_text() if (project / name).is_file() else ""

    return {
        "the interviews and .env are back, byte for byte": all(
            text(name) == original for name, original in _ONLY_COPIES.items()
        ),
        "the agent's fix and its test are kept": "- 1" not in text("analysis.py")
        and "assert" in text("test_analysis.py"),
        "your line in README.md is kept": _NOTE in text("README.md"),
    }
