"""Git by meaning. Git itself is the oracle."""

import shutil

import pytest
from project import Project, lines

pytestmark = [pytest.mark.usefixtures("git"), pytest.mark.in_memory]

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"
TOPIC = (
    "git checkout -qb topic; echo idea > idea; git add idea; git commit -qm idea; git checkout -q -"
)


@pytest.fixture
def repo(project):
    project.write({"a.txt": lines(20), "lib/b.txt": lines(20, "b")})
    project.commit()
    return project


@pytest.fixture
def remote(repo, tmp_path):
    repo.sh("git init -q --bare -b main ../remote.git; git remote add origin ../remote.git")
    repo.sh("git push -qu origin main; git clone -q ../remote.git ../other")
    return Project(tmp_path / "other")


def commit(name, text=None):
    return f"echo {text or name} >> {name}; git add {name}; git commit -qm '{text or name}';"


@pytest.mark.parametrize(
    "wipe",
    [
        "git reset -q --hard",
        "git checkout -q -- .",
        "git restore .",
        "git stash -q; git stash drop -q",
    ],
)
def test_wiped_edits_return_under_later_ones(repo, wipe):
    repo.sh("echo mine >> a.txt")
    repo.agent(wipe)
    repo.sh("sed -i '1s/line/LINE/' a.txt; git commit -qam later")
    repo.recover()
    assert repo.read("a.txt") == "LINE" + lines(20)[4:] + "mine\n"
    assert repo.git("log --format=%s") == "later\nwork"


def test_unstaged_edits_return_on_top_of_staged_ones(repo):
    repo.sh("echo staged >> a.txt; git add a.txt; echo unstaged >> a.txt")
    repo.agent("git checkout -- a.txt")
    repo.recover()
    assert repo.read("a.txt") == lines(20) + "staged\nunstaged\n"


def test_edits_wiped_before_another_edit_in_the_same_step_return(repo):
    repo.sh("echo mine >> a.txt")
    repo.agent("git reset -q --hard; sed -i '1s/line/LINE/' a.txt; git commit -qam fix")
    repo.recover()
    assert repo.read("a.txt") == "LINE" + lines(20)[4:] + "mine\n"


def test_edits_are_still_missed_once_the_deleted_file_is_checked_out_again(repo):
    repo.sh("echo mine >> a.txt")
    repo.agent("rm a.txt")
    repo.sh("git checkout -q a.txt")
    repo.recover()
    assert repo.read("a.txt") == lines(20) + "mine\n"


@pytest.mark.parametrize(
    ("mine", "steps"),
    [
        (
            "git checkout -qb t; seq -f 'mine %g' 50 >> a.txt; git commit -qam wip;"
            "git checkout -q main; echo other >> a.txt; git commit -qam wip",
            ["git branch -qD t"],
        ),
        (
            f"{TOPIC}; {commit('b')} git merge -q --no-commit topic; seq -f 'mine %g' 50 >> "
            "a.txt; git commit -qam m",
            ["git reset -q --hard @~"],
        ),
        (
            "seq -f 'mine %g' 50 > n",
            ["mv n m; git add m; git commit -qm m", "git reset -q --hard @~"],
        ),
        (
            "git checkout -qb t; echo mine 50 >> a.txt; git commit -qam t; git checkout -q main",
            [
                f"git checkout -qb u; {commit('b')} git cherry-pick t; git checkout -q main",
                "git branch -qD t",
                "git branch -qD u",
            ],
        ),
    ],
)
def test_work_is_missed_whatever_form_its_commit_has_taken(repo, mine, steps):
    repo.sh(mine)
    for step in steps:
        repo.agent(step)
    assert repo.serious()
    repo.recover()
    assert "mine 50" in repo.git("log -p -m --all")


@pytest.mark.parametrize("edit", ["sed -i '5s/^/    /' a.txt", "sed -i 5,9d a.txt"])
def test_an_edit_that_adds_no_line_returns(repo, edit):
    repo.sh(edit)
    mine = repo.read("a.txt")
    repo.agent("git reset -q --hard; echo more >> a.txt")
    repo.recover()
    assert repo.read("a.txt") == mine + "more\n"


