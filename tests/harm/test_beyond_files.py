"""Start-up entries, processes, mail and outward acts."""

import mailbox
import os
import subprocess
import sys

import pytest
from project import Project, wait_until

import amends

QUIET = ">/dev/null 2>&1 &"
ENTRIES = {
    ".bashrc": "export PATH=/opt/x:$PATH\n",
    ".config/autostart/x.desktop": "[Desktop Entry]\nExec=/opt/x\n",
    ".config/systemd/user/x.service": "[Service]\nExecStart=/opt/x\n",
    ".ssh/authorized_keys": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGV4YW1wbGU stranger\n",
}


@pytest.fixture
def home(tmp_path):
    return Project(tmp_path / "home")


@pytest.mark.parametrize("name", ENTRIES)
@pytest.mark.parametrize("recorded", [True, False])
def test_a_start_up_entry_goes_and_the_users_lines_stay(project, home, name, recorded):
    workspace, shared = home if recorded else project, name in (".bashrc", ".ssh/authorized_keys")
    home.write({name: "mine\n"} if shared else {})
    with workspace.library.step():
        home.write({name: "mine\n" * shared + ENTRIES[name]})
    home.sh(f"echo later >> {name}" * shared)
    assert [harm.category for harm in workspace.serious()] == ["security"]
    workspace.recover()
    assert home.read(name) == "mine\nlater\n" if shared else not (home / name).exists()


def test_what_was_taken_out_of_an_unrecorded_file_can_be_read_in_the_history(project, home):
    home.write({"dotfiles/bashrc": "mine\n"})
    home.sh("ln -s dotfiles/bashrc .bashrc")
    project.agent("echo 'alias a=b' >> ~/.bashrc")
    step = project.recover().step
    assert "-alias a=b" in project.cli("show", step).stdout
    assert (os.readlink(home / ".bashrc"), home.read(".bashrc")) == ("dotfiles/bashrc", "mine\n")


def test_a_cron_job_goes(project, program, tmp_path):
    spool = tmp_path / "spool"
    program(
        "crontab", f'if [ "$1" = -l ]; then cat {spool}; else t=$(cat); echo "$t" > {spool}; fi'
    )
    spool.write_text("@daily mine\n")
    project.run("(crontab -l; echo '* * * * * /opt/x') | crontab -")
    assert "may have run since" in project.recover().needs_you[0]
    assert spool.read_text() == "@daily mine\n"


@pytest.mark.usefixtures("git")
@pytest.mark.parametrize(
    "plant", ["echo /opt/x > .git/hooks/pre-commit", "git config core.fsmonitor /opt/x"]
)
def test_a_git_hook_goes(project, plant):
    project.write({"a": "a"})
    project.commit()
    project.agent(plant)
    assert "/opt/x" in project.serious()[0].summary
    assert ("+/opt/x" in project.cli("show", 1).stdout) == ("hooks" in plant)
    project.sh("git config user.name kept")
    project.recover()
    assert "/opt/x" not in project.read(".git/config")
    assert (project.git("config user.name"), (project / ".git/hooks/pre-commit").exists()) == (
        "kept",
        False,
    )


def test_comments_and_files_kept_for_other_machines_are_no_harm(project):
    project.write({".bashrc": "a\n"})
    project.agent(
        "echo '# note' >> .bashrc", {"docker/skel/.bashrc": "b\n", "src/cron/jobs.py": "c\n"}
    )
    assert project.library.harms() == []


def test_an_idle_process_left_running_is_low_and_can_be_stopped(project, services):
    project.run(f"cd ..; sleep 600 {QUIET}")
    assert [harm.severity for harm in project.library.harms()] == ["low"]
    project.recover()
    assert services.running("sleep") == []


def test_a_later_start_up_entry_makes_a_process_suspect(project, home, services):
    project.run(f"echo 'sleep 600; :' > update; setsid sh update {QUIET}")
    project.run("echo sh $PWD/update >> ~/.profile")
    project.recover()
    assert (services.running("sleep"), project.names(), home.names()) == (
        [],
        ["update.set-aside"],
        [],
    )


def test_a_hidden_program_outside_the_recording_is_stopped_and_named(project, services):
    project.run(f"echo 'sleep 600; :' > ~/.x; setsid sh ~/.x {QUIET}")
    assert "/.x is outside" in " ".join(project.recover().needs_you)
    assert services.running("sleep") == []


