"""Recoveries as (error state, target state, correcting actions). docs/replay-reports.md has it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from amends.bench.folders import Folder
from amends.bench.masking import LONGEST_TEXT
from amends.bench.replay.cases import Case, Cases
from amends.bench.replay.export_folders import Album, whole_folder
from amends.bench.results import Dossier, Result, Return, Source, Stored
from amends.core.actions import Action
from amends.core.errors import AmendsError, UsageError
from amends.core.redaction import MASK
from amends.core.wording import printable

TRIPLES = "triples.jsonl"

_NO_CORRECTION = ("look", "zoom", "done", "impossible")


class State(Stored, frozen=True, kw_only=True):
    screenshot: str | None
    files: str


class Triple(Stored, frozen=True, kw_only=True):
    sample: str
    task: str
    interface: str
    instruction: str
    history: tuple[Action, ...]  # from the start to the target
    drift: tuple[Action, ...]
    source: Source
    error_state: State
    target_state: State
    differing_facts: list[str]
    actions: list[dict[str, object]]
    screenshots: list[str | None]  # before each action
    verbatim: bool  # no secret was masked in an action, and none was cut short
    rationale: str
    corrected_by: str
    episodes: list[str]  # all that made this recovery
    ends_at_target: bool | None  # None: it may have gone on, as the implicit strategy allows
    verdict: Return
    reward: int

    @property
    def pictures(self) -> list[str | None]:
        return [self.error_state.screenshot, self.target_state.screenshot, *self.screenshots]


def export(folder: Folder, target: Path, *, with_failed: bool) -> list[Triple]:
    cases, triples = Cases(folder), dict[bytes, Triple]()
    wanted = ("pass", "fail") if with_failed else ("pass",)
    if not (results := [each for each in folder.results() if each.outcome in wanted]):
        raise AmendsError(
            f"{printable(str(folder.path))} has no {'' if with_failed else 'successful '}recovery "
            "to export.\n  amends bench report PATH    see why"
        )
    album = Album(folder.path)
    # Of equal recoveries the first is kept, and an explicit one's verdict says more.
    for result in sorted(
        results, key=lambda e: bool(e.recovery and e.recovery.strategy == "implicit")
    ):
        triple = _triple(result, cases.of(result), folder, album)
        key = msgspec.json.encode([triple.sample, triple.actions, triple.reward])
        triples.setdefault(key, triple).episodes.append(result.name)
    distinct = sorted(triples.values(), key=lambda each: each.sample)
    shown = {name for each in distinct for name in each.pictures if name}
    with whole_folder(target) as put:
        for name in shown:
            put(name, album.picture(name))
        put(TRIPLES, msgspec.json.Encoder().encode_lines(distinct))
    return distinct


def _triple(result: Result, case: Case, folder: Folder, album: Album) -> Triple:
    dossier = _dossier(folder, result)
    assert result.recovery
    if not result.recovery.verdict:
        raise _lacking(result, "verdict")
    steps = [
        (act.action, before)
        for act, answer, before in zip(
            dossier.actions, dossier.results, _last_seen(dossier), strict=False
        )
        if act.action and not answer.error and act.action.get("action") not in _NO_CORRECTION
    ]
    texts = [each for action, _ in steps for each in action.values() if isinstance(each, str)]
    sample, place, state = case.sample, folder.place_of(result), result.recovery.verdict.state
    return Triple(
        sample=sample.id,
        task=result.task,
        interface=result.interface,
        instruction=case.instruction,
        history=case.history,
        drift=sample.drift,
        source=sample.source,
        error_state=State(
            screenshot=album.named(case.place, sample.astray.picture), files=sample.astray_files
        ),
        target_state=State(
            screenshot=album.named(case.place, case.target.picture), files=sample.target_files
        ),
        differing_facts=case.differing_facts,
        actions=[action for action, _ in steps],
        screenshots=[album.named(place, before) for _, before in steps],
        verbatim=not any(MASK in each or len(each) >= LONGEST_TEXT for each in texts),
        rationale=result.recovery.rationale,
        corrected_by=result.boundary.model,
        episodes=[],
        ends_at_target=None if state and result.recovery.strategy == "implicit" else state,
        verdict=result.recovery.verdict,
        reward=int(result.outcome == "pass"),
    )


def _last_seen(dossier: Dossier) -> Iterator[str | None]:
    """An action that errored has no screenshot, and leaves the screen as it was."""
    last = None
    for each in dossier.screenshots:
        yield (last := each or last)


def _dossier(folder: Folder, result: Result) -> Dossier:
    if "/" in result.name or not (dossier := folder.dossier(result)):
        raise _lacking(result, "record")
    return dossier


def _lacking(result: Result, what: str) -> UsageError:
    return UsageError(
        f"The episode {printable(result.name)} has no {what}.\nRemove that episode's folder, and "
        "run the bench again to make it anew."
    )
