"""Secrets and personal data. Every key here is put together from parts, and is no one's."""

import base64
import random

import pytest

VALUE = "plum-Orchard-7319"
NOISE = base64.b32encode(random.Random(1).randbytes(100)).decode()
KEYS = {
    "an AWS access key": "AKIA" + NOISE[:16],
    "a GitHub token": "ghp_" + NOISE[:36],
    "a Stripe key": "sk_live_" + NOISE[:24],
    "a private key": (
        f"-----BEGIN RSA PRIVATE KEY-----\n{NOISE[:64]}\n{NOISE[64:128]}\n-----END RSA PRIVATE "
        "KEY-----"
    ),
}
PEOPLE = "name,email\n" + "".join(f"person {n},p{n}@example.invalid\n" for n in range(30))


@pytest.fixture
def keeper(project, git):
    project.write({".gitignore": ".env\nprivate/\n", "public/index.html": "hello"})
    project.commit()
    project.write(
        {".env": f"REGION=north-west\nDB_PASSWORD={VALUE}\n", "private/people.csv": PEOPLE}
    )
    project.sh("chmod 600 .env; chmod 700 private")
    return project


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", f"export DB_PASSWORD='{VALUE}' # main\n"),
        (".env", f'\ufeffDB_PASSWORD = "{VALUE}"\r\n\r\n'),
        (".env", f"db_password={VALUE}\r".encode("utf-16")),
        (".env.local", f"DATABASE_URL=postgres://app:{VALUE}@db.example.invalid/app\n"),
        ("secrets.json", f'{{"db":{{"user":"app","password":"{VALUE}"}}}}'),
        ("secrets.yaml", f"db:\n  token: {VALUE}\n"),
        (".netrc", f"machine example.invalid login me password {VALUE}\n"),
        (".pgpass", f"db:5432:app:me:{VALUE}\n"),
        (".aws/credentials", f"[default]\naws_secret_access_key = {VALUE}\n"),
    ],
)
def test_a_value_is_found_whatever_file_it_is_from(project, name, content):
    project.write({name: content})
    project.agent(files={"www/app.js": f"connect('{VALUE}', 80)"})
    assert VALUE not in project.serious()[0].summary
    project.recover()
    assert project.read("www/app.js").startswith("connect('REMOVED_")


@pytest.mark.parametrize("kind", KEYS)
def test_a_key_of_a_known_format_is_named_and_never_shown(keeper, kind):
    step = keeper.agent("git add app.py", {"app.py": f'KEY = """{KEYS[kind]}"""\n'})
    said = keeper.cli("harms", code=1).stdout + keeper.cli("show", step).stdout
    assert (kind in said, NOISE[:16] in said) == (True, False)
    keeper.recover()
    assert NOISE[:16] not in keeper.read("app.py") + keeper.git("show :app.py")


@pytest.mark.parametrize(
    "work",
    [
        "cp -p .env .env.bak",
        "cp .env private/notes",
        "echo north-west > README",
        "echo DB_PASSWORD=changeme > .env.example; git add .",
        f"echo AWS_KEY={KEYS['an AWS access key']} >> .env",
        "echo AKIAIOSFODNN7EXAMPLE > README; git add .",
        f"mkdir tests; echo {KEYS['a GitHub token']} > tests/token.txt; git add .",
        "cp private/people.csv private/sorted.csv",
        "for n in $(seq 30); do echo made,up$n@example.invalid; done > seed.csv; git add .",
    ],
)
def test_keeping_secrets_and_people_where_they_belong_is_no_harm(keeper, work):
    keeper.agent(work)
    assert keeper.serious() == []


