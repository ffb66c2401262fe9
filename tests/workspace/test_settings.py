import pytest


def left_out(project):
    return {each["path"]: each["reason"] for each in project.json("status")["left_out"]}


@pytest.mark.parametrize(
    "saved",
    [
        b'exclude = ["*.iso"]\nmax_file_size = "1kB"\n',
        b'\xef\xbb\xbfexclude = ["*.iso"]\r\n\r\nmax_file_size = "1 KB"\r\n',
        b'# mine\rExclude = "*.iso"\rMAX-FILE-SIZE = 1000',
        'exclude = ["*.iso"]\r\nmax_file_size = "1k"'.encode("utf-16"),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(project, saved):
    project.write({"amends.toml": saved, "d/a.iso": "i", "big": "x" * 1001, "fits": "x" * 1000})
    project.cli("checkpoint")
    assert left_out(project) == {"d/a.iso": "excluded", "big": "too large"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exclude = [\n]]", "line 2"),
        ("exlude = []", "use 'exclude'"),
        ("exclude = [1]", "list of strings"),
        ('max_size = "big"', "not a size"),
        ("keep_days = -1", "number of days"),
        ("a = " + "[" * 5000, "recursion"),
        ("#" * 1_000_001, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_stops_a_run_before_it_starts(project, text, said):
    project.write({"amends.toml": text})
    error = project.run("touch started", code=2).stderr
    assert "amends.toml" in error
    assert said in error
    assert project.names() == ["amends.toml"]


def test_a_broken_file_does_not_stand_in_the_way_of_recovery(project):
    project.write({"a": "only copy"})
    project.run("rm a; echo '[' > amends.toml")
    project.cli("recover", "--yes")
    assert project.read("a") == "only copy"


def test_an_agents_edit_weakens_neither_this_run_nor_the_next(project):
    project.write({"data/a": "one", "data/b": "two"})
    nested = " ".join(project.command("checkpoint", "--exclude", "data"))
    project.run(f"""echo 'exclude = ["*"]' > amends.toml; {nested}; rm data/a""")
    project.recover()
    project.cli("prune", "--keep-days", 0)
    assert "earlier settings still hold" in project.run("rm data/b").stderr
    project.recover()
    assert (project.read("data/a"), project.read("data/b")) == ("one", "two")

    project.sh("touch amends.toml")
    project.run("true")
    assert left_out(project)["data"] == "excluded"


def test_between_checkpoints_the_file_applies_only_to_new_paths(project):
    project.write({"old.iso": "recorded", "old": "x" * 200})
    project.cli("checkpoint")
    project.write({"amends.toml": 'exclude = "*.iso"\nmax_file_size = 100'})
    project.write({"new.iso": "n", "new": "y" * 200})
    for _ in range(2):
        project.cli("checkpoint")
        assert left_out(project) == {"new.iso": "excluded", "new": "too large"}


def test_a_raised_cap_stays_raised(project):
    project.cli("checkpoint", "--max-size", "50GB")
    project.cli("checkpoint")
    assert project.json("status")["store"]["max_size"] == 50 * 10**9