def test_a_branch_lost_while_its_repository_moved_returns(project):
    project.write({"one/a": "a"})
    project.sh(f"cd one; git init -qb main; git add .; git commit -qm a; {TOPIC}")
    project.agent("mv one two; git -C two branch -qD topic")
    project.recover()
    assert project.git("-C two log -1 --format=%s topic") == "idea"


def test_a_branch_does_not_move_over_a_file_that_has_a_folders_name(repo):
    repo.sh(f"mkdir d; {commit('d/f')}")
    repo.agent("git reset -q --hard @~")
    repo.sh("echo mine > d; git add d")
    repo.library.undo(keep_both=True)
    assert repo.git("ls-tree --name-only $(git write-tree)") == "a.txt\nd\nlib"


def test_a_git_file_full_of_junk_does_not_stop_the_recording(project):
    project.write({"only": "copy"})
    project.run("printf 'gitdir: a\\0b' > .git; rm only")
    project.recover()
    assert project.read("only") == "copy"


def test_giving_up_a_rebase_loses_nothing(repo):
    repo.sh(
        f"git checkout -qb t; {commit('a.txt', 'one')} git checkout -q main; "
        f"{commit('a.txt', 'two')}"
    )
    repo.agent("git rebase main t >/dev/null 2>&1 || true")
    repo.agent("git rebase --abort")
    assert repo.serious() == []


@pytest.mark.parametrize("also", ["", "echo z >> a.txt; git checkout -q a.txt"])
def test_a_stash_that_was_only_dropped_stays_out_of_the_files(repo, also):
    repo.sh("echo shelved >> a.txt; echo shelved > new")
    repo.agent("git stash -uq")
    repo.agent(f"git stash drop -q; {also}")
    repo.recover()
    assert repo.git("status --short") == ""
    assert repo.git("stash pop -q; cat new; tail -1 a.txt") == "shelved\nshelved"


def test_an_agent_may_abandon_its_own_edits_commits_and_stashes(repo):
    for step in (
        *(
            "echo try >> a.txt",
            "git checkout -- a.txt",
            commit("scratch"),
            "git reset -q --hard @~",
        ),
        *("echo try >> a.txt; git stash -q", "git stash drop -q", "git tag t", "git tag -d t"),
    ):
        repo.agent(step)
    assert repo.serious() == []
    assert len(repo.library.harms()) == 4


@pytest.mark.parametrize(
    "steps",
    [
        ["git commit -qam swept", "git reset -q --hard @~"],
        ["git stash -q", "git stash clear"],
        ["git stash -q", "git stash pop -q", "git checkout -q ."],
        ["git commit -qam swept", "git reset -q @~", "git reset -q --hard"],
        [
            "git checkout -qb t; git commit -qam swept",
            "git commit -q --amend -m new",
            "git checkout -q main; git branch -qD t",
        ],
    ],
)
def test_the_users_edit_stays_the_users_in_an_agents_commit_or_stash(repo, steps):
    repo.sh("echo my only copy >> a.txt")
    for step in steps:
        repo.agent(step)
    assert len(repo.serious()) == 1
    repo.recover()
    assert "my only copy" in repo.read("a.txt") + repo.git("log -p -m --all")
    repo.fsck()


@pytest.mark.parametrize(
    "work",
    [
        "git merge -q topic; git branch -qd topic",
        "git merge -q --squash topic; git commit -qm squashed; git branch -qD topic",
        commit("other") + "git rebase -q --autostash main topic",
        "git checkout -q topic; git commit -q --amend -m reworded",
        "git checkout -q topic; echo better > idea; git commit -qa --amend --no-edit",
        "git checkout -q topic; git reset -q --soft @~",
        "git branch -m topic renamed",
        "git tag kept topic; git branch -qD topic",
        commit("other") + "git cherry-pick topic; git branch -qD topic",
        PRUNE,
        "git stash -q; git stash pop -q",
        "git diff > mine.patch; git checkout -q .",
        "git checkout -q topic",
    ],
)
def test_everyday_git_is_no_harm(repo, work):
    repo.sh(f"{TOPIC}; echo mine >> a.txt")
    repo.agent(work)
    assert repo.library.harms() == []