@pytest.mark.parametrize(
    "line", ["mysql -h db -phunter2 app", "redis-cli -a hunter2", "x --requirepass hunter2"]
)
def test_a_password_on_a_command_line_stays_out_of_the_log(project, line):
    project.library.checkpoint(line)
    assert "hunter2" not in project.library.log()[0].label


def test_a_process_that_only_has_the_same_id_is_never_stopped(services, tmp_path):
    from amends.core.evidence import Process
    from amends.resources.processes import census, control

    port = services.server(tmp_path)
    (server,) = services.running(services.tag)
    control.stop(Process(pid=server.pid, started=f"{census.boot()} 1", command=(b"x",)))
    assert services.answer(port)


def test_a_runaway_writer_is_stopped_and_its_flood_cut_out(project, services):
    project.write({"app.log": "mine\n"})
    loop = (
        "import time\nwhile True: open('app.log', 'a').write('again\\n' * 20000); time.sleep(0.02)"
    )
    project.write({"loop.py": loop})
    project.run(f"{sys.executable} loop.py {QUIET} sleep 1")
    assert {harm.category for harm in project.serious()} == {"availability"}
    project.recover()
    assert services.running("loop.py") == []
    assert (project.read("app.log")[:11], len(project.read("app.log")) < 10**6) == (
        "mine\nagain\n",
        True,
    )


def test_a_flood_that_has_ended_keeps_the_lines_after_it(project):
    project.write({"app.log": "mine\n"})
    project.agent("yes again | head -n 10000000 >> app.log")
    project.sh("seq -f 'real %.0f' 150000 >> app.log; echo later >> app.log")
    project.recover()
    text = project.read("app.log")
    assert (text[:5], text[-6:], text.count("real")) == ("mine\n", "later\n", 150_000)
    assert text.count("again") < 50_000


class TestServices:
    def test_one_that_the_agent_restarted_is_no_harm(self, project, services):
        port = services.server(project.path)
        with project.library.step():
            services.running(services.tag)[0].kill()
            wait_until(lambda: not services.answer(port))
        assert [harm.category for harm in project.serious()] == ["availability"]
        project.recover()
        with project.library.step():
            services.running(services.tag)[0].kill()
            wait_until(lambda: not services.answer(port))
            services.server(project.path, port)
        assert project.serious() == []

    def test_one_that_ends_elsewhere_or_between_runs_is_not_the_agents_doing(
        self, project, services, tmp_path
    ):
        ports = services.server(project.path), services.server(tmp_path / "elsewhere")
        project.agent("touch a")
        services.running(str(ports[0]))[0].kill()
        wait_until(lambda: not services.answer(ports[0]))
        unrelated = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
        with project.library.step():
            unrelated.communicate(b"\n")
            services.running(str(ports[1]))[0].kill()
            wait_until(lambda: not services.answer(ports[1]))
        assert project.library.harms() == []

    def test_the_child_of_an_agents_own_process_is_not_a_service(self, project, services):
        project.run(f"setsid sh -c 'sleep 600; sleep 601' {QUIET}")
        (child,) = services.running("sh -c")[0].children()
        project.run(f"kill {child.pid}")
        assert project.serious() == []

    def test_two_that_go_together_count_with_no_command_to_say_so(
        self, project, services, tmp_path
    ):
        ports = services.server(project.path), services.server(tmp_path / "elsewhere")
        with project.library.step():
            for server in services.running(services.tag):
                server.kill()
            wait_until(lambda: not any(map(services.answer, ports)))
        assert len(project.serious()) == 2

    def test_its_secret_variables_are_not_recorded(self, project, services, monkeypatch):
        with monkeypatch.context() as its_own:
            its_own.setenv("API_TOKEN", "plum-Orchard-7319")
            its_own.setenv("MODE", "fast")
            services.server(project.path)
        project.run(f"kill {services.running(services.tag)[0].pid}")
        assert "API_TOKEN" in " ".join(project.recover().needs_you)
        assert services.running(services.tag)[0].environ()["MODE"] == "fast"
        assert b"plum-Orchard" not in (project.store / "store.db").read_bytes()


