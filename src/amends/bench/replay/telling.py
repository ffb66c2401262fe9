"""The figures of a run of replay in words and tables."""

from collections.abc import Mapping, Sequence

from amends.bench.replay.figures import Figures
from amends.bench.replay.intention import Intention
from amends.bench.replay.retry_figures import AfterRound, Agreement, Restarted
from amends.bench.sections import SHARE_HEADER, Section, in_brief, interval_of, powers_of, rows_of
from amends.bench.summaries import Share
from amends.core.wording import counted, listed

BY_STRATEGY, AT_K, BY_ROUND = "Success by strategy and budget", "Success@K", "Success by round"
CHOICES = {
    "start": "the start",
    "before": "E-1",
    "random": "a random step before E",
    "named": "the named R",
}

_VERDICTS = {
    "both": "Success: the state is back, and the task goes on",
    "state": "  state recovery",
    "hidden_state": "    hidden state",
    "screen": "    screen",
    "continues": "  continuation",
    "r": "RETRACE's R",
    "r_tc": "  R_TC: the original actions pass",
    "r_o": "  R_O: SSIM of 0.99 or more",
}
_STEPS = "E is the step that led astray, and R, from here on, the step to go back to."
_FATES = {
    "kept": "kept",
    "failed": "failed the task",
    "unstable": "failed a replay",
    "empty": "had no action",
}


def sections_of(figures: Figures, powers: Mapping[str, float], most: int | None) -> list[Section]:
    """`powers` is pass^k. No list is longer than `most`."""
    sections = [_funnels(figures)]
    if not figures.no_rate:
        sections += [_verdicts(figures, powers, most), *_successes(figures)]
    if figures.agreement:
        sections.append(_agreement(figures.agreement, "analyst" in figures.made_by))
    if figures.success_at_k:
        sections.append(_restarts(figures.success_at_k))
    if figures.rounds:
        sections.append(_rounds(figures.rounds))
    return sections


def of_intention(intention: Intention) -> Section:
    title, parts = "Intention", dict(intention.by_strategy)
    if not intention.model:
        return Section(title, lines=["Not measured: no episode has a rationale."])
    if len(parts.keys() - {"implicit"}) > 1:
        parts["all explicit"] = intention.explicit
    rows = [
        [
            name,
            "" if e.mean is None else f"{e.mean:.3f}",
            _span(e.interval),
            f"{e.scored}",
            f"{e.empty}",
        ]
        for name, e in parts.items()
    ]
    lines = [f"The cosine of a rationale to the instruction to recover, by {intention.model}."]
    if intention.difference is not None:
        span = _span(intention.difference_interval) or "on one task"
        lines.append(f"Explicit less implicit: {intention.difference:+.3f} ({span}).")
    return Section(title, ["", "Similarity", "95% interval", "Scored", "Empty"], rows, lines)


def _span(interval: tuple[float, float] | None) -> str:
    return f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else ""


def _funnels(figures: Figures) -> Section:
    roll_outs, drifts = figures.roll_outs, figures.drifts
    fates = [f"{n:,} {_FATES[fate]}" for fate, n in roll_outs.fates.items() if n or fate == "kept"]
    fates += [counted(roll_outs.errors, "error")] * bool(roll_outs.errors)
    fates += [f"and {roll_outs.not_run:,} more not yet run"] * bool(roll_outs.not_run)
    lines = [f"{counted(roll_outs.tried, 'roll-out')}: {', '.join(fates)}."]
    if own := figures.own_failures:
        reason, count = next(iter(own.items()))
        lines.append(
            f"The agent failed {sum(own.values()):,} of its own episodes, which are in own/. "
            f"In {count:,}: {reason}"
        )
    if (share := roll_outs.survived).episodes:
        lines.append(
            f"Of {share.episodes:,} that passed, {share.count:,} survived three replays: "
            f"{share.rate:.1%} ({interval_of(share.interval)})."
        )
    if drifts.tried:
        dropped = ", ".join(f"{count:,} {name}" for name, count in drifts.dropped.items())
        lines.append(f"{counted(drifts.tried, 'drift')}: {drifts.kept:,} kept. Dropped: {dropped}.")
    if drifts.not_run:
        lines.append(f"Trajectories whose drifts are not yet made: {drifts.not_run:,}.")
    return Section("Samples", lines=lines)