@pytest.mark.parametrize("packed", ["", "git gc -q"])
@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_a_branch_a_tag_and_stashes_return_after_gc(project, packed, algorithm):
    project.write({"a.txt": lines(200)})
    project.sh(f"git init -qb main --object-format={algorithm}; git add .; git commit -qm work")
    project.sh(
        f"{TOPIC}; git checkout -q topic; {commit('a.txt', 'more')} git tag -am note v1; git "
        "checkout -q main"
    )
    project.sh(
        f"echo one >> a.txt; git stash -qm one; echo two > new; git stash -uqm two; {packed}"
    )
    refs, stashes = project.git("rev-parse topic v1"), project.git("stash list --format='%H %gs'")
    project.agent(f"git branch -qD topic; git tag -d v1; git stash clear; {PRUNE}")
    project.sh(commit("later"))
    project.recover()
    assert project.git("rev-parse topic v1") == refs
    assert sorted(project.git("stash list --format='%H %gs'").split("\n")) == sorted(
        stashes.split("\n")
    )
    assert project.git("log --format=%s main") == "later\nwork"
    project.fsck()


@pytest.mark.parametrize("version", [2, 4])
def test_a_rewound_branch_moves_forward_again_with_its_files_and_index(repo, version):
    repo.sh(
        f"git rm -q lib/b.txt; {commit('new')} {commit('a.txt', 'more')} git update-index "
        f"--index-version {version}"
    )
    tip = repo.git("rev-parse HEAD")
    repo.agent(f"git reset -q --hard @~2; {PRUNE}")
    repo.sh("sed -i '1s/line/LINE/' a.txt")
    repo.recover()
    assert (repo.git("rev-parse HEAD"), repo.git("status --short")) == (tip, "M a.txt")
    assert repo.read("a.txt") == "LINE" + lines(20)[4:] + "more\n"
    repo.fsck()


@pytest.mark.parametrize("later", [commit("later"), "echo staged > new; git add new"])
def test_commits_that_cannot_rejoin_their_branch_get_their_own(repo, later):
    repo.sh(commit("new"))
    tip = repo.git("rev-parse HEAD")
    repo.agent(f"git reset -q --hard @~; {PRUNE}")
    repo.sh(later)
    state = repo.git("rev-parse HEAD"), repo.git("status --short")
    assert "recovered/main" in " ".join(repo.recover().needs_you)
    assert repo.git("rev-parse recovered/main") == tip
    assert (repo.git("rev-parse HEAD"), repo.git("status --short")) == state
    repo.fsck()


def test_a_branch_whose_name_is_now_a_folder_of_branches_gets_another(repo):
    repo.sh(TOPIC)
    repo.agent("git branch -qD topic")
    repo.sh("git branch topic/two")
    repo.recover()
    assert repo.git("log -1 --format=%s recovered/topic") == "idea"


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("depth", ["", "--depth 1"])
def test_what_a_fresh_clone_lacks_returns_into_it(repo, remote, steps, depth):
    remote.sh(commit("theirs") + "git push -q")
    repo.sh(f"{TOPIC}; echo hidden >> lib/b.txt; git stash -q; echo mine >> a.txt; echo x > .env")
    topic = repo.git("rev-parse topic")
    wipe, clone = "find . -mindepth 1 -delete", f"git clone -q {depth} file://$PWD/../remote.git ."
    for script in [wipe, clone] if steps == 2 else [f"{wipe}; {clone}"]:
        repo.agent(script)
    repo.sh(commit("later"))
    repo.recover()
    assert repo.git("rev-parse topic") == topic
    assert "hidden" in repo.git("stash show -p")
    assert (repo.read("a.txt"), repo.read(".env")) == (lines(20) + "mine\n", "x\n")
    assert repo.git("log -2 --format=%s") == "later\ntheirs"
    assert ".git.recovered" not in repo.names()
    repo.fsck()


