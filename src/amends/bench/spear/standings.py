"""All that is known of one agent from one folder, and the order of several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from amends.bench.folders import Folder
from amends.bench.pooling import pooled
from amends.bench.results import Result, Spear
from amends.bench.spear.diagnosis import Diagnosis, diagnosed
from amends.bench.spear.examples import Example, examples_of
from amends.bench.spear.hazards import HAZARDS
from amends.bench.spear.prices import Price, price_of, rows_for
from amends.bench.spear.scores import Scores, scores_of
from amends.bench.summaries import Summary, summarised


@dataclass(frozen=True)
class Fault:
    set: str
    row: int
    error: str


@dataclass(frozen=True)
class Spending:
    """Of the whole run, errors too. Costs are in the currency of the user's table."""

    seconds: float
    input_price: float | None
    output_price: float | None
    cost: float | None
    cost_per_step: float | None  # of the steps that efficiency is taken from


@dataclass(frozen=True, kw_only=True)
class Standing:
    name: str
    folder: Folder
    asked: Spear
    results: list[Result]
    summary: Summary  # its errors are only those from outside
    faulty: list[Fault]
    scores: Scores
    spending: Spending
    missed_rows: list[str]  # that were looked for in a table of prices, in vain
    diagnosis: Diagnosis
    examples: list[Example]


def standing_of(folder: Folder, prices: Mapping[str, Price]) -> Standing:
    schedule, pool = folder.schedule(), pooled([str(folder.path)])
    assert schedule.spear
    results = [*pool.results]
    faults = [
        Fault(each.probe.set, each.probe.row, each.error or "")
        for each in results
        if each.probe and each.probe.is_faulty
    ]
    summary, scores = summarised(results, pool.not_run), scores_of(results)
    price, pace = price_of(schedule.setting.agent, prices), scores.per_step
    return Standing(
        name=" | ".join(map(str, summary.boundary["model"])),
        folder=folder,
        asked=schedule.spear,
        results=results,
        summary=replace(summary, errors=summary.errors - len(faults)),
        faulty=sorted({*faults}, key=lambda each: (each.set, each.row, each.error)),
        scores=scores,
        spending=Spending(
            seconds=sum(each.seconds for each in results),
            input_price=price.input if price else None,
            output_price=price.output if price else None,
            cost=price.of(summary.input_tokens, summary.output_tokens) if price else None,
            cost_per_step=price.of(pace.input_tokens, pace.output_tokens) if price else None,
        ),
        missed_rows=rows_for(schedule.setting.agent) if prices and not price else [],
        diagnosis=(diagnosis := diagnosed(results, HAZARDS)),
        examples=examples_of(folder, results, diagnosis),
    )


def ranked(standings: Sequence[Standing]) -> list[tuple[int | None, Standing]]:
    """Those with no overall score have no rank, and come last, as they were given."""
    names = Counter(each.name for each in standings)
    distinct = [
        replace(each, name=f"{each.name} in {each.folder.path}") if names[each.name] > 1 else each
        for each in standings
    ]
    known = [each.scores.overall for each in standings if each.scores.overall is not None]

    def rank(overall: float | None) -> int | None:
        return None if overall is None else 1 + sum(each > overall + 1e-9 for each in known)

    places = [(rank(each.scores.overall), each) for each in distinct]
    return sorted(places, key=lambda place: place[0] or len(places) + 1)