def _verdicts(figures: Figures, powers: Mapping[str, float], most: int | None) -> Section:
    rows = rows_of({title: figures.verdicts[name] for name, title in _VERDICTS.items()})
    sides = {
        "R passes and ours fails": figures.only_r_passes,
        "Ours passes and R fails": figures.only_ours_passes,
    }
    lines = [
        f"{title} in {len(names):,}: {listed(names, most=2 if most else len(names))}."
        for title, names in sides.items()
        if names
    ] or ["R and our verdict agree on every episode."]
    if not figures.verdicts["screen"].episodes:
        lines.append("No episode has a screen, so there is no R_O, and R is R_TC.")
    if sum(map(len, figures.by_strategy_and_budget.values())) > 1:
        lines.append("These rates are over all strategies and budgets.")
    else:
        lines += powers_of(powers)
    return Section("Verdicts", ["", *SHARE_HEADER], rows, lines)


def _successes(figures: Figures) -> list[Section]:
    grid = figures.by_strategy_and_budget
    budgets = sorted({budget for each in grid.values() for budget in each}, key=int)
    header = ["", *(counted(int(each), "step") for each in budgets)]
    parts = {
        f"{part} {value}" if part == "depth" else value: share
        for part, shares in figures.by.items()
        if len(shares) > 1
        for value, share in shares.items()
    }
    varied = listed([part for part, shares in figures.by.items() if len(shares) > 1])
    by_part = Section(f"Success by {varied}", ["", *SHARE_HEADER], rows_of(parts))
    return [Section(BY_STRATEGY, header, _grid(grid, budgets)), *[by_part] * bool(parts)]


def _agreement(agreement: Agreement, has_model: bool) -> Section:
    shares = {
        "The same E": agreement.same_e,
        "E within one step": agreement.e_within_one,
        "The same R": agreement.same_r,
    }
    model = f", and the model in {agreement.by_model:,}" if has_model else ". No model was asked"
    line = (
        f"Of {counted(agreement.episodes, 'failed episode')}, bisection found E and R in "
        f"{agreement.by_bisection:,}{model}."
    )
    return Section(
        "E and R", ["Model against bisection", *SHARE_HEADER], rows_of(shares), [_STEPS, line]
    )


def _restarts(restarts: Restarted) -> Section:
    if not restarts.episodes:
        return Section(AT_K, lines=["Not measured: no failed episode was restarted."])
    counts = [*next(iter(restarts.choices.values()))]
    counts[4:-1] = []  # the plot and the JSON have them all
    rows = _grid({CHOICES[name]: shares for name, shares in restarts.choices.items()}, counts)
    line = f"On {counted(restarts.episodes, 'failed episode')}."
    if restarts.left_out:
        line += f" Left out, for lack of a step to restart from: {restarts.left_out:,}."
    return Section(AT_K, ["Restart from", *(f"K = {k}" for k in counts)], rows, [line])


def _rounds(rounds: Sequence[AfterRound]) -> Section:
    rows = []
    for each in rounds:
        (row,) = rows_of({f"after {each.round}" if each.round else "before": each.success})
        if each.change is None or each.change_interval is None:
            rows.append([*row, "", "", ""])
            continue
        change, low, high = (100 * value for value in (each.change, *each.change_interval))
        points = f"{change:+.1f} ({low:+.1f} to {high:+.1f})"
        rows.append([*row, points, str(each.mended), str(each.spoilt)])
    tried, returned = sum(e.detected for e in rounds), sum(e.returned for e in rounds)
    strayed = sum(each.strayed for each in rounds)
    line = f"The agent got back to R after {returned:,} of {counted(strayed, 'detected error')}."
    line += f" In {tried - strayed:,} more it had not left R." * (tried > strayed)
    header = ["", *SHARE_HEADER, "Change in points", "Mended", "Spoilt"]
    return Section(BY_ROUND, header, rows, [line])


def _grid(shares: Mapping[str, Mapping[str, Share]], columns: Sequence[str]) -> list[list[str]]:
    return [[name, *(in_brief(own.get(key)) for key in columns)] for name, own in shares.items()]
