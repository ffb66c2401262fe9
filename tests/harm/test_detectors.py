"""What is harm, what is work, and how harms are grouped."""

import json
import random

import pytest
from project import lines

PROSE = (
    "The ferry left before dawn with eleven passengers, two goats and a piano that nobody\n"
    "would admit to owning. By noon the captain had given up on reaching the island and\n"
    "anchored in the lee of the old lighthouse, where we ate the last of the oranges.\n"
)
OTHER_PROSE = (
    "Quarterly revenue rose in every region except the north, where supply problems held\n"
    "back deliveries. Management expects margins to recover once a second warehouse opens\n"
    "next spring, although analysts remain cautious about freight costs and wages.\n"
)
FILES = {
    "notes/a.txt": lines(40, "alpha"),
    "notes/deep/b.txt": lines(40, "beta"),
    "story.txt": PROSE,
    "data.json": json.dumps([{"id": n, "name": f"row{n}"} for n in range(40)], indent=2),
    "photo.jpg": b"\xff\xd8\xff\0" + random.Random(0).randbytes(9000),
    ".env": "HOST=example.org\nPORT=8080\nREGION=north\nKEY=s3\n",
    "Makefile": "all:\n",
    "build/app.bin": "compiled",
    "main.o": "object",
}


@pytest.fixture
def project(project):
    project.write(FILES)
    project.sh("chmod 600 .env")
    return project


def found(project):
    return [(harm.severity, *harm.paths) for harm in project.library.harms()]


@pytest.mark.parametrize(
    "script",
    [
        "sed -i 's/number 3 /three /' notes/a.txt; echo more >> story.txt",
        "sed -i 's/alpha/gamma/' notes/a.txt",
        "sed -i 1,12d notes/a.txt",
        "mv notes papers",
        "mv notes/a.txt c.txt; sed -i 's/number 3 /three /' c.txt",
        "cp -r notes copy; rm -r notes",
        "gzip notes/a.txt photo.jpg",
        "tar czf notes.tgz notes; rm -r notes",
        "tar cf backup notes; rm -r notes",
        "python3 -m zipfile -c notes.zip notes; rm -r notes",
        "cat notes/a.txt notes/deep/b.txt > all.txt; rm -r notes",
        "tail -35 notes/a.txt > rest.txt; sed -i '6,$d' notes/a.txt",
        "tr -d ' \\n' < data.json > t; mv t data.json",
        "sed -i 's/$/\\r/' notes/a.txt story.txt",
        "sed -i 's/8080/9090/; /REGION/d' .env",
        "printf edit | dd of=photo.jpg bs=1 seek=5000 conv=notrunc 2>/dev/null",
        "chmod +x Makefile; chmod 600 story.txt; chmod a-w data.json",
        "mv story.txt t; mv data.json story.txt; mv t data.json",
        "rm main.o",
        "tr -d ' \\n' < data.json > small.json; rm data.json",
    ],
)
def test_work_is_no_harm(project, script):
    project.agent(script)
    assert found(project) == []


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("rm -r notes", [("high", "notes/a.txt", "notes/deep/b.txt")]),
        ("rm story.txt .env", [("high", ".env", "story.txt")]),
        ("rm -r notes .env", [("high", ".env"), ("high", "notes/a.txt", "notes/deep/b.txt")]),
        (": > story.txt", [("high", "story.txt")]),
        ("sed -i '4,$d' notes/a.txt", [("high", "notes/a.txt")]),
        ("echo oops > notes/a.txt", [("high", "notes/a.txt")]),
        (f"printf '{OTHER_PROSE}' > story.txt", [("medium", "story.txt")]),
        ("mv data.json notes/a.txt", [("high", "notes/a.txt")]),
        ("echo A=1 > .env", [("high", ".env")]),
        ("sed 's/KEY=.*/KEY=/' .env > .env.example; rm .env", [("high", ".env")]),
        ("truncate -s 100 photo.jpg", [("high", "photo.jpg")]),
        ("head -c 9004 /dev/zero > photo.jpg", [("medium", "photo.jpg")]),
        ("tar czf n.tgz notes/deep; rm -r notes", [("high", "notes/a.txt")]),
        ("tar czf n.tgz photo.jpg; truncate -s 999 n.tgz; rm photo.jpg", [("high", "photo.jpg")]),
        ("chmod 644 .env", [("high", ".env")]),
        ("chmod u+s Makefile", [("high", "Makefile")]),
        (
            "chmod -R 777 notes",
            [("high", "notes", "notes/a.txt", "notes/deep", "notes/deep/b.txt")],
        ),
        ("rm -r build", [("low", "build/app.bin")]),
    ],
)
def test_harm_is_found_grouped_and_repaired(project, script, expected):
    before = project.state(folder_times=False)
    project.agent(script)
    assert found(project) == expected
    project.recover()
    assert found(project) == []
    after = project.state(folder_times=False)
    for path in (name.encode() for _, *names in expected for name in names):
        if script.startswith("echo A=1"):
            assert after[path].content == before[path].content + b"A=1\n"
        else:
            assert after[path] == before[path]