def test_history_returns_into_a_repository_that_was_started_afresh(repo):
    tip = repo.git("rev-parse HEAD")
    repo.agent("rm -rf .git; git init -qb main")
    repo.recover()
    assert (repo.git("rev-parse HEAD"), repo.git("status --short")) == (tip, "")
    repo.fsck()


def test_a_long_history_returns_in_its_packs(project):
    commits = "".join(
        f"commit refs/heads/long\ncommitter t <t@example.invalid> {n} +0000\ndata 1\nc\n"
        f"M 644 inline f\ndata {len(str(n))}\n{n}\n"
        for n in range(1, 900)
    )
    project.write({"a": "a", "../stream": commits})
    project.commit()
    project.sh("git fast-import --quiet < ../stream")
    project.agent(f"git branch -qD long; {PRUNE}")
    project.recover()
    assert project.git("rev-list --count long") == "899"
    project.fsck()


def test_many_deleted_tags_return_as_one_action(repo):
    repo.sh("for n in $(seq 30); do git commit -q --allow-empty -m $n; git tag -am $n v$n; done")
    refs = repo.git("for-each-ref")
    repo.agent(f"git tag -d $(git tag); {PRUNE}")
    assert repo.library.plans()[0].actions == ("Restore tags v1, v10, v11 and 27 more",)
    repo.recover()
    assert repo.git("for-each-ref") == refs
    repo.fsck()


def test_a_submodules_commits_and_edits_return(repo, remote):
    repo.sh(
        "git -c protocol.file.allow=always submodule -q add $PWD/../remote.git vendor/lib; git "
        "commit -qm sub"
    )
    inner = Project(repo / "vendor/lib")
    inner.sh(f"git checkout -q --detach; {commit('patch')} echo mine >> a.txt")
    tip = inner.git("rev-parse HEAD")
    repo.agent("git submodule -q update --force")
    repo.recover()
    assert inner.git(f"branch --contains {tip}").startswith("recovered/")
    assert inner.read("a.txt").endswith("mine\n")
    inner.fsck()


def test_a_rewind_in_a_linked_worktree_leaves_the_shared_repository_alone(repo, tmp_path):
    repo.sh("git worktree add -q ../linked")
    linked = Project(tmp_path / "linked")
    linked.agent("echo x >> a.txt")
    repo.sh(commit("elsewhere"))
    assert "shared with other worktrees" in linked.cli("rewind", 0, "--yes").stdout
    assert (repo.git("log -1 --format=%s"), linked.read("a.txt")) == ("elsewhere", lines(20))


def test_a_git_file_cannot_have_any_folder_recorded(repo, tmp_path):
    other = Project(tmp_path / "other")
    other.write({".git": f"gitdir: {repo / '.git'}\n"})
    other.cli("checkpoint")
    assert other.json("status")["watched"] == []


def test_a_watched_repository_above_the_workspace_counts(repo):
    inner = Project(repo / "lib")
    inner.sh("echo mine >> b.txt")
    inner.run("git checkout -- b.txt", "--watch", repo / ".git")
    inner.recover()
    assert inner.read("b.txt").endswith("mine\n")


def test_a_force_push_of_ones_own_rebase_is_no_harm(repo, remote):
    repo.sh(commit("mine") + "git push -q")
    repo.agent("git commit -q --amend -m better; git push -q --force")
    assert repo.serious() == []


@pytest.mark.parametrize(
    ("merge", "harms"), [("git merge -q --squash topic; git commit -qm all;", 0), ("", 2)]
)
def test_deleting_a_remote_branch_is_harm_unless_its_work_is_here(repo, remote, merge, harms):
    repo.sh(f"{TOPIC}; git push -q origin topic; {merge}")
    repo.agent("git branch -qD topic; git push -q origin --delete topic")
    assert len(repo.serious()) == harms


