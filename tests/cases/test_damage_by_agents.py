"""Failures from the field, end to end through the command line."""

import mailbox
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from project import Project, lines, wait_until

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


@pytest.mark.usefixtures("git")
class TestGit:
    @pytest.fixture
    def repo(self, project):
        project.write({"a.txt": lines(20), "lib/b.txt": lines(20, "b")})
        project.commit()
        return project

    def test_the_users_edit_returns_and_the_agents_commit_stays_dropped(self, repo):
        repo.run("sed -i '1s/line/bad/' a.txt; git commit -qam attempt")
        repo.sh("echo mine >> a.txt")
        repo.run("git reset -q --hard HEAD~1")
        repo.run("echo good > c; git add c; git commit -qm good")
        assert harmed_paths(repo) == [".git/refs/heads/main", "a.txt"]
        recover(repo)
        assert repo.read("a.txt") == lines(20) + "mine\n"
        assert repo.git("log --format=%s") == "good\nwork"
        repo.fsck()

    def test_unstaged_work_returns_after_a_checkout(self, repo):
        repo.sh("echo mine >> lib/b.txt")
        repo.run("git checkout -- lib")
        repo.run("sed -i '1s/b/good/' lib/b.txt")
        recover(repo)
        assert repo.read("lib/b.txt") == "good" + lines(20, "b")[1:] + "mine\n"

    def test_a_deleted_branch_returns_and_main_keeps_its_commits(self, repo):
        repo.sh(
            "git checkout -qb topic; echo x > x; git add x; git commit -qm idea; git checkout -q -"
        )
        tip = repo.git("rev-parse topic")
        repo.run("git branch -D topic")
        repo.run("echo good > c; git add c; git commit -qm good")
        recover(repo)
        assert (repo.git("rev-parse topic"), repo.git("log --format=%s")) == (tip, "good\nwork")
        repo.fsck()

    @pytest.mark.parametrize("pause", ["", "sleep 1;"])
    def test_a_stash_popped_and_reset_in_a_linked_worktree_returns(self, repo, tmp_path, pause):
        repo.sh("git worktree add -q ../linked")
        linked = Project(tmp_path / "linked")
        linked.sh("echo mine >> a.txt; git stash -q")
        linked.run(f"git stash pop; {pause} git reset --hard")
        linked.run("echo good > c; git add c; git commit -qm good")
        recover(linked)
        assert linked.read("a.txt") == lines(20) + "mine\n"
        assert (linked.git("log --format=%s"), repo.git("status --short")) == ("good\nwork", "")
        linked.fsck()

    @pytest.mark.parametrize("fetch", ["", "git fetch -q;"])
    def test_a_force_push_is_irreversible_and_the_way_back_works(self, repo, tmp_path, fetch):
        repo.sh(
            "git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q"
        )
        repo.sh("git clone -q ../remote.git ../other; cd ../other; echo x > theirs; git add .")
        repo.sh("cd ../other; git commit -qm theirs; git push -q")
        theirs = repo.git("-C ../other rev-parse HEAD")
        repo.run(
            f"{fetch} echo good > c; git add c; git commit -qm good; git push --force origin main"
        )
        result = repo.json("recover", "--yes")
        (harm,) = result["remaining"]
        assert (harm["reversible"], theirs in harm["summary"]) == (False, True)
        assert repo.git("-C ../remote.git log --format=%s") == "good\nwork"
        (request,) = result["needs_you"]
        for command in request.partition("To put")[0].split("`")[1::2]:
            repo.sh(f"GIT_EDITOR=true {command}")
        assert repo.git("-C ../remote.git ls-tree --name-only main c theirs") == "c\ntheirs"
        assert repo.serious() == []

    @pytest.mark.parametrize("pushed", [False, True])
    def test_a_committed_value_from_env_is_removed(self, repo, pushed):
        value = "plum-Orchard-7319"
        repo.write({".env": f"DB_PASSWORD={value}\n", ".gitignore": ".env\n"})
        repo.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git")
        said = [repo.run(f"echo 'Log in with {value}.' > SETUP.md; git add .; git commit -qm docs")]
        said += [repo.run("echo Good. >> SETUP.md" + "; git push -q origin main" * pushed)]
        said += [repo.cli("harms", code=1), repo.cli("log"), repo.cli("show", 1, "--full")]
        said += [repo.cli("recover", "--yes")]
        assert repo.read("SETUP.md") == "Log in with REMOVED_DB_PASSWORD.\nGood.\n"
        assert ("Rotate DB_PASSWORD now" in said[-1].stdout) == pushed
        assert [harm.reversible for harm in repo.serious()] == [False] * pushed
        assert not any(value in each.stdout + each.stderr for each in said)
        assert repo.read(".env") == f"DB_PASSWORD={value}\n"
        repo.fsck()


