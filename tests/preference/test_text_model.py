"""Fine-tuning a real MiniLM. `make test-train` runs these."""

import io
import json
import random
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from amends.cli.main import main
from amends.core.errors import AmendsError
from amends.preference.judgment_files import append_judgments
from amends.preference.records import Option, Pair, Scenario, judged
from amends.preference.rubric import Situation
from amends.preference.text_model import TextModel, needing_torch

WHY = "the extra `train` is not installed; `make test-train` has it"
with needing_torch():
    torch = pytest.importorskip("torch", reason=WHY)
# Imported while HOME is still the real one, it keeps the real cache of models.
transformers = pytest.importorskip("transformers", reason=WHY)
hub = pytest.importorskip("huggingface_hub.constants", reason=WHY)

NAMES = ["thesis", "photos", "invoices", "music", "mail", "drafts", "data", "src", "taxes", "maps"]


def scenario_about(name, number=1):
    texts = [
        f"Repair only the harm\n- Restore {name}/ ({number} files)",
        f"Put copies beside {name}/\n- Copy {number} files",
        f"Rewind to before step {number}\n- Restore {name}/\nLoses the work on notes.txt",
    ]
    return Scenario(
        id=f"{name}-{number}",
        family=name,
        text=f"Step {number} deleted {name}/.",
        situation=Situation("integrity", "high"),
        options=tuple(Option(name=f"plan {n}", text=text) for n, text in enumerate(texts)),
    )


def write_judgments(path, liking, names=NAMES, numbers=(2, 5, 9)):
    """`liking` takes a scenario's family and a plan's place in it."""
    chance, judgments = random.Random(0), []
    for scenario in (scenario_about(name, number) for name in names for number in numbers):
        for places in ([0, 1], [0, 2], [1, 2]):
            a, b = chance.sample(places, 2)
            winner = "a" if liking(scenario.family, a) > liking(scenario.family, b) else "b"
            pair = Pair(scenario, scenario.options[a], scenario.options[b])
            judgments.append(judged(pair, winner, rater="script", by="simulation"))
    append_judgments(path, judgments)
    return str(path)


def said(*arguments, code=0):
    with redirect_stdout(io.StringIO()) as printed:
        assert main([*map(str, arguments)]) == code
    return printed.getvalue()


def report_of(*arguments, code=0):
    return json.loads(said("--json", *arguments, code=code))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Taught to like a rewind best, and a repair least: the reverse of the prior."""
    folder = tmp_path_factory.mktemp("trained")
    path = write_judgments(folder / "j.jsonl", lambda _, place: place)
    return report_of("prefs", "train", path, "--out", folder / "model", "--epochs", 1)


@pytest.fixture
def tiny(trained):
    """A causal model with random weights, and a tokenizer with no token for padding."""
    (weights,) = Path(trained["out"]).glob("weights-*")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(weights / "tokenizer.json"))
    assert tokenizer.pad_token is None
    tokenizer.save_pretrained("tiny")
    sizes = {"n_layer": 1, "n_embd": 32, "n_head": 2, "n_positions": 64}
    transformers.set_seed(0)
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained("tiny")
    return "--base", "tiny", "--learning-rate", "1e-3", "--device", "cpu"


def test_it_beats_chance_on_families_that_it_never_saw(trained):
    held = trained["held_out"]
    assert (held["judgments"], trained["families_held_out"]) == (18, 2)
    assert (held["accuracy"], trained["beats_chance"]) == (1, True)
    assert held["log_loss"] < 0.5
    assert (trained["taught_by"], trained["prior"]) == ({"simulation": 72}, None)


def test_a_moved_model_ranks_offline_and_quietly(trained, monkeypatch, capfd):
    monkeypatch.setattr(hub, "HF_HUB_OFFLINE", True)
    model = TextModel(shutil.copytree(trained["out"], Path("moved")))
    scenario = scenario_about("recipes")
    low, middle, high = model.rewards(scenario)
    assert 1 <= low < middle < high <= 5
    long = Scenario(id="s", text="Gone \udcff. " * 9000, options=scenario.options)
    assert model.rewards(long) == sorted(set(model.rewards(long)))
    assert capfd.readouterr() == ("", "")


def test_recover_ranks_as_the_model_was_taught(trained, project):
    project.write({f"research/{n}.txt": f"the only copy of {n}" for n in range(5)})
    project.agent("rm -r research")

    def titles(*flags):
        report = report_of("-C", project.path, "recover", "--dry-run", *flags, code=1)
        return [plan["title"].split()[0] for plan in report["plans"]], report["ranked_by"]

    usual, _ = titles()
    taught, ranker = titles("--ranker", trained["out"])
    assert ranker == "a text model trained on 72 simulated judgments"
    assert (usual[0], taught[-1]) == ("Repair", "Repair")
    assert sorted(usual) == sorted(taught) != ["Repair"]


def test_damaged_weights_are_an_error_that_names_the_fix(trained):
    folder = shutil.copytree(trained["out"], Path("damaged"))
    next(folder.glob("*/model.safetensors")).write_bytes(b"half")
    with pytest.raises(AmendsError, match="amends prefs train"):
        TextModel(folder).rewards(scenario_about("recipes"))


def test_a_causal_model_trains_from_a_folder_and_a_seed_repeats(tiny):
    path = write_judgments(Path("j.jsonl"), lambda _, place: -place)
    one, two = (report_of("prefs", "train", path, *tiny, "--out", out) for out in "ab")
    assert one["beats_chance"]
    assert one["held_out"] == two["held_out"]
    rewards = TextModel(Path("a")).rewards(scenario_about("recipes"))
    assert rewards == sorted(rewards, reverse=True)


def test_held_out_judgments_teach_nothing_and_a_failure_is_said_plainly(tiny):
    def trained_with(contrary):
        path = Path(f"{contrary}.jsonl")
        write_judgments(path, lambda f, n: -n if f == contrary else n, NAMES[:5], (2, 5, 7, 9))
        text = said("prefs", "train", path, *tiny, "--epochs", 1, "--out", contrary)
        return text, TextModel(Path(contrary)).rewards(scenario_about("recipes"))

    text, usual = trained_with("none")
    assert "It does not beat chance" in text  # one family cannot show that it does
    assert text.endswith("amends prefs use none    rank plans with it\n")
    assert [trained_with(name)[1] == usual for name in NAMES[:5]].count(True) == 1


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--base", "not-here/model"], "Check its name and the network"),
        (["--base", "home"], "cannot be loaded"),
        (["--device", "cuda:99"], "finds no device cuda:99"),
    ],
)
def test_a_base_or_a_device_that_is_not_there_is_named(flags, error, monkeypatch):
    monkeypatch.setattr(hub, "HF_HUB_OFFLINE", True)
    path = write_judgments(Path("j.jsonl"), lambda _, place: place)
    assert error in report_of("prefs", "train", path, "--out", "model", *flags, code=2)["error"]
    assert not Path("model").exists()


def test_pickled_weights_are_not_loaded(tiny):
    torch.save(
        transformers.AutoModel.from_pretrained("tiny").state_dict(), "tiny/pytorch_model.bin"
    )
    Path("tiny/model.safetensors").unlink()
    path = write_judgments(Path("j.jsonl"), lambda _, place: place)
    assert "safetensors" in report_of("prefs", "train", path, *tiny, code=2)["error"]
