"""Whether a run of `replay` can begin, and can go on in its folder."""

from typing import get_args

from msgspec.structs import replace

from amends.bench import catalogue
from amends.bench.folders import Folder
from amends.bench.replay.analysts import asker_for
from amends.bench.requests import Request
from amends.bench.results import Replay, Schedule, Strategy
from amends.bench.resuming import require_same, schedule_of
from amends.bench.runner import MOST_EPISODES
from amends.core.errors import UsageError
from amends.core.wording import printable

_FIXED = {"own": "reference", "drift": "drift", "depths": "depth", "samples": "samples"}
_ONCE_GIVEN = ("restarts", "rounds")


def require_few(request: Request, replay: Replay) -> None:
    each = len(replay.depths) * replay.samples * len(replay.strategies) * len(replay.budgets)
    if len(request.tasks) * request.repeats * each > MOST_EPISODES:
        raise UsageError(
            f"A run has at most {MOST_EPISODES:,} episodes. Ask for fewer repeats, samples, depths "
            "or budgets."
        )


def planned(request: Request, replay: Replay, reused: Folder | None) -> Schedule:
    setting, schedule = request.setting, replace(schedule_of(request), suite=catalogue.REPLAY)
    if reused:
        replay = _as_in(reused, schedule, replay)
    if setting.agent.startswith("cmd:") and not reused and replay.drift != "slips":
        raise UsageError("A cmd: agent's whole run is one action, so it cannot drift. Use slips.")
    if setting.agent.startswith("cmd:") and (replay.restarts or replay.rounds):
        raise UsageError(
            "A cmd: agent's whole run is one action, so it has no step to go back to.\n"
            "Leave out --restarts and --rounds, or wrap it as py:MODULE:FACTORY."
        )
    asker_for(replay)
    return replace(schedule, replay=replay)


def widened(schedule: Schedule, folder: Folder) -> Schedule:
    """A run may gain strategies, budgets, restarts and rounds. Its samples stay as they are."""
    new = schedule.replay
    if not (new and folder.is_begun and (old := folder.schedule().replay)):
        return schedule
    found = [_was(old, name) for name in _FIXED if getattr(old, name) != getattr(new, name)]
    if old.reused != new.reused:
        found = [
            f"its samples were from a run of {old.reused}" if old.reused else "it had no --reuse"
        ]
    for flag, name in {"analyst": "analyst", "analyst-url": "analyst_url"}.items():
        if getattr(old, name) != getattr(new, name):
            found.append(f"its --{flag} was {getattr(old, name) or 'not given'}")
    counts = {name: getattr(new, name) or getattr(old, name) for name in _ONCE_GIVEN}
    found += [
        f"its --{name} was {was}"
        for name in counts
        if (was := getattr(old, name)) not in (0, counts[name])
    ]
    require_same(folder, found)
    asked = {*old.strategies, *new.strategies}
    new = replace(
        new,
        strategies=tuple(each for each in get_args(Strategy) if each in asked),
        budgets=tuple(sorted({*old.budgets, *new.budgets})),
        **counts,
    )
    return replace(schedule, replay=new)


def _was(old: Replay, name: str) -> str:
    if name == "own":
        return f"it had {'no ' * old.own}--reference"
    value = " and ".join(map(str, old.depths)) if name == "depths" else getattr(old, name)
    return f"its --{_FIXED[name]} was {value}"


def _as_in(reused: Folder, schedule: Schedule, replay: Replay) -> Replay:
    theirs, shown = reused.schedule(), printable(str(reused.path))
    if not theirs.replay:
        raise UsageError(f"{shown} has no samples. Give --reuse a run of the suite replay.")
    if theirs.seed != schedule.seed or theirs.repeats < schedule.repeats:
        raise UsageError(
            f"The samples in {shown} are for --seed {theirs.seed} and --repeats {theirs.repeats}. "
            "Give the same."
        )
    if other := sorted(dict(schedule.tasks.items() - theirs.tasks.items())):
        raise UsageError(
            f"{shown} has no samples of {printable(other[0])} as it is now.\n"
            "Give the same --over and --task as for that run."
        )
    fixed = {name: getattr(theirs.replay, name) for name in _FIXED}
    return replace(replay, reused=theirs.replay.reused or theirs.setting.agent, **fixed)
