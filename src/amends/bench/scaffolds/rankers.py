"""Which reward model ranks the plans in each scaffold."""

import os
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from amends.bench.results import Scaffold, ScaffoldKind
from amends.core.errors import UsageError
from amends.llm.endpoints import resolve
from amends.preference import choosing
from amends.preference.embedded import PRIOR, Fitted, Weighted, read_model
from amends.preference.records import Option, Scenario
from amends.preference.rewards import RewardModel
from amends.preference.rubric import DIMENSIONS

MOST_PLANS = 20

_EVEN = Weighted("the rubric with equal weights", lambda _: dict.fromkeys(DIMENSIONS, 1.0))


def scaffold_of(
    kind: ScaffoldKind,
    plans: int,
    *,
    judge: str | None,
    ranker: str | None,
    planner: str | None,
    url: str | None,
) -> tuple[Scaffold, bytes]:
    """With the embedded model's weights, if it has any: they go with each job, to any machine."""
    if not 2 <= plans <= MOST_PLANS:
        raise UsageError(f"A scaffold chooses among 2 to {MOST_PLANS} plans.")
    plain, weights = Scaffold(kind=kind, plans=plans, planner=planner, url=url), b""
    if kind == "base":
        return msgspec.structs.replace(plain, plans=plans if planner else 1), weights
    name = judge if kind == "rubric" else ranker or choosing.name_in_use()
    if name and (kind == "rubric" or choosing.is_judge(name)):
        return msgspec.structs.replace(plain, ranker=f"the judge {name}", judge=name), weights
    model, folder = choosing.model_named(name) if name else _EVEN, None
    if name and model is not PRIOR:
        path = Path(name).expanduser().absolute()
        if path.is_dir():
            folder, learned = str(path), ascii(sorted(map(_stamp, path.iterdir()))).encode()
        else:
            fitted = read_model(path)
            learned = weights = msgspec.json.encode(
                Fitted(taught_by=fitted.taught_by, weights=fitted.weights)
            )
        words = f"{model.name} ({sha256(learned).hexdigest()[:8]})"
    else:
        words = model.name
    if planner and not folder:
        raise UsageError(
            f"Written plans have no measured scores, so {model.name} cannot rank them.\n"
            "Give --ranker the folder of `amends prefs train`, or leave out --planner."
        )
    return msgspec.structs.replace(plain, ranker=words, text_model=folder), weights


def ranker_of(scaffold: Scaffold, weights: bytes) -> RewardModel:
    if scaffold.judge:
        from amends.preference.judge import Judge

        return Judge(scaffold.judge, scaffold.url)
    if scaffold.text_model:
        return _loaded(scaffold.text_model)
    if weights:
        return msgspec.json.decode(weights, type=Fitted).model
    return _EVEN if scaffold.kind == "rubric" else PRIOR


def require(scaffold: Scaffold, weights: bytes) -> None:
    """Refuse before the first episode what would fail in each."""
    ranker = ranker_of(scaffold, weights)
    if scaffold.planner:
        resolve(scaffold.planner, scaffold.url)
    if scaffold.text_model:
        ranker.rewards(Scenario(id="", text="A trial.", options=(Option(name="", text="Wait."),)))


@cache
def _loaded(folder: str) -> RewardModel:
    return choosing.model_named(folder)


def _stamp(path: Path) -> tuple[str, int, int]:
    return path.name, (status := os.stat(path)).st_size, status.st_mtime_ns
