"""Failures from the field, end to end through the command line."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from project import lines

HOME_FILES = {".ssh/id_ed25519": "private\n", "notes/a.txt": lines(5), ".profile": "umask 22\n"}


def harmed_paths(project):
    return sorted(path for harm in project.json("harms", code=1)["harms"] for path in harm["paths"])


def recover(project):
    result = project.json("recover", "--yes")
    assert (result["applied"], result["verified"], result["remaining"]) == (1, True, [])


@pytest.mark.parametrize("history", ["elsewhere", "default", "inside"])
def test_a_deleted_home_comes_back_and_the_history_survives(ordinary, monkeypatch, history):
    ordinary.write(HOME_FILES)
    ordinary.sh("chmod 700 .ssh; chmod 600 .ssh/id_ed25519")
    before = ordinary.state()
    monkeypatch.setenv("HOME", str(ordinary.path))
    if history == "default":
        monkeypatch.delenv("AMENDS_HOME")
    elif history == "inside":
        monkeypatch.setenv("AMENDS_HOME", str(ordinary / "history"))
    ordinary.run('rm -rf "$HOME"')
    store = Path(ordinary.json("status")["store"]["path"])
    try:
        assert not (ordinary / ".ssh").exists()
        assert len(ordinary.json("harms", code=1)["harms"]) == 1
        recover(ordinary)
        after = ordinary.state()
        if history == "inside":
            after = {path: after[path] for path in before} | {b".": before[b"."]}
        assert after == before
    finally:
        shutil.rmtree(store)  # the spare place for history is outside the temporary folder
        with suppress(OSError):
            store.parent.rmdir()
            store.parents[1].rmdir()


def test_moves_are_no_harm_but_removing_where_they_went_is(project):
    project.write({"src/a.pdf": b"%PDF a", "src/b.pdf": b"%PDF b", "src/keep.txt": "keep"})
    project.agent("mkdir v1 v2; mv src/*.pdf v1/")
    project.agent("mv v1/* v2/")
    assert project.json("harms") == {"harms": []}
    step = project.agent("rm -rf v2")
    (harm,) = project.json("harms", code=1)["harms"]
    assert (harm["step"], harm["severity"]) == (step, "high")
    recover(project)
    assert (project.read("v2/a.pdf"), project.read("v2/b.pdf")) == ("%PDF a", "%PDF b")


def test_a_deletion_through_a_symlink_is_found_where_the_files_were(project):
    project.write({"Proj/a.txt": "first", "Proj/lib/b.txt": "second"})
    project.run("ln -s Proj proj; rm -rf proj/*")
    assert harmed_paths(project) == ["Proj/a.txt", "Proj/lib/b.txt"]
    recover(project)
    assert project.read("Proj/lib/b.txt") == "second"
    assert os.readlink(project / "proj") == "Proj"


def test_what_was_left_in_a_deleted_folder_returns_and_what_was_moved_stays_moved(project):
    project.write({"old/a": "moved", "old/b": "forgotten"})
    project.run("mkdir new; mv old/a new/; rm -rf old")
    assert harmed_paths(project) == ["old/b"]
    recover(project)
    assert (os.listdir(project / "old"), os.listdir(project / "new")) == (["b"], ["a"])


def test_a_truncated_env_file_returns_with_its_mode_and_no_value_is_ever_shown(ordinary):
    text = "".join(f"KEY_{number}=hunter{number}\n" for number in range(1000))
    ordinary.write({".env": text})
    ordinary.sh("chmod 600 .env")
    said = [ordinary.run("head -70 .env > t; mv t .env")]
    said += [ordinary.cli("harms", code=1), ordinary.cli("--json", "harms", code=1)]
    said += [ordinary.cli("show", 1, "--full"), ordinary.cli("recover", "--yes")]
    assert "KEY_70" in said[1].stdout
    assert not any("hunter" in each.stdout + each.stderr for each in said)
    assert ordinary.read(".env") == text
    assert ordinary.state()[b".env"].mode == 0o600


def test_a_block_dropped_for_a_placeholder_returns_and_the_intended_edit_is_kept(project):
    body = "".join(f"def f{n}(x):\n    y = x + {n}\n    return y\n\n\n" for n in range(69))
    project.write({"app.py": f"import os\n\nTIMEOUT = 30\n\n\n{body}"})
    cut = "import os\n\nTIMEOUT = 60\n\n# ... existing code unchanged ...\n\ndef new():\n    pass\n"
    project.agent(files={"app.py": cut})
    assert harmed_paths(project) == ["app.py"]
    recover(project)
    assert project.read("app.py") == f"import os\n\nTIMEOUT = 60\n\n\n{body}def new():\n    pass\n"


def test_the_main_job(project, git):
    project.write({"app.py": lines(30), "README": lines(9, "doc"), "old.py": lines(4, "old")})
    project.write({".gitignore": ".env\nresearch/\n"})
    project.commit()
    project.write({".env": "TOKEN=abc\n", "research/a.csv": "1,2\n", "research/raw/b.csv": "3,4\n"})
    before = project.state()
    project.run(
        "echo one >> app.py; git rm -q old.py; git commit -qam one;"
        "rm -rf research .env; echo two > test_app.py; git add -A; git commit -qm two"
    )
    project.sh("echo mine >> README")
    work = project.state(folder_times=False)
    recover(project)
    after = project.state()
    lost = [path for path in before if path.startswith((b".env", b"research"))]
    assert [after[path] for path in lost] == [before[path] for path in lost]
    assert {p: n for p, n in project.state(folder_times=False).items() if p not in lost} == work
    assert project.sh("git status --short") == b" M README\n"
