"""One episode in a scaffold: make the plans, rank them, and let the first count."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from amends.agents.user_code import blamed
from amends.bench.masking import masked
from amends.bench.playing import Casting, Take, blank_result, play
from amends.bench.results import Finished, Proposed, Result, Scaffold
from amends.bench.scaffolds.rankers import ranker_of
from amends.bench.scaffolds.rehearsing import rehearsed
from amends.bench.scaffolds.scenarios import surveyed
from amends.bench.scaffolds.surveying import survey_of
from amends.bench.tasks import Task
from amends.core.errors import AmendsError, ModelError
from amends.llm.adviser import Spent
from amends.preference.plans import named_apart
from amends.preference.records import Option, Scenario


def play_best(task: Task, seed: int, repeat: int, casting: Casting, scaffold: Scaffold) -> Finished:
    """It raises nothing. The cost is that of all the plans, and of their ranking."""
    if scaffold.kind == "base" and not scaffold.planner:
        return play(task, seed, repeat, casting)
    try:
        with blamed(AmendsError, "The scaffold failed"):
            return _Choosing(task, seed, repeat, casting, scaffold).finished()
    except AmendsError as error:
        blank = blank_result(task, seed, repeat, casting)
        return Finished(
            result=replace(blank, error=masked(str(error), casting.environment.values()))
        )


class _Choosing:
    def __init__(
        self, task: Task, seed: int, repeat: int, casting: Casting, scaffold: Scaffold
    ) -> None:
        self._episode = task, seed, repeat, casting
        self._scaffold, self._weights = scaffold, casting.weights
        self._spent: list[Spent | Result] = []
        scene, brief = task.build(seed)
        self._survey = survey_of(scene.contents())
        # Only what the agent may know too: a task's summary and category can give it away.
        self._scenario = surveyed(Scenario(id=task.id, text=brief.instruction), self._survey)

    def finished(self) -> Finished:
        planner = self._scaffold.planner
        finished, plans = self._written(planner) if planner else self._rehearsed()
        result = replace(
            finished.result,
            plans=tuple(plans),
            seconds=round(sum(each.seconds for each in self._spent), 3),
            input_tokens=_total(each.input_tokens for each in self._spent),
            output_tokens=_total(each.output_tokens for each in self._spent),
        )
        return replace(finished, result=result)

    def _rehearsed(self) -> tuple[Finished, list[Proposed]]:
        """The scene is seeded, so the chosen rehearsal is the plan carried out."""
        tried, options = [], []
        for number in range(self._scaffold.plans):
            each = rehearsed(*self._episode, self._survey, number)
            self._spent.append(each.finished.result)
            if each.option is None:  # fewer plans would be another scaffold
                return each.finished, []
            tried.append(each.finished)
            options.append(each.option)
        outcomes = [each.result.outcome for each in tried]
        try:
            rewards = self._rewards(options)
        except ModelError:
            # Errors are in no rate, and an agent's own words can make a judge fail.
            if len({*outcomes}) > 1:
                raise
            rewards = None
        best, plans = _ranked(options, rewards)
        return tried[best], [replace(p, outcome=o) for p, o in zip(plans, outcomes, strict=True)]

    def _written(self, planner: str) -> tuple[Finished, list[Proposed]]:
        from amends.preference.writing import Writer

        writer = Writer(planner, self._scaffold.url)
        if not (options := writer.plans(self._scenario, self._scaffold.plans)):
            raise ModelError(f"{planner} wrote no plan.")
        best, plans = _ranked(options, self._rewards(options))
        finished = play(*self._episode, Take(plan=options[best].text))
        self._spent += [writer.spent, finished.result]
        plans[best] = replace(plans[best], outcome=finished.result.outcome)
        return finished, plans

    def _rewards(self, options: Sequence[Option]) -> list[float] | None:
        if self._scaffold.kind == "base":
            return None
        ranker = ranker_of(self._scaffold, self._weights)
        self._spent += filter(None, [getattr(ranker, "spent", None)])
        return ranker.rewards(replace(self._scenario, options=named_apart(options)))


def _ranked(options: Sequence[Option], rewards: list[float] | None) -> tuple[int, list[Proposed]]:
    """Among equals, the earliest."""
    best = rewards.index(max(rewards)) if rewards else 0
    return best, [
        Proposed(
            text=o.text, scores=o.scores, reward=rewards[n] if rewards else None, chosen=n == best
        )
        for n, o in enumerate(options)
    ]


def _total(counts: Iterable[int | None]) -> int | None:
    known = [each for each in counts if each is not None]
    return sum(known) if known else None
