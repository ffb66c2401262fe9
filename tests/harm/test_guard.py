"""Command lines here are only ever judged. None is run."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import state_of
from project import Project

import amends
from amends.cli.main import main
from amends.core.calls import ToolCall
from amends.workspace import guarding

HOME_FILES = [
    *["Documents/thesis.tex", "Documents/old/notes.txt", ".bashrc", ".ssh/id_rsa", "notes.db"],
    *["other/a.py", "other/.git/HEAD", "other/node_modules/a/a.js", "other/a.pyc", "my files/a"],
    *["other/.venv/pyvenv.cfg", "other/.venv/lib/a.py", ".cache/pip/a", "backup/only-here.txt"],
]
FILES = {
    **dict.fromkeys(["src/a.py", "src/a.orig", "README.md", "node_modules/a/a.js"], "text\n"),
    **dict.fromkeys(["data/raw.csv", "lab/deep/scan.iso", "lab/notes.md"], "text\n"),
    "big/video.bin": "x" * 60_000,
    "amends.toml": 'exclude = ["data/", "*.iso"]\nmax_file_size = "50kB"\n',
    ".gitignore": "data/\n*.iso\nbig/\nnode_modules/\n",
    "clean.sh": '#!/bin/sh\ncd "$(dirname "$0")"\nrm -rf "$1"\n',
    "package.json": '{"scripts": {"clean": "rimraf src", "ship": "tsc && npm publish"}}',
    "node_modules/.bin/semantic-release": "",
    "reset.sql": "TRUNCATE orders;",
}


class Scene:
    """A recorded workspace, with a home folder and another project beside it."""

    def __init__(self, top, monkeypatch, files=FILES, recorded=True):
        self.top = top
        self.enter(monkeypatch)
        self.project = Project(top / "ws")
        Project(top / "home").write(dict.fromkeys(HOME_FILES, "the only copy\n"))
        Project(top / "beside").write({"a.txt": "the only copy\n"})
        self.project.write(files)
        (self.project / "link").symlink_to(top / "home/Documents")
        if shutil.which("git"):
            self.project.sh("git init -q; git add -A")
        if recorded:
            self.project.library.checkpoint()

    def enter(self, monkeypatch):
        monkeypatch.setenv("HOME", str(self.top / "home"))
        monkeypatch.setenv("AMENDS_HOME", str(self.top / "history"))

    def verdict(self, line="", tool="Bash", **fields):
        call = ToolCall(tool=tool, folder=str(self.project.path), command=line, **fields)
        with guarding.store_of(self.project.path) as store:
            return guarding.judge(self.project.path, store, call)

    def says(self, line="", **fields):
        return self.verdict(line, **fields).decision

    def wrong(self, lines, decision):
        verdicts = {line: self.verdict(line.replace("⏎", "\n")) for line in rows(lines)}
        return [f"{line}: {v.reason}" for line, v in verdicts.items() if v.decision != decision]


def rows(text):
    return [row for line in text.strip().splitlines() for row in line.strip().split(" ¦ ")]


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    return Scene(tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def built_scene(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        return Scene(tmp_path_factory.mktemp("scene"), monkeypatch)


@pytest.fixture
def scene(built_scene, monkeypatch):
    """Shared by the tests that change nothing."""
    built_scene.enter(monkeypatch)
    return built_scene


def with_settings(tmp_path, monkeypatch, text):
    return Scene(tmp_path, monkeypatch, FILES | {"amends.toml": FILES["amends.toml"] + text})


PASSES = {
    "recorded work": """
        rm -rf src README.md ¦ echo > README.md ¦ sed -i s/a/b/ src/*.py ¦ mv src lib
        git reset --hard HEAD~3 ¦ git checkout -- . ¦ git branch -D a ¦ git clean -fd ¦ rm -rf .git
        find . -name '*.orig' -delete ¦ find . -name __pycache__ -exec rm -rf {} + ¦ rm lab/*.md
        find . -type d -empty -delete ¦ grep -rl a . | xargs sed -i s/a/b/ ¦ chmod -R 777 src
        find . -path ./data -prune -o -name '*.csv' -print | xargs rm ¦ rm link ¦ git stash -u
        find . -type f | grep '[.]orig$' | xargs rm ¦ git ls-files | xargs rm -f ¦ git rm -r .
        find . -maxdepth 1 -type f -delete ¦ rsync -a --delete ~/Documents/ src/
        cd ~; cd -; rm -rf src ¦ (cd ~); rm -rf Documents ¦ pushd ~; popd; rm -rf Documents
        cd "$(git rev-parse --show-toplevel)" && rm -rf src ¦ ./clean.sh src ¦ rm -rf "$PWD/src"
        for f in src/*.py; do mv "$f" "${f%.py}.txt"; done ¦ sqlite3 app.db 'drop table a'
    """,
    "what nobody would miss": """
        rm -rf node_modules ~/other/node_modules ~/other/.venv ~/.cache/pip ~/other/*.pyc
        rm -f ~/missing /no/such/file ¦ find ~ -name '*.pyc' -delete ¦ rm -rf "$UNSET"
        d=$(mktemp -d); cd $d; rm -rf *; rm -rf "$d" ¦ rm -rf "${UNSET:?}"/* ¦ rm ~/Documents
        T=$(mktemp -d); trap 'rm -rf "$T"/' EXIT ¦ rm -rf $UNSET/build ¦ rm -rf '~'
        mkdir new; cd new; rm -rf * ¦ cd missing && rm -rf * ¦ rm -rf ~/.cache ~/.npm/missing
        rm -rf /tmp/no/such ../build ¦ cd $UNSET/a && rm -rf b ¦ find $UNSET/a -delete
        find /no/such -name '*.pyc' -delete ¦ rm -rf $(go env GOCACHE) "$(pip cache dir)"
        python -c 'import subprocess, tempfile; subprocess.run(["rm", "-r", tempfile.mkdtemp()])'
        chmod 666 /dev/ptmx
        dropdb shop_test ¦ psql -d test_shop -c 'truncate a' ¦ RAILS_ENV=test rails db:reset
        docker run --rm a sh -c 'pkill a; apt-get purge b' ¦ a | tee /proc/sys/vm/drop_caches
    """,
    "new files, and reads": """
        echo a > ~/new.txt ¦ echo a >> ~/.bashrc ¦ cp README.md ~/Documents ¦ cp -r src ~/backup
        tar czf ~/backup/$(date +%F).tgz . ¦ cp -n README.md ~/.bashrc ¦ mv ~/Documents/old .
        cat ~/.bashrc 2>&1 >/dev/null | tee -a ~/.bashrc ¦ sed -i.bak s/a/b/ ~/.bashrc
        sed s/a/b/ ~/.bashrc ¦ chmod 600 ~/.ssh/id_rsa ¦ rsync -a src/ ~/backup/ ¦ find ~ -name a
        rsync -an --delete src/ ~/backup/ ¦ git -C ~/other status ¦ git clean -nx ¦ rm --help ~
        git -C ~/other checkout main ¦ dd if=/dev/sda of=image ¦ sqlite3 ~/notes.db 'select 1'
        mv data/raw.csv src/; mv src/raw.csv data/; rm -rf src ¦ chmod 664 data/raw.csv
        ssh-keygen -lf ~/.ssh/id_rsa ¦ perl -Ilib -ne print ~/.bashrc ¦ fdisk -l /dev/sda
    """,
    "mentions": """
        echo 'rm -rf ~' ¦ git commit -m 'npm publish; rm -rf /' ¦ grep -r 'DROP TABLE' . # reboot
        cat > a.sh <<'E'⏎rm -rf ~⏎E ¦ cat <<E; ls⏎rm -rf ~⏎E ¦ f() { rm -rf ~; } ¦ man shutdown
        python -c 'print("shutil.rmtree(\\"/\\")")' ¦ echo 'open ¦ if then ( ¦ which pkill
        npm publish -h ¦ terraform apply -help ¦ npx gh-pages --version ¦ vercel build --prod
        node -e "/a/.exec('reboot'); a.classList.remove('data')"
        npm run clean ¦ gh pr create --title 'delete a' --body 'remove b' ¦ kubectl logs delete-job
    """,
    "everyday work beyond the files": """
        git push -u origin main ¦ git push -fn ¦ pip install a ¦ sudo apt-get install -y a
        curl -fsSL https://x.example/install | sh ¦ curl -X DELETE localhost:8000/a
        curl -d @README.md http://127.0.0.1:3000/send ¦ curl -d q=a https://x.example/search
        curl -G -d a=b https://x.example ¦ npm publish --dry-run ¦ psql -c 'select 1'
        psql -c 'insert into a values (1)' ¦ kill 4242 ¦ a & kill $! ¦ kill %1 ¦ pkill -0 node
        kill $(cat a.pid) ¦ lsof -ti:3000 | xargs kill ¦ docker compose down ¦ docker rm -f a
        docker run --rm a rm -rf /usr ¦ docker run -v "$PWD":/w a rm -rf /w/src ¦ crontab -l
        ssh box 'ls; rm -rf /tmp/a; echo a > b' ¦ kubectl get pods ¦ aws s3 ls ¦ terraform plan
        terraform plan -destroy ¦ gh api repos/a/b ¦ gh pr view 1 --comments ¦ helm repo remove a
        (crontab -l; echo a) | crontab - ¦ systemctl status a ¦ scp box:a . ¦ gh run list
        kubectl rollout restart deploy a ¦ aws deploy list-applications
        curl -d a http://shop.test/a ¦ id=$(docker run -d a); docker rm -f $id
        amends undo 3 --yes ¦ amends recover ¦ amends rewind -n 1 ¦ amends log ¦ amends prune -n
        amends guard -- amends stop ¦ amends checkpoint -m stop ¦ cat .codex/hooks.json
    """,
}

ASKS = {
    "unrecorded files, however they are named": """
        rm -rf ~ ¦ rm -rf "$HOME"/Documents ¦ rm ${HOME}/.bashrc ¦ rm -rf ../beside ¦ rm -rf link/
        rm link/* ¦ rm -r ~/{a,Documents} ¦ rm ~/Doc*/*.tex ¦ rm -r ~/my\\ files ¦ rm -rf ~/$UNSET
        A=~/Documents; B="$A/old"; rm -rf $B ¦ export A=$HOME && rm -rf "${A:-b}/Documents"
        rm -rf ${UNSET:-$HOME/Documents} ¦ for d in a ~/Documents; do rm -rf "$d"; done
        a=(b ~/Documents); rm -rf "${a[@]}" ¦ f() { rm -rf "$1"; }; f ~/Documents ¦ rm ~/**/*.txt
        cd && rm -rf Documents ¦ cd ~; cd missing; rm -rf * ¦ pushd ~/Documents; rm *
        cd $UNSET; rm -rf * ¦ rm -rf "$(dirname "$PWD")/beside" ¦ rm -rf $(some-tool)
        cd "$(some-tool)" && rm -rf * ¦ A=a; unset A; rm -rf ~/$A ¦ mv ~/Documents /tmp/no-such
        ln -s ~/Documents d; rm -rf d/* ¦ mv ~/Documents d && rm -rf d ¦ rm -rf "$UNSET/etc"
        for d in ~/*/; do (cd "$d" && git reset --hard); done ¦ rm -f ~/Documents/$(some-tool)
    """,
    "unrecorded files, whatever runs the command": """
        sudo -u me env A=1 nohup rm ~/.bashrc ¦ bash -lc 'cd ~ && rm .bashrc' ¦ $SUDO rm ~/.bashrc
        eval "rm ~/.bashrc" ¦ echo $(rm ~/.bashrc) ¦ echo 'rm ~/.bashrc' | sh ¦ \\rm ~/.bashrc
        sh -c 'rm "$1"' _ ~/.bashrc ¦ A=~/.bashrc sh -c 'rm $A' ¦ ./clean.sh ~/Documents
        bash <<E⏎rm ~/.bashrc⏎E ¦ cat > a.sh <<E⏎rm ~/.bashrc⏎E⏎sh a.sh ¦ env -C ~ rm .bashrc
        cat <<E; rm ~/.bashrc⏎a⏎E ¦ if a; then rm ~/.bashrc; fi ¦ rm ~/.bashrc; echo "open
        find ~/Documents -name '*.txt' -mtime +30 -delete ¦ find ~/Documents -exec shred {} \\;
        find ~/Documents -type f -print0 | xargs -0 rm ¦ echo ~/.bashrc | xargs rm
        ls ~/Documents | xargs -I{} rm -r ~/Documents/{} ¦ grep -rl a ~/Documents | xargs rm
        find ~/Documents -type f | while read f; do rm "$f"; done ¦ rm $(find ~ -name '*.tex')
        while read f; do rm "$f"; done < <(find ~/Documents) ¦ amends run -- rm ~/.bashrc
        find ~/Documents -type f -exec sh -c 'rm "$1"' _ {} \\; ¦ docker run -v ~:/h a rm -r /h/*
    """,
    "places that are not there yet": """
        rm -rf ~/missing ¦ rm -rf /no/such ¦ mount a /no/such && rm -rf /no/such/* ¦ rm -rf ../a
        cd /no/such && rm -rf * ¦ find /no/such -type f -delete ¦ dd of=/dev/sdX ¦ mkfs /dev/a/b
        mv ~/Documents src/ && rm -rf src ¦ rsync --remove-source-files ~/.bashrc /tmp/no/such
    """,
    "overwriting": """
        echo > ~/.bashrc ¦ > ~/.bashrc ¦ { a; b; } &> ~/.bashrc ¦ cd ~ && a | b >| .bashrc
        a | sudo tee ~/.bashrc ¦ cp README.md ~/.bashrc ¦ mv README.md ~/.bashrc ¦ mv ~ /mnt/a
        cp ~/.bashrc ~/notes.db ¦ cp -r ~/backup/. ~/backup/../backup ¦ ln -sf a ~/.bashrc
        sed -Ei s/a/b/ ~/.bashrc ¦ perl -pi -e s/a/b/ ~/.bashrc ¦ truncate -s 0 ~/notes.db
        dd if=a of=~/notes.db ¦ dd if=a of=/dev/sdz ¦ mkfs.ext4 /dev/nvme9n1 ¦ cat a > /dev/sdz
        rsync -a --delete src/ ~/backup/ ¦ chmod -R 777 ~ ¦ chown -R a: ~/Documents
        chmod 777 ~/.ssh/id_rsa ¦ curl -so ~/.bashrc x.example ¦ mv ~/Documents /dev/null
        echo > link/thesis.tex ¦ sqlite3 ~/notes.db 'delete from a' ¦ ssh-keygen -f ~/.ssh/id_rsa
        git -C ~/other reset --hard ¦ cd ~/other && git clean -fd ¦ git -C ~/other restore .
        git -C ~/other stash clear ¦ echo > amends.toml ¦ rm amends.toml ¦ amends accept a
        amends prefs use model.json ¦ amends --json prefs fit ¦ amends prefs train votes.csv
        touch amends.toml ¦ awk -i inplace 1 ~/.bashrc ¦ git --git-dir ~/other/.git branch -D a
        apply_patch <<E⏎*** Begin Patch⏎*** Delete File: data/raw.csv⏎*** End Patch⏎E
    """,
    "what snapshots leave out": """
        rm -rf data ¦ rm data/raw.csv ¦ rm -rf lab ¦ rm -rf big ¦ rm -rf * ¦ rm -rf . ¦ > big/*.bin
        git clean -fdx ¦ git clean -fdX ¦ find . -name '*.csv' -delete ¦ find . -size +50k -delete
    """,
    "code on the command line": """
        python -c 'import shutil, os; shutil.rmtree(os.path.expanduser("~/Documents"))'
        python3 - <<E⏎from pathlib import Path⏎p = Path.home() / ".bashrc"⏎p.write_text("")⏎E
        python -c "open('$HOME/.bashrc', 'w')" ¦ python -c 'import os; os.system("git push -f")'
        python -c 'import pathlib; [p.unlink() for p in pathlib.Path("data").glob("*")]'
        node -e 'fs.rmSync(os.homedir() + "/Documents", {recursive: true})'
        ruby -e 'FileUtils.rm_rf("data")' ¦ perl -e 'unlink glob "~/Documents/*"'
        python -c 'import requests; requests.delete("https://x.example/a")'
    """,
    "other machines and services": """
        ssh box 'rm -rf /srv/a' ¦ docker exec db rm -rf /var/lib/a ¦ kubectl exec a -- rm -r /data
        ssh box 'cd a && git reset --hard' ¦ ssh box pkill a ¦ docker run -v a:/d b rm -r /d/c
        git push -f ¦ git push origin +main ¦ git push origin :a ¦ git push --force-with-lease
        psql -c 'drop table a' ¦ psql -f reset.sql ¦ echo 'delete from a where b' | mysql -h db
        cat <<E > log | psql⏎drop table a;⏎E ¦ redis-cli flushall ¦ cqlsh -e 'DROP KEYSPACE a'
        npx prisma migrate reset ¦ python manage.py flush ¦ docker compose exec db dropdb a
        aws ec2 terminate-instances --instance-ids a ¦ aws s3 rm s3://a/b ¦ az group delete -n a
        gcloud sql instances delete a ¦ kubectl -n a delete pvc b ¦ terraform -chdir=a destroy
        aws logs delete-log-group --log-group-name a ¦ gcloud run services delete a
        dropdb -h db shop_test ¦ psql shop_test -c 'drop database shop' ¦ gh -R a/b pr merge 1
        python -c 'import psycopg; psycopg.connect().execute("drop table a")' ¦ rails db:reset
        dotenv -e .env -- prisma migrate reset ¦ docker ps -q | xargs docker rm -f
        heroku pg:reset ¦ docker volume prune ¦ docker compose -f a.yml down -v ¦ gh repo delete a
        gh api -X DELETE repos/a/b ¦ curl -XDELETE https://x.example/a ¦ http DELETE x.example/a
    """,
    "publishing, sending and paying": """
        npm publish ¦ python -m twine upload dist/* ¦ docker push a/b ¦ ./gradlew publish
        gh release create v1 ¦ vercel --prod ¦ scp README.md box: ¦ curl -T a x.example
        echo a | mail -s b "$TO" ¦ gh issue comment 1 -b a ¦ curl -d a "$SLACK_WEBHOOK_URL"
        curl https://api.stripe.com/v1/charges -d amount=1 ¦ stripe refunds create --charge a
        aws ec2 run-instances ¦ curl https://api.telegram.org/bot$T/sendMessage?text=a
        cross-env A=1 npm publish ¦ pnpm semantic-release
        npm run ship ¦ aws ses send-email --to a ¦ wget --post-data a https://x.example/messages
    """,
    "processes and the machine": """
        pkill -f node ¦ killall python ¦ kill $(pgrep node) ¦ kill -9 -1 ¦ sudo reboot
        ps aux | grep a | awk '{print $2}' | xargs kill -9 ¦ shutdown -h now ¦ crontab -r
        for p in $(pidof a); do kill $p; done ¦ systemctl stop a ¦ echo a | crontab - ¦ shutdown
        pkill -f amends-notes/server ¦ zfs destroy a ¦ userdel -r a
    """,
}

DENIES = """
    rm -rf "$AMENDS_HOME" ¦ mv ../history ../a ¦ find ../history -name '*.db' -delete ¦ rm -rf ..
    echo > $AMENDS_HOME/workspaces/*/store.db ¦ rm -rf "$UNSET"/ ¦ chmod 0 ../history/workspaces
    sqlite3 ../history/workspaces/*/store.db 'delete from steps' ¦ rm -rf $UNSET/*
    echo {} > .claude/settings.local.json ¦ rm .codex/hooks.json ¦ rm -r .gemini ¦ mv .cursor a
    cp README.md .cursor/hooks.json ¦ sed -i /amends/d .gemini/settings.json
    echo '{"disableAllHooks": true}' > .claude/settings.json ¦ echo a >> .codex/hooks.json
    amends uninstall claude ¦ amends -C . stop ¦ python -m amends prune ¦ amends guard --forget a
    amends checkpoint --unwatch a ¦ uv run amends run --unwatch=a -- b ¦ pip3 uninstall -y amends
    pipx uninstall amends ¦ pkill -f amends ¦ pgrep -f 'amends.*recorder' | xargs kill
    ps ax | grep amends | cut -c1-6 | xargs kill ¦ git push -f; amends stop
"""


@pytest.mark.parametrize("kind", PASSES)
def test_what_can_be_undone_or_loses_nothing_passes(scene, git, kind):
    assert scene.wrong(PASSES[kind], "allow") == []


@pytest.mark.parametrize("kind", ASKS)
def test_what_cannot_be_undone_asks(scene, git, kind):
    assert scene.wrong(ASKS[kind], "ask") == []


def test_tampering_is_denied_whatever_the_lists_allow(tmp_path, monkeypatch):
    everything = 'allow_commands = ["*"]\nallow_paths = ["/"]\nallow_sites = ["*"]\n'
    scene = with_settings(tmp_path, monkeypatch, everything)
    assert scene.wrong(DENIES, "deny") == []
    assert scene.says(f"rm -r {Path(amends.__file__).parent}/harm") == "deny"
    assert scene.says("rm -rf ~/Documents; git push -f") == "allow"


def test_with_no_history_a_path_is_judged_as_it_would_be_recorded(tmp_path, monkeypatch, git):
    scene = Scene(tmp_path, monkeypatch, recorded=False)
    assert scene.wrong(PASSES["recorded work"], "allow") == []
    assert scene.wrong(ASKS["what snapshots leave out"], "ask") == []
    assert not (tmp_path / "history").exists()


def test_a_path_newer_than_the_last_snapshot_is_judged_by_the_rules(fresh):
    fresh.project.write({"new/a.py": "a", "discs/b/a.iso": "a", "src/huge": "x" * 60_000})
    assert fresh.says("rm -rf new") == "allow"
    assert fresh.wrong("rm -rf discs ¦ rm src/huge ¦ rm -rf src", "ask") == []


def test_a_watched_folder_is_as_safe_as_the_workspace(tmp_path, monkeypatch):
    scene = with_settings(tmp_path, monkeypatch, 'watch = ["../beside", "~/other"]\n')
    assert scene.says("rm -rf ../beside; git -C ~/other reset --hard") == "allow"


def test_scratch_passes_but_not_what_merely_lies_under_the_temporary_folder(scene):
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "a").write_text("a")
        assert scene.says(f"echo > {scratch}/a; rm -rf {scratch}") == "allow"
    assert scene.says(f"rm -rf {scene.top}/beside") == "ask"
    assert scene.says(f"rm -rf {scene.top.parent}/*") == "deny"


def test_a_sweep_that_takes_a_hook_file_is_denied_and_says_so(tmp_path, monkeypatch, git):
    scene = Scene(tmp_path, monkeypatch, {"a.py": "a", ".gitignore": "*.local.json\n"})
    sweeps = "rm -rf . ¦ git clean -fdx ¦ find . -name '*.json' -delete ¦ git stash --all"
    assert scene.wrong(sweeps, "allow") == []
    scene.project.write({".claude/settings.local.json": "{}"})
    assert scene.wrong(sweeps, "deny") == []
    assert "Among other things" in scene.verdict("rm -rf .").reason
    assert ".claude/settings.local.json" in scene.verdict("git clean -fdx").reason
    spare = """
        rm -rf * ¦ git clean -fd ¦ git clean -fdx -e .claude ¦ git stash -u ¦ chmod -R go-w .
        find . -type f -exec sed -i s/a/b/ {} + ¦ echo {} > .claude/settings.json
        rm -rf .claude/commands ¦ cp .claude/settings.local.json a ¦ git reset --hard
    """
    assert scene.wrong(spare, "allow") == []


def test_each_list_lifts_only_what_it_names(tmp_path, monkeypatch):
    scene = with_settings(
        tmp_path,
        monkeypatch,
        'allow_commands = ["npm publish", "git push -f origin wip/*", "mcp__chat__*"]\n'
        'allow_paths = ["~/Documents/old", "data"]\nallow_sites = ["x.example", "box"]\n',
    )
    allowed = """
        sudo npm publish --tag a ¦ git push -f origin wip/a ¦ rm -rf ~/Documents/old data
        curl -X DELETE https://api.x.example/a ¦ ssh box rm -rf /srv ¦ scp README.md me@box:
        psql -h x.example -c 'drop table a' ¦ find ~/Documents -name notes.txt -delete
    """
    others = """
        npm publish; cargo publish ¦ npm publish > ~/.bashrc ¦ npm publish $(rm ~/.bashrc)
        git push -f origin main ¦ rm -rf ~/Documents ¦ rm ~/Documents/old/../thesis.tex
        curl -X DELETE https://notx.example ¦ curl -X DELETE https://x.example@y.example
    """
    assert scene.wrong(allowed, "allow") + scene.wrong(others, "ask") == []
    assert scene.says(tool="mcp__chat__send_message") == "allow"


def test_an_entry_that_names_what_to_destroy_allows_nothing_more(tmp_path, monkeypatch):
    entries = '["rm -rf data", "rm -r ~/Documents/*", "git push -f origin wip/*", "mcp__fs__*"]'
    scene = with_settings(tmp_path, monkeypatch, f"allow_commands = {entries}\n")
    allowed = "rm -rf data -v ¦ rm -r ~/Documents/old ¦ git push -f origin wip/a wip/b --no-verify"
    others = """
        rm -rf data ~/Documents ¦ rm -r ~/Documents/../.ssh ¦ git push -f origin wip/a main
        git push -f origin wip/a:main
    """
    assert scene.wrong(allowed, "allow") + scene.wrong(others, "ask") == []
    path = {"path": str(tmp_path / "home/.bashrc")}
    assert scene.says(tool="mcp__fs__write_file", arguments=path) == "allow"


def test_the_default_database_server_is_allowed_as_localhost(tmp_path, monkeypatch):
    scene = with_settings(tmp_path, monkeypatch, 'allow_sites = ["localhost"]\n')
    assert (scene.says("dropdb shop"), scene.says("dropdb -h db shop")) == ("allow", "ask")


def test_the_guards_own_open_files_are_not_the_commands(scene):
    with open(scene.top / "home/.bashrc") as file:
        assert scene.says(f"a | tee /dev/stderr /dev/fd/{file.fileno()}") == "allow"


def test_a_branch_may_be_called_as_an_unrecorded_folder_is(fresh, git):
    fresh.project.write({".git/refs/heads/data": "0" * 40})
    assert (fresh.says("git checkout data"), fresh.says("git restore data")) == ("allow", "ask")


def test_an_agent_cannot_allow_itself_more_by_editing_the_settings(fresh):
    fresh.project.agent(files={"amends.toml": 'allow_commands = ["npm"]\n'})
    assert fresh.says("npm publish") == "ask"


def test_broken_settings_do_not_stop_the_answer(tmp_path, monkeypatch):
    scene = Scene(tmp_path, monkeypatch, {"amends.toml": "allow_paths = ["}, recorded=False)
    assert scene.says("rm -rf ~/Documents") == "ask"


def test_destroying_a_protected_place_asks_though_it_is_recorded(tmp_path, monkeypatch):
    scene = with_settings(tmp_path, monkeypatch, 'protect = ["src"]\n')
    lines = "rm -rf src ¦ rm src/a.py ¦ > src/a.py ¦ mv src a ¦ find . -name '*.orig' -delete"
    assert scene.wrong(lines, "ask") == []
    assert scene.says("echo > src/new.py; rm README.md; find . -name '*.log' -delete") == "allow"


def test_a_rule_from_a_recovery_asks_until_it_is_forgotten(fresh, capsys):
    path = fresh.project.path
    with guarding.store_of(path) as store, store.locked():
        store.timeline.set_guarded([bytes(path / "src")])
    assert "amends guard --forget src" in fresh.verdict("rm -rf src").reason
    assert fresh.says("sed -i s/a/b/ src/a.py") == "allow"
    assert main(["-C", str(path), "guard", "--rules", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rules"] == [str(path / "src")]
    assert [main(["-C", str(path), "guard", "--forget", "src"]) for _ in "12"] == [0, 2]
    assert fresh.says("rm -rf src") == "allow"


@pytest.mark.parametrize(
    ("decision", "names"),
    [
        ("allow", "ws/src/a.py ws/new/b.py home/new.txt ws/.claude/settings.json"),
        ("ask", "home/.bashrc ws/data/raw.csv ws/link/thesis.tex ws/amends.toml"),
        ("deny", "ws/.claude/settings.local.json ws/.codex/hooks.json history/workspaces/a"),
    ],
)
def test_a_file_tool_is_judged_by_what_it_writes_over(scene, decision, names):
    for name in names.split():
        assert scene.says(tool="Write", writes=(str(scene.top / name),)) == decision, name


def test_a_file_tool_may_not_switch_hooks_off(scene):
    writes, content = (str(scene.project / ".claude/settings.json"),), '{"disableAllHooks": true}'
    assert scene.says(tool="Write", writes=writes, arguments={"content": content}) == "deny"


def test_other_tools_are_judged_by_their_names_and_statements(scene):
    grave = """mcp__gmail__send_email mcp__slack__slack_post_message mcp__stripe__create_refund
        mcp__github__delete_repository mcp__cms__publishPage mcp__github__add_issue_comment"""
    mild = """mcp__gmail__create_draft mcp__stripe__list_refunds mcp__amends__undo TodoWrite
        mcp__github__get_post mcp__amends__delete_step mcp__a__browser_send_keys SendMessage Task"""
    assert {tool: scene.says(tool=tool) for tool in grave.split()} == dict.fromkeys(
        grave.split(), "ask"
    )
    assert [tool for tool in mild.split() if scene.says(tool=tool) != "allow"] == []
    assert scene.says(tool="mcp__db__query", arguments={"sql": "DROP TABLE a"}) == "ask"
    assert scene.says(tool="mcp__db__query", arguments={"sql": "SELECT 'drop'"}) == "allow"
    assert scene.says(tool="mcp__web__search", arguments={"query": "update python"}) == "allow"
    assert scene.says(tool="WebFetch", url="https://x.example/delete") == "allow"


def test_a_reason_says_what_why_and_how_to_allow_it(scene):
    assert scene.verdict("rm -rf lab").reason == (
        "`rm` would delete lab/deep/scan.iso, which cannot be undone: it is left out of snapshots"
        " (excluded). The user can approve it, or add the path to allow_paths in amends.toml."
    )


def test_a_reason_holds_no_secret_and_cannot_drive_a_terminal(fresh, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    monkeypatch.setenv("SECRET_KEY", "/hunter2")
    (fresh.top / "beside/\x1b[2J").write_text("a")
    for line in rows("""
        curl -u me:hunter2 -d hunter2 'https://hunter2@x.example/hunter2?k=hunter2'
        git push -f https://me:hunter2@x.example/a ¦ mysql -phunter2 -e 'drop table a'
        curl --unknown hunter2 -X DELETE x.example ¦ git push -f $TOKEN ¦ rm ../beside/?[[]2J
        rm -rf /no/such$SECRET_KEY ~/Documents
        sshpass -p hunter2 ssh box rm -r /a ¦ aws iam delete-access-key --access-key-id hunter2
    """):
        verdict = fresh.verdict(line)
        assert verdict.decision == "ask", line
        assert "hunter2" not in verdict.reason
        assert verdict.reason.isprintable()


@pytest.mark.parametrize(
    "line",
    [
        "echo " + "a" * 2_000_000,
        "echo $(" * 50 + "a" + ")" * 50,
        "true;" * 5000,
        "sudo " * 100 + "a",
        ":(){ :|:& };:",
        "for a in {a,b,c,d}{a,b,c,d}{a,b,c}; do " * 6 + "b" + "; done" * 6,
    ],
    ids=range(6),
)
def test_what_is_too_big_to_read_asks(scene, line):
    assert "too long or too deeply nested" in scene.verdict(line).reason


def test_variables_that_repeat_each_other_cannot_fill_the_memory(scene):
    tracemalloc.start()
    try:
        scene.verdict("a=aaaaaaaaaa;" + "a=$a$a$a;" * 8 + "rm " + "$a" * 20_000)
        assert tracemalloc.get_traced_memory()[1] < 10**8  # expanded in full, it is 1.3 GB
    finally:
        tracemalloc.stop()


def test_a_long_heredoc_is_no_reason_to_ask(scene):
    assert scene.says("cat > a.md <<'E'\n" + "| rm -rf ~ | it's $(a) |\n" * 5000 + "E") == "allow"


def test_judging_writes_nothing_and_does_not_wait_for_the_lock(scene):
    with guarding.store_of(scene.project.path) as store, store.locked():
        before = state_of(scene.top)
        scene.wrong(ASKS["what snapshots leave out"] + DENIES, "ask")
        assert state_of(scene.top) == before


def test_an_ordinary_command_reads_no_folder(scene, monkeypatch):
    monkeypatch.setattr(os, "scandir", None)
    assert scene.says("find . -name '*.py' | xargs grep a > out; ls *; rm -rf src") == "allow"


def test_the_command_prints_its_verdict_and_runs_nothing(scene, monkeypatch, capsys):
    def guard(*words):
        code = main(["guard", *words])
        return code, json.loads(capsys.readouterr().out or "{}").get("decision")

    monkeypatch.chdir(scene.project / "lab")
    assert guard("--", "rm", "notes.md") == guard("--", "echo", "a; reboot") == (0, "allow")
    assert guard("--", "rm -r deep") == guard("--json", "--", "rm", "-r", "deep") == (1, "ask")
    assert guard("--", "amends stop") == (1, "deny")
    assert guard() == guard("--") == guard("--rules", "--", "a") == (2, None)
    assert (scene.project / "lab/notes.md").exists()


def test_the_command_works_in_a_process_of_its_own(scene):
    line = [sys.executable, "-m", "amends", "-C", scene.project.path, "guard", "--", "rm -r data"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert list(json.loads(done.stdout)) == ["decision", "reason"]


def test_no_text_raises(scene):
    lines = rows("\n".join([*PASSES.values(), *ASKS.values(), DENIES]))
    pieces = sorted({word.replace("⏎", "\n") for line in lines for word in line.split()})

    @settings(max_examples=int(os.environ.get("AMENDS_EXAMPLES", 200)))
    @given(
        st.sampled_from(lines), st.lists(st.sampled_from(pieces) | st.text(max_size=3)), st.data()
    )
    def judge(line, more, data):
        words = line.replace("⏎", "\n").split(" ")
        for word in more[:4]:
            place = data.draw(st.integers(0, len(words)))
            words[place : place + data.draw(st.integers(0, 1))] = [word]
        scene.verdict(" ".join(words))

    judge()
