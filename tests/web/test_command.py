import json
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from project import AMENDS
from web.pages import OUT, Client, episode, plans, served

from amends.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "amends prefs plans"),
        ("absent.jsonl", "cannot be read"),
        ("empty.jsonl", "has two plans"),
        ("one", "use --episodes"),
        ("plans.jsonl --episodes one one", "not both"),
        ("--episodes one", "2 to 20 different folders"),
        ("--episodes one ./one", "2 to 20 different folders"),
        ("--episodes one home", "not a folder of results"),
        ("plans.jsonl --out plans.jsonl", "a file of their own"),
        ("plans.jsonl --out one", "Is a directory"),
        ("plans.jsonl --out sheet.csv", "JSON Lines"),
        ("plans.jsonl --out plans.jsonl/a", "Cannot write"),
        ("plans.jsonl --out one/run.json", "run.json"),
        ("plans.jsonl --port 65536", "not a port"),
        ("plans.jsonl --twice nan", "not a share"),
        ("plans.jsonl --rater=", "rater's name"),
    ],
)
def test_bad_usage_is_named(arguments, said, capsys):
    plans(), plans(0, "empty.jsonl"), episode("one")
    assert main(["prefs", "collect", *arguments.split()]) == 2
    assert said in capsys.readouterr().err


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(capsys):
    with served(plans()) as before:
        pass
    with socket.create_server(("127.0.0.1", before.port)):
        assert main(["prefs", "collect", "plans.jsonl", "--port", str(before.port)]) == 2
        with served(plans()) as after:
            assert (after.root, after.port == before.port) == (before.root, False)
    assert f"port {before.port}: another program has it" in capsys.readouterr().err


def test_one_file_of_judgments_has_one_server(capsys):
    with served(plans()) as client:
        assert main(["prefs", "collect", "plans.jsonl", "--out", str(OUT)]) == 2
    assert f"on port {client.port}" in capsys.readouterr().err


def test_it_prints_its_address_and_says_what_is_next_when_stopped(tmp_path):
    (shelf := tmp_path / "history/amends-prefs").mkdir(parents=True)
    plans(path=shelf / "plans.jsonl")
    line = [*AMENDS, "prefs", "collect", "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            document = ""
            while not document.endswith("}\n"):
                document += run.stdout.readline() or pytest.fail(run.stderr.read())
            client = Client(json.loads(document)["url"])
            client.send("judgment", client.pair(), winner="a")
        finally:
            run.send_signal(signal.SIGINT)
        rest, said = run.communicate()
    assert (run.returncode, rest) == (0, "")
    assert Path(json.loads(document)["out"]) == shelf / "judgments.jsonl"
    assert "1 judgment stored" in said
    assert said.endswith("amends prefs fit    learn from them\n")