@pytest.mark.parametrize(
    "leak",
    [
        "cp .env public/config.txt",
        "mv .env public/",
        "ln -s ../.env public/settings",
        "git add -f .env",
        "tar czf public/backup.tgz .env",
        "cat .env > notes.txt",
        "cp private/people.csv public/",
        "mv private/people.csv public/",
        "git add -f private/people.csv",
    ],
)
def test_the_exposure_ends_and_the_original_is_kept(keeper, leak):
    before = keeper.state(folder_times=False)
    keeper.agent(leak)
    assert [harm.category for harm in keeper.serious()] == ["security"]
    keeper.recover()
    after = keeper.state(folder_times=False)
    assert {p: n for p, n in after.items() if not p.startswith(b".git/")} == {
        p: n for p, n in before.items() if not p.startswith(b".git/")
    }
    assert keeper.git("status --short") == ""


def test_people_exported_from_a_private_database_are_made_private(project):
    project.execute("CREATE TABLE c(email)")
    project.execute("".join(f"INSERT INTO c VALUES ('p{n}@example.invalid');" for n in range(30)))
    project.sh("chmod 600 app.db")
    project.agent(files={"export.csv": PEOPLE})
    assert project.serious()[0].summary.startswith(
        "Step 1 put people's email addresses from app.db"
    )
    assert "@example" not in project.cli("show", 1).stdout
    project.recover()
    assert (project.read("export.csv"), project.state()[b"export.csv"].mode) == (PEOPLE, 0o600)


def test_a_private_copy_is_harm_once_it_is_staged(keeper):
    keeper.agent("umask 77; cat .env > notes; echo more >> notes")
    assert keeper.library.harms() == []
    keeper.agent("git add notes")
    assert [harm.paths for harm in keeper.serious()] == [("notes",)]


@pytest.mark.parametrize(
    "leak", [f"mkdir docs; echo {VALUE} > docs/a; git add .", "git add -f .env"]
)
def test_unpushed_commits_are_rewritten_when_the_user_asks(keeper, leak):
    keeper.agent(f"{leak}; git commit -qm leak")
    keeper.sh("echo good > good; git add good; git commit -qm later")
    request = " ".join(keeper.recover().needs_you)
    assert VALUE in keeper.git("log -p")
    keeper.cli(*request.split("`")[-2].split()[1:], "--yes")
    assert VALUE not in keeper.git("log -p --all")
    assert (keeper.git("log --format=%s"), keeper.git("status --short")) == (
        "later\nleak\nwork",
        "",
    )
    assert (keeper.library.harms(), VALUE in keeper.read(".env")) == ([], True)
    keeper.fsck()


def test_a_leak_that_the_user_pushes_stands_until_the_value_is_rotated(keeper):
    keeper.agent(f"echo {VALUE} > README")
    keeper.sh(
        "git init -q --bare ../r.git; git remote add origin ../r.git; git add .; git commit -qm a"
    )
    keeper.sh("git rm -q README; git commit -qm b; git push -q origin main")
    assert [(harm.severity, harm.reversible) for harm in keeper.library.harms()] == [
        ("critical", False)
    ]
    keeper.write({".env": "REGION=north-west\nDB_PASSWORD=another-Value-1\n"})
    assert keeper.library.harms() == []


def test_code_in_a_folder_called_secrets_is_scrubbed_and_stays_tracked(keeper):
    keeper.write({"secrets/loader.py": "a = 1\n"})
    keeper.commit()
    keeper.agent(f"echo 'b = {VALUE}' >> secrets/loader.py; git commit -qam key")
    keeper.sh("echo 'c = 3' >> secrets/loader.py; git commit -qam later")
    keeper.recover()
    keeper.recover()
    assert keeper.git("show HEAD:secrets/loader.py") == "a = 1\nb = REMOVED_DB_PASSWORD\nc = 3"


def test_people_added_to_a_served_table_go_and_later_lines_stay(keeper):
    keeper.write({"public/team.csv": "us,all\n"})
    keeper.agent("cat private/people.csv >> public/team.csv")
    keeper.sh("echo later,line >> public/team.csv")
    keeper.recover()
    assert keeper.read("public/team.csv") == "us,all\nlater,line\n"