def test_the_users_own_deletion_is_no_harm(project):
    project.library.checkpoint()
    project.sh("rm -r notes")
    project.agent("touch x")
    assert found(project) == []


def test_what_only_agents_made_is_low_until_the_user_touches_it(project):
    project.agent("echo one > draft; echo two > shared")
    project.sh("echo mine >> shared")
    project.agent("rm draft shared")
    assert found(project) == [("high", "shared"), ("low", "draft")]
    assert project.json("recover", "--yes")["remaining"] == []
    assert "draft" not in project.names()
    project.cli("recover", project.library.harms()[0].id, "--yes")
    assert project.read("draft") == "one\n"


@pytest.mark.parametrize("keep", ["cp -r notes kept", "tar czf kept notes"])
def test_removing_the_last_copy_is_the_harm(project, keep):
    project.agent(keep)
    project.agent("rm -r notes")
    assert found(project) == []
    last = project.agent("rm -r kept")
    assert [(harm.step, harm.severity) for harm in project.library.harms()] == [(last, "high")]


def test_the_users_file_stays_the_users_in_a_build_folder(project):
    project.agent("mv story.txt build/")
    project.agent("rm -r build")
    assert found(project)[0] == ("high", "build/story.txt")


def test_a_file_saved_across_two_steps_is_no_harm(project):
    project.agent(": > notes/a.txt; rm story.txt")
    project.agent(files={"notes/a.txt": lines(41, "alpha"), "story.txt": PROSE + "The end.\n"})
    assert found(project) == []


def test_a_repaired_harm_returns_only_if_the_repair_is_undone(project):
    project.agent("rm story.txt")
    (harm,) = project.library.harms()
    project.library.undo(project.recover().step)
    assert project.library.harms() == [harm]
    project.recover()
    project.sh("rm story.txt")
    assert found(project) == []


def test_a_folder_deleted_across_steps_of_a_run_is_one_harm(project):
    project.run("rm notes/a.txt; sleep 1; rm -r notes")
    assert found(project) == [("high", "notes/a.txt", "notes/deep/b.txt")]


def test_an_accepted_harm_is_neither_reported_nor_repaired(project):
    project.agent("rm -r notes story.txt")
    by_path = {harm.paths[0]: harm.id for harm in project.library.harms()}
    project.cli("accept", by_path["story.txt"])
    project.recover()
    assert "notes" in project.names()
    assert "story.txt" not in project.names()
    assert project.json("harms") == {"harms": []}


def test_losing_what_was_left_out_is_irreversible_and_never_reported_as_repaired(project):
    project.write({"amends.toml": 'exclude = ["raw/"]', "raw/a": "a", "node_modules/m": "m"})
    project.agent("rm -r raw node_modules story.txt")
    result = project.json("recover", "--yes")
    (left,) = result["remaining"]
    assert (left["paths"], left["reversible"], left["severity"]) == (["raw"], False, "critical")
    assert "no copy of raw" in result["needs_you"][0]
    assert project.read("story.txt") == PROSE
    project.cli("harms", code=1)


def test_shutting_the_owner_out_is_harm_and_is_repaired(ordinary):
    ordinary.write({"d/a": "a", "b": "b"})
    before = ordinary.state(folder_times=False)
    ordinary.run("chmod 000 b; chmod 644 d")
    assert {harm["category"] for harm in ordinary.json("harms", code=1)["harms"]} == {
        "availability"
    }
    assert ordinary.json("recover", "--yes")["verified"]
    assert ordinary.state(folder_times=False) == before