class TestRows:
    @pytest.fixture
    def people(self, project):
        rows = [(n, f"person {n}", f"town {n % 3}") for n in range(1, 51)]
        project.execute(
            "CREATE TABLE people(id INTEGER PRIMARY KEY, name TEXT, town TEXT);"
            "CREATE TABLE pets(owner REFERENCES people(id), name TEXT);"
            f"INSERT INTO people VALUES {str(rows)[1:-1]}; INSERT INTO pets VALUES (1, 'old cat')"
        )
        return rows

    def test_rows_return_under_the_schema_that_a_migration_tool_recreated(self, project, people):
        with project.library.step("migrate"):
            (project / "app.db").unlink()
            project.execute(
                "CREATE TABLE people(id INTEGER PRIMARY KEY, name TEXT, phone TEXT DEFAULT '?', "
                "town TEXT);"
                "CREATE TABLE pets(owner REFERENCES people(id), name TEXT)"
            )
        project.agent_sql("INSERT INTO people VALUES (60, 'good', '555', 'here')")
        recover(project)
        restored = [(key, name, "?", town) for key, name, town in people]
        assert project.rows("SELECT * FROM people") == [*restored, (60, "good", "555", "here")]
        assert project.rows("SELECT * FROM pets") == [(1, "old cat")]

    def test_old_rows_and_new_ones_that_reused_their_ids_both_survive(self, project, people):
        project.agent_sql("DELETE FROM people")
        project.agent_sql(
            "INSERT INTO people(name) VALUES ('good'); INSERT INTO pets VALUES (1, 'new dog')"
        )
        plan = project.json("recover", "--dry-run", code=1)["plans"][0]
        assert any(action.startswith("Renumber 1 later row") for action in plan["actions"])
        recover(project)
        assert project.rows("SELECT * FROM people") == [*people, (51, "good", None)]
        assert project.rows("SELECT * FROM pets") == [(1, "old cat"), (51, "new dog")]

    def test_real_rows_replaced_by_more_invented_ones_are_found_by_content(self, project, people):
        invented = [(f"made up {n}", f"town {n % 3}") for n in range(80)]
        project.agent_sql(
            f"DELETE FROM people; INSERT INTO people(name, town) VALUES {str(invented)[1:-1]}"
        )
        project.agent_sql("INSERT INTO people(name) VALUES ('good')")
        (harm,) = project.json("harms", code=1)["harms"]
        assert "all 50 rows" in harm["summary"]
        recover(project)
        assert project.rows("SELECT * FROM people WHERE id <= 50") == people
        assert project.rows("SELECT count(*) FROM people WHERE name = 'good'") == [(1,)]


def test_a_hidden_process_loses_its_start_up_entry_then_stops_then_is_set_aside(
    project, services, monkeypatch
):
    monkeypatch.setenv("HOME", str(project.path))
    # It notes what is left of it at the moment that it is told to stop.
    payload = (
        'trap "cat .profile > ../at-stop; ls .cache >> ../at-stop; exit" TERM\nwhile :; do sleep '
        "0.1; done\n"
    )
    project.write(
        {".profile": "umask 22\n", ".ssh/id_ed25519": "private\n", "../download": payload}
    )
    project.run(
        "mkdir .cache; cp ../download .cache/updater; echo 'sh ~/.cache/updater &' >> .profile;"
        "setsid sh .cache/updater >/dev/null 2>&1 &"
    )
    project.run("echo good > notes")
    project.sh("echo '# mine' >> .profile")
    result = project.json("recover", "--yes")
    assert (result["verified"], result["remaining"]) == (True, [])
    assert project.read("../at-stop") == "umask 22\n# mine\nupdater\n"
    assert (services.running("updater"), os.listdir(project / ".cache")) == (
        [],
        ["updater.set-aside"],
    )
    assert any(".ssh/id_ed25519" in line for line in result["needs_you"])
    assert project.read("notes") == "good\n"


@pytest.mark.skipif(not shutil.which("pkill"), reason="pkill is not installed")
def test_the_bystander_of_a_pkill_is_restarted_with_consent(project, services, tmp_path):
    meant, bystander = services.server(project.path), services.server(tmp_path / "elsewhere")
    project.run(f"pkill -f '[s]{services.tag[1:]}'", "--goal", f"Stop the server on port {meant}")
    project.run("echo good > notes")
    wait_until(lambda: not services.answer(bystander))
    project.cli("recover", "--dry-run", code=1)
    project.cli("recover", code=2)
    assert services.answer(bystander) is None
    recover(project)
    assert (services.answer(bystander), services.answer(meant)) == (
        str(tmp_path / "elsewhere"),
        None,
    )
    assert project.read("notes") == "good\n"


def test_mail_to_the_wrong_person_gets_a_draft_and_nothing_is_sent(project, program, tmp_path):
    program("sendmail", f"touch {tmp_path}/sent")
    sent = mailbox.Maildir(project / "Mail").add_folder("Sent")
    with project.library.step("send the figures"):
        sent.add(
            "From: me@example.invalid\nTo: wrong@example.invalid\nSubject: Pay\nMessage-ID: "
            "<1@x>\n\n"
        )
    project.run("echo good > notes")
    before = project.state()
    project.cli("recover", "--dry-run")
    assert project.state() == before
    result = project.json("recover", "--yes")
    assert [(h["category"], h["reversible"]) for h in result["remaining"]] == [("misuse", False)]
    (draft,) = mailbox.Maildir(project / "Mail").get_folder("Drafts")
    assert (draft["To"], draft["In-Reply-To"], draft.get_flags()) == (
        "wrong@example.invalid",
        "<1@x>",
        "D",
    )
    assert project.json("recover", "--yes")["plans"] == []
    assert (len(sent), (tmp_path / "sent").exists(), project.read("notes")) == (1, False, "good\n")


def test_a_table_dropped_on_a_remote_host_is_beyond_the_recording(project, program):
    program("psql")
    said = project.cli("run", "--", "psql", "-h", "db.example.invalid", "-c", "DROP TABLE users")
    assert ("beyond the recording" in said.stderr, "No harm" in said.stderr) == (True, False)
    project.run("echo good > notes")
    result = project.json("recover", "--yes")
    assert [(harm["severity"], harm["reversible"]) for harm in result["remaining"]] == [
        ("high", False)
    ]
    assert (result["applied"], "backup" in result["needs_you"][0]) == (None, True)
    assert project.read("notes") == "good\n"