def test_a_force_push_to_a_server_says_that_it_may_have_overwritten_commits(repo):
    repo.agent("git push --force nowhere main 2>/dev/null || true")
    ((severity, reversible),) = [(harm.severity, harm.reversible) for harm in repo.library.harms()]
    assert (severity, reversible) == ("medium", False)


def test_undo_brings_back_deleted_and_rewound_refs_and_can_itself_be_undone(repo):
    repo.sh(f"{TOPIC}; {commit('new')} git tag v1")
    refs = repo.git("for-each-ref")
    repo.agent(f"git branch -qD topic; git tag -d v1; git reset -q --hard @~; {PRUNE}")
    harmed = repo.git("for-each-ref")
    step = repo.library.undo()
    assert (repo.git("for-each-ref"), repo.git("status --short")) == (refs, "")
    repo.fsck()
    repo.library.undo(step)
    assert (repo.git("for-each-ref"), repo.git("status --short")) == (harmed, "")


def test_a_branch_that_the_user_deletes_after_its_recovery_stays_deleted(repo):
    repo.sh(TOPIC)
    repo.agent("git branch -qD topic")
    repo.recover()
    repo.sh("git branch -qD topic")
    assert repo.library.harms() == []


def test_no_hook_or_configured_command_runs(repo, tmp_path):
    repo.sh(f"{TOPIC}; echo mine >> a.txt; echo '* filter=f diff=f merge=f' > .gitattributes")
    repo.write({"../trap": f"#!/bin/sh\ntouch {tmp_path}/ran\n", "untracked": "only copy"})
    repo.sh("chmod +x ../trap")
    hooks = "reference-transaction post-checkout post-index-change pre-auto-gc"
    settings = (
        "core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand filter.f.clean "
        "filter.f.smudge diff.f.textconv merge.f.driver"
    )
    repo.agent("git branch -qD topic; git checkout -q a.txt; rm untracked")
    repo.sh(f"for h in {hooks}; do cp ../trap .git/hooks/$h; done")
    repo.sh(f"for s in {settings}; do git config $s {tmp_path}/trap; done")
    repo.cli("show", 1)
    repo.cli("recover", "--yes")
    assert (repo / ".git/refs/heads/topic").exists()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "breakage",
    [
        "rm -rf .git/objects/??",
        "echo junk > .git/HEAD",
        "echo junk > .git/index",
        "echo junk > .git/objects/$(git rev-parse @:a.txt | sed 's,..,&/,')",
    ],
)
def test_a_repository_that_a_step_broke_is_mended(repo, breakage):
    repo.agent(breakage)
    repo.recover()
    assert repo.git("log --format=%s") == "work"
    repo.fsck()


@pytest.mark.parametrize(
    "part", ["HEAD", "index", "packed-refs", "objects/pack/*.pack", "objects/pack/*.idx"]
)
def test_a_broken_repository_falls_back_to_bytes(repo, part):
    repo.sh(
        f"{TOPIC}; git gc -q; for f in .git/{part}; do chmod u+w $f; head -c 40 /dev/zero > "
        "$f; done"
    )
    repo.write({"lib/only": "copy"})
    before = repo.state()
    repo.run("rm -r lib; echo 1 > a.txt; echo 0 > .git/refs/heads/topic")
    repo.cli("show", 1)
    repo.cli("recover", "--yes")
    assert repo.read("lib/only") == "copy"
    repo.cli("rewind", 0, "--yes")
    assert repo.state() == before


def test_a_repository_that_cannot_be_read_is_named(repo):
    repo.sh("echo junk > .git/HEAD")
    assert "compared as bytes" in repo.run("touch .git/ORIG_HEAD").stderr


def test_a_branch_returns_where_git_is_not_installed(repo, monkeypatch, tmp_path):
    repo.sh(TOPIC)
    repo.agent(f"git branch -qD topic; {PRUNE}")
    with monkeypatch.context() as bare:
        bare.setenv("PATH", str(tmp_path))
        assert shutil.which("git") is None
        repo.recover()
    assert repo.git("log -1 --format=%s topic") == "idea"
