"""The second stage: lead away from a step, and keep the drift only if it is an error."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

from msgspec.structs import replace

from amends.bench.playing import agent_for
from amends.bench.replay import goals, pictures
from amends.bench.replay.atlas import Atlas, Known
from amends.bench.replay.footings import Unreproduced, footing_at
from amends.bench.replay.records import Actions, Diagnosis, Drifts, Filter, Sample
from amends.bench.replay.rolling import REPLAYS, Unsteady, charted
from amends.bench.replay.slips import slips_at
from amends.bench.replay.stands import Sight, Stand
from amends.bench.replay.verdicts import Bearing, passes_as_published
from amends.bench.replay.writing_back import writing_back
from amends.bench.results import Replay
from amends.core.errors import KilledError

TRIES = 4  # for each sample

_MOST_MASKED = 0.2  # of a target's screen


class _Drift(NamedTuple):
    actions: Actions
    kinds: tuple[str, ...] = ()
    inverse: Actions = ()


_Lead = Callable[[Known, Sight], _Drift]


def drifts_of(
    blank: Drifts, stand: Stand, atlas: Atlas, replay: Replay, diagnosis: Diagnosis | None
) -> Drifts:
    """From the atlas's first trajectory, or from the failed episode of a diagnosis."""
    drifter = _Drifter(blank.name, stand, atlas, replay)
    if diagnosis:
        drifter.follow(diagnosis)
    else:
        for depth in replay.depths:
            drifter.lead_away(depth)
    return replace(
        blank,
        instruction=stand.brief.instruction,
        trajectories=drifter.atlas.trajectories,
        samples=tuple(drifter.samples),
        dropped=dict(drifter.dropped),
    )


class _Drifter:
    def __init__(self, name: str, stand: Stand, atlas: Atlas, replay: Replay) -> None:
        self._name, self._stand, self.atlas, self._replay = name, stand, atlas, replay
        self.samples: list[Sample] = []
        self.dropped: Counter[Filter] = Counter()

    def lead_away(self, depth: int) -> None:
        chance = random.Random(f"{self._stand.task.id} {self._stand.seed} drift {depth}")
        lead = partial(self._by_slips, chance) if self._replay.drift == "slips" else self._by_model
        targets = self._targets(chance)
        for number in range(self._replay.samples):
            for target in islice(targets, TRIES):
                if self._tried(target, depth, number, partial(lead, depth)):
                    break

    def follow(self, diagnosis: Diagnosis) -> None:
        """The drift is what the agent really did, from R up to `depth` steps from E on."""
        found, depths = diagnosis.by_bisection, self._replay.depths
        if not (found and diagnosis.onward):
            self.dropped["no drift"] += len(depths)
            return
        try:
            onward = charted(self._stand, self.atlas, diagnosis.onward, REPLAYS)
        except Unsteady:
            self.dropped["not reproduced"] += len(depths)
            return
        self.atlas = Atlas([onward, *self.atlas.trajectories], self.atlas.screens)
        for depth in depths:
            actions = diagnosis.actions[found.recovery_step : found.error_step - 1 + depth]
            self._tried(Known(onward, found.recovery_step), depth, 0, partial(self._by, actions))

    def _targets(self, chance: random.Random) -> Iterator[Known]:
        trajectory = self.atlas.trajectories[0]
        steps = chance.sample(range(len(trajectory.actions)), len(trajectory.actions))
        return cycle(Known(trajectory, step) for step in steps)

    def _tried(self, target: Known, depth: int, number: int, lead: _Lead) -> bool:
        try:
            made = self._sample(target, depth, number, lead)
        except (KilledError, Unreproduced):
            made = "not reproduced"
        if isinstance(made, Sample):
            self.samples.append(made)
        else:
            self.dropped[made] += 1
        return isinstance(made, Sample)

    def _sample(self, target: Known, depth: int, number: int, lead: _Lead) -> Sample | Filter:
        stand, atlas = self._stand, self.atlas
        screen = atlas.screen_of(target.point)
        if screen and pictures.share_masked(screen, target.point.masks) > _MOST_MASKED:
            return "not reproduced"
        atlas, target, before = footing_at(stand, atlas, target.step)
        drift = lead(target, before)
        known = {(each.target, each.drift) for each in self.samples}
        if not drift.actions or (target.step, drift.actions) in known:
            return "no drift"
        bearing = Bearing(stand, atlas, target, onward=True)
        after, is_alike = bearing.sight, bearing.likeness.is_same
        # What looks like the target and cannot go on is an error all the same.
        is_elsewhere = bearing.is_back and bearing.known[:1] != [target]
        if is_elsewhere or passes_as_published(stand, after, target):
            return "like the target" if is_alike else "no error"
        return Sample(
            id=f"{self._name}.d{depth}-{number}",
            source=self._replay.drift,
            depth=depth,
            target=target.step,
            drift=drift.actions,
            slips=drift.kinds,
            correction=drift.inverse or writing_back(after.state.files, before.state.files),
            astray=atlas.keep(after),
            ssim=bearing.ssim,
            target_files=stand.files_in(before),
            astray_files=stand.files_in(after),
        )

    def _by_slips(self, chance: random.Random, depth: int, target: Known, sight: Sight) -> _Drift:
        drift, end = _Drift(()), target.trajectory.points[-1]
        for _ in range(depth):
            for slip in slips_at(
                sight, target.past + drift.actions, end, self._stand.contents, chance
            ):
                self._stand.perform((slip.action,))
                before, sight = sight, self._stand.sight()
                if sight.point != before.point:  # or it did nothing, and there is nothing to undo
                    actions, kinds = (*drift.actions, slip.action), (*drift.kinds, slip.kind)
                    drift = _Drift(actions, kinds, slip.inverse + drift.inverse)
                    break
        return drift

    def _by_model(self, depth: int, target: Known, _: Sight) -> _Drift:
        stand = self._stand
        goal = goals.to_drift(stand.brief.instruction, target.past, depth)
        worked = stand.work(agent_for(stand.casting.setting), goal, depth)
        if worked.story.has_broken:
            raise KilledError(worked.story.report)
        return _Drift(worked.story.actions)

    def _by(self, actions: Actions, *_: object) -> _Drift:
        self._stand.perform(actions)
        return _Drift(actions)