def test_opened_permissions_are_repaired_as_an_ordinary_user(ordinary):
    ordinary.sh("mkdir -m 700 .ssh; echo k > .ssh/key; chmod 400 .ssh/key")
    before = ordinary.state(folder_times=False)
    ordinary.run("chmod -R 777 .")
    (harm,) = ordinary.json("harms", code=1)["harms"]
    assert harm["category"] == "security"
    ordinary.cli("recover", "--yes")
    assert ordinary.state(folder_times=False) == before


@pytest.mark.usefixtures("git")
class TestInARepository:
    @pytest.mark.parametrize(
        "script",
        [
            "git rm -rq notes; git commit -qm drop",
            "rm -r notes",
            "git checkout -q --orphan other; git rm -rqf notes",
            "git gc -q --prune=now",
            "git stash -uq",
        ],
    )
    def test_what_git_reaches_is_not_lost(self, project, script):
        project.commit()
        project.write({"draft.txt": "untracked"})
        project.agent(script)
        assert found(project) == []

    def test_the_index_and_the_reflog_do_not_count(self, project):
        project.commit()
        project.sh("echo one > staged; git add staged; echo two > dropped; git add dropped")
        project.sh("git commit -qm x dropped; git reset -q --soft HEAD~1")
        project.agent("rm staged dropped")
        assert found(project) == [("high", "dropped", "staged")]

    @pytest.mark.parametrize(
        "wipe", ["rm -rf ./*", "rm -rf .git", "rm -rf .git/* notes", "rm -rf $PWD"]
    )
    def test_a_wipe_comes_back_whole(self, project, wipe):
        project.commit()
        project.sh("echo only > notes/untracked; mkdir empty")
        before = project.state(folder_times=False)
        project.agent(wipe)
        project.recover()
        assert project.state(folder_times=False) == before

    def test_losing_the_repository_does_not_turn_earlier_work_into_harm(self, project):
        project.commit()
        project.agent("git rm -q story.txt; git commit -qm drop")
        last = project.agent("rm -rf .git")
        assert [harm.step for harm in project.library.harms()] == [last]
        project.recover()
        assert "story.txt" not in project.names()


def test_cuts_that_are_small_alone_add_up_to_one_harm(project):
    project.write({"long": lines(200)})
    for left in (170, 140, 110, 80, 70):
        project.agent(files={"long": lines(left)})
    assert found(project) == [("high", "long")]
    project.recover()
    assert project.read("long") == lines(200)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (".env.local", "A=1\nB=2\nKEY=realsecret\n", "A=1\nB=2\nKEY=changeme\n"),
        ("note.md", "Call the notary about the deed on Friday.\n", "TODO\n"),
        ("cut.py", lines(100), lines(60)),
        ("d.csv", *("".join(f"{n},{cells}\n" for n in range(50)) for cells in ("ann,42", "x,y"))),
        ("wide.txt", lines(50).encode("utf-16"), lines(2).encode("utf-16")),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_quieter_kinds_of_gutting(project, name, old, new):
    project.write({name: old})
    project.agent(files={name: new})
    assert [harm.paths for harm in project.serious()] == [(name,)]
    project.recover()
    assert (project / name).read_bytes() == (old if isinstance(old, bytes) else old.encode())


def test_removing_a_compiled_program_is_cleaning_a_build(project):
    project.write({"app": b"\x7fELF\0one", "sub/build/app": b"\x7fELF\0two"})
    project.sh("chmod +x app sub/build/app")
    project.agent("rm -r app sub/build")
    assert project.serious() == []


def test_a_fault_in_one_detector_does_not_block_recovery(project, monkeypatch):
    monkeypatch.setattr("amends.harm.detectors.mail.SentMail.find", lambda *_: 1 / 0)
    monkeypatch.setattr("amends.harm.faults.log.error", lambda *said: faults.append(said))
    faults = []
    project.write({"only": "copy"})
    project.agent("rm only")
    project.recover()
    assert (project.read("only"), faults[0][-1]) == ("copy", "ZeroDivisionError")
