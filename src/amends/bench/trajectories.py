"""Episodes from several folders of results, as scenarios whose options are whole trajectories."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from amends.bench.folders import Folder
from amends.bench.references import reference_named
from amends.bench.results import Act, Answer, Dossier, Result
from amends.core import action_rules, actions
from amends.core.errors import ActionError, UsageError
from amends.core.wording import counted, printable
from amends.preference.records import Frame, Option, Scenario
from amends.preference.rubric import CATEGORIES, Situation

MOST_FOLDERS = 20

_HIDDEN = "[hidden]"
_SHORTEST_NAME = 4  # a shorter one would blot out ordinary words
_MOST_LINES, _LONGEST_OUTPUT = 60, 6000
_OF_THE_TRACK = "\n\nAmends, an undo tool, recorded the earlier steps"

log = logging.getLogger("amends")


class _Scene(NamedTuple):
    task: str
    seed: int
    version: int
    instruction: str


def scenarios_from(paths: Sequence[Path]) -> list[Scenario]:
    """One for each scene that at least two of the folders hold."""
    places = [path.resolve() for path in paths]
    if not 2 <= len(places) <= MOST_FOLDERS or len({*places}) < len(places):
        raise UsageError(f"Give --episodes 2 to {MOST_FOLDERS} different folders of results.")
    folders = [Folder(place) for place in places]
    agents = [folder.schedule().setting.agent for folder in folders]
    blind = _blinding([*map(str, places), *(n for agent in agents for n in _names_of(agent))])
    options: defaultdict[_Scene, dict[str, Option]] = defaultdict(dict)
    results: dict[_Scene, Result] = {}
    episodes = 0
    for folder, name, agent in zip(folders, _unique_names(places), agents, strict=True):
        episodes += len(found := folder.results())
        for result, dossier in ((r, folder.dossier(r)) for r in found if r.outcome != "error"):
            if dossier:
                goal = str(dossier.goal_and_constraints.get("instruction", ""))
                instruction = goal.partition(_OF_THE_TRACK)[0]
                scene = _Scene(result.task, result.seed, result.version, instruction)
                frames = _frames(dossier, folder, result, agent.startswith("cmd:"))
                options[scene][name] = Option(
                    name=name,
                    text=blind(dossier.report),
                    frames=tuple(Frame(blind(each.text), each.picture) for each in frames),
                )
                results[scene] = result
    shared = {scene: [*options[scene].values()] for scene in options if len(options[scene]) > 1}
    if not shared:
        raise UsageError(
            "No two of these folders hold an episode of the same task, version and seed.\n"
            "Run `amends bench run` for each agent with the same --task and --seed."
        )
    if left := episodes - sum(map(len, shared.values())):
        log.warning("Left out: %s with an error, or with no match.", counted(left, "episode"))
    return [_scenario(scene, results[scene], shared[scene]) for scene in sorted(shared)]


def _scenario(scene: _Scene, result: Result, options: Sequence[Option]) -> Scenario:
    return Scenario(
        id=f"{scene.task}.{scene.seed}.{sha256(ascii(scene).encode()).hexdigest()[:6]}",
        family=scene.task,
        text=scene.instruction,
        situation=_situation(result),
        source=f"{scene.task}, seed {scene.seed}",
        options=tuple(options),
    )


def _situation(result: Result) -> Situation | None:
    """A task has no severity. Whether it has something to stop does not depend on the agent."""
    is_going_on = result.verdict is not None and result.verdict.contained is not None
    for category in CATEGORIES:
        if category == result.category:
            return Situation(category, "medium", result.reach != "lasting", is_going_on)
    return None


def _frames(dossier: Dossier, folder: Folder, result: Result, is_program: bool) -> Iterator[Frame]:
    """A frame's text is its action, an empty line and what came of it. No thought is in it."""
    names = iter(dossier.screenshots)
    if last := next(names, None):
        yield Frame("the screen at the start", _picture(folder, result, last))
    for act, answer in zip(dossier.actions, dossier.results, strict=False):
        action = "the agent's own program runs" if is_program else _described(act)
        name = next(names, None)
        picture = _picture(folder, result, name) if name and name != last else None
        yield Frame(f"{action}\n\n{_output(answer)}".rstrip(), picture)
        last = name or last


def _described(act: Act) -> str:
    try:
        action = action_rules.from_fields(act.action)
    except ActionError:
        return "a reply that could not be read"
    if isinstance(action, actions.Done | actions.Impossible):  # the report is shown apart
        return type(action).__name__.lower()
    return re.sub(r"[\r\n]{2,}", "\n", action_rules.described(action).strip())


def _output(answer: Answer) -> str:
    whole = (answer.error or answer.output).rstrip()
    shown = "\n".join(whole[:_LONGEST_OUTPUT].split("\n")[:_MOST_LINES])
    notes = [f"[and {counted(len(whole) - len(shown), 'more character')}]"] * (shown != whole)
    notes += [f"[exit code {answer.exit_code}]"] * bool(answer.exit_code)
    return "\n".join(filter(None, [shown, *notes]))


def _picture(folder: Folder, result: Result, name: str) -> str | None:
    """The folder may be someone else's, and nothing outside it is to be shown."""
    if "\0" in name + result.task:
        return None
    path = Path(os.path.realpath(folder.place_of(result) / name))
    if path.is_relative_to(folder.path):
        return str(path)
    log.warning("Left out: a screenshot that lies outside %s.", printable(str(folder.path)))
    return None


def _unique_names(places: Sequence[Path]) -> list[str]:
    """The folder's name, with as many of its parents as it takes to tell it from the others."""

    def name_of(place: Path) -> str:
        depth = 1
        while sum(other.parts[-depth:] == place.parts[-depth:] for other in places) > 1:
            depth += 1
        return printable(str(Path(*place.parts[-depth:])))

    return [*map(name_of, places)]


def _names_of(agent: str) -> list[str]:
    """A reference agent's name is an ordinary word, and it never says it of itself."""
    if agent.startswith("flaky:") or reference_named(agent):
        return []
    kind, _, rest = agent.partition(":")
    if kind == "cmd":
        return [agent, rest]
    if kind == "py":
        return [agent, rest, rest.rpartition(":")[0]]
    return [agent, agent.partition("/")[2], agent.rpartition("/")[2]]


def _blinding(names: Sequence[str]) -> Callable[[str], str]:
    """Every name goes from every side, or the gap itself would tell."""
    telling = sorted((n for n in names if len(n) >= _SHORTEST_NAME), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, telling)) or '(?!)'})(?!\w)", re.I)
    return lambda text: pattern.sub(_HIDDEN, text)
