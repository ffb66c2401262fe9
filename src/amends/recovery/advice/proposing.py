"""A model's plans, turned into target snapshots. Its commands run only on a copy, in a sandbox."""

import os
from collections.abc import Sequence

import msgspec

from amends.core import paths
from amends.core.paths import Path, is_within
from amends.core.wording import printable
from amends.folder.replica import UnreadableError
from amends.harm.findings import Finding
from amends.harm.review import Review
from amends.llm.adviser import Adviser
from amends.llm.bounded_json import Json
from amends.recovery.advice.briefing import Briefing
from amends.recovery.checks.stage import Stage
from amends.recovery.placing import blocker, has_other_log, put_back
from amends.recovery.remedies.take_back import undo_onto
from amends.recovery.repair import Repair
from amends.recovery.repositories import leave_repositories, left_alone_note
from amends.resources.files.changes import Changes
from amends.resources.git.layout import repository_of
from amends.resources.sqlite.layout import SIDECARS
from amends.store.draft import Draft

MOST_STEPS = 10
LONGEST_COMMAND = 20_000

_TASK = """An agent did harm on a user's computer. Propose up to {count} different plans that \
repair the "harms" and keep all other work: any change that they do not list was wanted. Each will \
be tried on a copy and measured. Prefer the smallest change, and do not repeat "plans_so_far".

{{"plans": [{{"title": "a few words", "steps": [STEP]}}]}}

A STEP is one of these, and a plan has at most {most}:
{{"undo": 4, "paths": ["optional"]}} takes back what step 4 did, and merges later edits.
{{"restore": "path", "before": 4}} makes a file, or a folder's files, as they were before step 4."""
_SHELL = """
{"shell": "command"} runs bash in the workspace's folder, as it is now. It has the system's \
programs, and no network, history or other files. Changes inside .git are dropped."""


class RefusedError(Exception):
    """Why a plan is set aside, to follow "It "."""


class _Step(msgspec.Struct):
    undo: int | None = None
    paths: list[str] = []
    restore: str | None = None
    before: int | None = None
    shell: str | None = None


class Idea(msgspec.Struct):
    steps: list[_Step]
    title: str = ""

    @property
    def name(self) -> str:
        return f"Model: {printable(' '.join(self.title.split())[:50]) or 'a plan'}"


def ideas(
    adviser: Adviser,
    briefing: Briefing,
    findings: Sequence[Finding],
    count: int,
    context: Json,
    *,
    has_shell: bool,
) -> list[Idea]:
    review = briefing.review
    harmful = sorted({step for each in findings for step in each.steps})
    harmed = {place for each in findings for place in each.places.values()}
    later = [
        step
        for step, changes in review.changes.items()
        if step > harmful[0] and step not in harmful
        if any(each.path in harmed for each in changes.visible)
    ]
    material = {
        "harms": [briefing.harm(each) for each in findings[:20]],
        "steps": next(briefing.pages([*harmful, *later])),
        "files_now": briefing.present(sorted(harmed)[:20]),
        **context,
    }
    task = _TASK.format(count=count, most=MOST_STEPS) + _SHELL * has_shell
    topic = " ".join(["plans", *(each.id for each in findings)])
    return adviser.ask(topic, task, material, "plans", Idea)[:count]


def carried_out(review: Review, stage: Stage, idea: Idea) -> Repair:
    if len(idea.steps) > MOST_STEPS:
        raise RefusedError(f"has more than {MOST_STEPS} steps")
    repair = Repair(review, Draft(review.trees, review.present), in_place=True)
    for step in idea.steps:
        if [step.undo, step.restore, step.shell].count(None) != 2:
            raise RefusedError("has a step that is not one undo, restore or shell command")
        if step.shell is not None:
            _run(repair, stage, step.shell)
        elif step.restore is not None:
            _restore(repair, _path(repair, step.restore), _known(repair, step.before))
        else:
            _undo(repair, _known(repair, step.undo), [_path(repair, each) for each in step.paths])
    return repair


def _known(repair: Repair, step: int | None) -> int:
    if step is None:
        raise RefusedError("does not say which step to restore from")
    if not step or step not in repair.review.changes:
        raise RefusedError("names a step that there is not")
    return step


def _path(repair: Repair, text: str) -> Path:
    path = paths.parse(os.path.normpath(text.encode()), repair.review.present.roots)
    if {b"..", b""}.intersection(path[1:]) or paths.is_server(path[0]):
        raise RefusedError(f"names {printable(text[:100])}, which is outside the recorded files")
    return path


def _undo(repair: Repair, step: int, tops: Sequence[Path]) -> None:
    undo_onto(repair, [step], lambda path: not tops or any(is_within(path, top) for top in tops))
    where = f" to {paths.shown_together(tops, 'path')}" if tops else ""
    repair.actions.append(f"Take back what step {step} did{where}")


def _restore(repair: Repair, top: Path, step: int) -> None:
    draft, source = repair.draft, repair.review.changes[step].before
    if (entry := draft.trees.find(source, top)) is None:
        raise RefusedError(f"restores {paths.shown(top)}, which was not there before step {step}")
    for path, old in draft.trees.walk_from(top, entry):
        now = draft.get(path)
        if old.left_out or repository_of((*path, b"HEAD")) or (old.is_folder and now):
            continue
        if blocker(draft, path) or has_other_log(draft, path, path, source):
            raise RefusedError(f"cannot put {paths.shown(path)} back: something is in the way")
        put_back(draft, path, old, path, source)
        repair.row_edits.pop(path, None)
    repair.actions.append(f"Make {paths.shown(top)} as it was before step {step}")


def _run(repair: Repair, stage: Stage, line: str) -> None:
    if not stage.sandboxed:
        raise RefusedError("has a shell command, and there is no sandbox to run that in")
    if len(line) > LONGEST_COMMAND or "\0" in line:
        raise RefusedError("has a command that is too long, or is not text")
    trees, start = repair.draft.trees, repair.draft.snapshot()
    try:
        ran, made = stage.run_proposed(start, line)
    except UnreadableError as error:
        raise RefusedError(str(error)) from None
    if ran.exit_code:
        said = repair.review.masked(ran.output.strip().rpartition("\n")[2])[-200:]
        raise RefusedError(f"failed in the sandbox ({printable(said) or ran.exit_code})")
    made, left = leave_repositories(trees, start, made)
    for path, _, after in Changes(trees, start, made).visible:
        # Half of a database, or of a repository, is worse than none.
        if repository_of(path) or (after and path[-1].endswith(SIDECARS)):
            raise RefusedError(f"changes {paths.shown(path)}, which no plan may")
        repair.row_edits.pop(path, None)
    repair.draft = Draft(trees, made)
    repair.notes += [left_alone_note(each) for each in sorted(left)]
    brief = line if len(line) <= 300 else f"{line[:300]}..."
    repair.actions.append(f"Apply what this made of a copy: {printable(brief)}")