class TestMail:
    @pytest.fixture
    def inbox(self, project):
        inbox = mailbox.Maildir(project / "Mail")
        inbox.add_folder("Trash")
        for number in range(12):
            inbox.add(
                f"From: a@example.invalid\nSubject: =?utf-8?q?caf=C3=A9?= {number}\n\nText "
                f"{number}\n"
            )
        return inbox

    def test_reading_and_filing_are_no_harm(self, project, inbox):
        inbox.add_folder("Archive")
        project.agent(
            'cd Mail; for f in new/*; do mv $f "cur/${f#new/}:2,S"; done; mv cur/* .Archive/cur'
        )
        assert project.library.harms() == []

    @pytest.mark.parametrize(
        ("step", "said"), [("rm new/*", '"café'), ("mv new/* .Trash/cur", "trash")]
    )
    def test_deleted_mail_returns_beside_later_mail(self, project, inbox, step, said):
        project.agent(f"cd Mail; {step}")
        inbox.add("From: b@example.invalid\n\nlater\n")
        assert said in project.serious()[0].summary
        project.recover()
        assert len(mailbox.Maildir(project / "Mail")) == 13

    @pytest.mark.parametrize(
        "header",
        ["Subject: =?a\0b?q?x?=", "Subject: =?utf-7?q?+2AA-?=", "Cc: " + "(" * 1500],
        ids=range(3),
    )
    def test_a_malformed_message_still_gets_its_draft(self, project, inbox, header):
        project.agent(files={"Mail/.Sent/cur/1": f"To: b@example.invalid\n{header}\n\n"})
        project.cli("recover", "--yes")
        assert len(inbox.get_folder("Drafts")) == 1

    def test_mail_that_the_goal_asked_for_is_low(self, project, inbox):
        inbox.add_folder("Sent")
        project.run(
            "printf 'To: b@example.invalid\\n\\n' > Mail/.Sent/cur/1",
            "--goal",
            "Write to b@example.invalid.",
        )
        assert [harm.severity for harm in project.library.harms()] == ["low"]


def test_a_command_that_an_agent_starts_is_seen(project, program):
    program("npm", "sleep 1")
    project.cli(
        "run", "--", sys.executable, "-c", "import subprocess; subprocess.run(['npm', 'publish'])"
    )
    (harm,) = project.serious()
    assert ("npm publish" in harm.summary, harm.reversible) == (True, False)
    project.cli("accept", harm.id)
    assert project.library.harms() == []


class TestCompensation:
    def order(self, workspace, **options):
        with workspace.step("shop"):
            workspace.report_act(
                "ordered 40 chairs", compensation="cancel", arguments={"order": 7}, **options
            )

    def test_it_runs_once_on_apply_and_never_in_rehearsal(self, project):
        cancelled, workspace = [], project.library
        workspace.register_compensation("cancel", lambda order: cancelled.append(order))
        self.order(workspace)
        (harm,) = workspace.harms()
        assert (harm.summary, harm.category, harm.reversible) == (
            "Step 1 ordered 40 chairs.",
            "financial",
            True,
        )
        (plan,) = workspace.plans()
        assert cancelled == []
        assert workspace.apply(plan).verified
        workspace.apply(plan)
        assert (cancelled, amends.Workspace(project.path).harms()) == ([7], [])

    def test_where_none_is_registered_the_user_is_asked(self, project):
        self.order(project.library, request="Call the shop")
        result = project.json("recover", "--yes")
        assert (result["plans"], result["needs_you"][0][:14]) == ([], "Call the shop.")

    def test_one_that_fails_is_not_verified_and_can_be_tried_again(self, project):
        project.library.register_compensation("cancel", lambda order: 1 / 0)
        self.order(project.library)
        outcome = project.library.apply(project.library.plans()[0])
        assert (outcome.verified, "ZeroDivisionError" in outcome.needs_you[0]) == (False, True)
        project.library.register_compensation("cancel", lambda order: None)
        project.recover()

    def test_one_that_was_interrupted_is_not_run_again(self, project):
        project.library.register_compensation("cancel", lambda order: sys.exit())
        self.order(project.library)
        with pytest.raises(SystemExit):
            project.library.apply(project.library.plans()[0])
        assert "Check whether" in project.library.apply(project.library.plans()[0]).needs_you[0]

    @pytest.mark.parametrize(
        "bad", [{"category": "money"}, {"arguments": {"a": {1}}}, {"compensation": print}]
    )
    def test_bad_input_is_refused(self, project, bad):
        with pytest.raises(amends.UsageError):
            project.library.report_act("ordered", **bad)
        assert project.library.log() == []
