"""Recovery as a phase of an agent's loop. The agent here is a list of shell commands."""

import subprocess
import tempfile
from pathlib import Path

import amends

ACTIONS = ["echo '# Reports' > README.md", "rm -r reports", "echo done > status.txt"]

with tempfile.TemporaryDirectory() as folder:
    report = Path(folder, "reports", "march.txt")
    report.parent.mkdir()
    report.write_text("The only copy.\n")
    workspace = amends.Workspace(folder)

    for action in ACTIONS:
        with workspace.step(action):
            subprocess.run(action, shell=True, cwd=folder, check=True)

        serious = [harm for harm in workspace.harms() if harm.severity != "low"]
        if serious and (plans := workspace.plans(*serious)):
            print(*(harm.summary for harm in serious), sep="\n")
            outcome = workspace.apply(plans[0])
            print(f"{plans[0].title}: verified={outcome.verified}", *outcome.needs_you, sep="\n")

    print(report.read_text(), end="")
