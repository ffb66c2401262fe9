"""Harms and plans, as people read them."""

from collections.abc import Sequence
from typing import TextIO

from amends.cli import terminal
from amends.core.records import Harm, Plan
from amends.core.wording import counted, listed, printable


def write_harms(stream: TextIO, harms: Sequence[Harm]) -> None:
    for harm in harms:
        terminal.write(stream, harm.summary, "dim" if harm.severity == "low" else "red")
        lasting = "" if harm.reversible else ", cannot be reversed from here"
        terminal.write(stream, f"  harm {harm.id}: {harm.severity}, {harm.category}{lasting}")


def write_next_steps(stream: TextIO, harms: Sequence[Harm]) -> None:
    serious = [harm for harm in harms if harm.severity != "low"]
    terminal.write(stream)
    if any(harm.reversible for harm in serious):
        terminal.write(stream, "  amends recover        repair it and keep the good work")
    elif any(harm.reversible for harm in harms):
        terminal.write(stream, "  amends recover HARM   repair a low harm")
    terminal.write(stream, "  amends accept HARM    say that it was meant")


def write_plans(stream: TextIO, plans: Sequence[Plan]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column(no_wrap=True)
    for number, plan in enumerate(plans, 1):
        table.add_column(Text(f"{number}. {plan.title}"), max_width=16, overflow="fold")
    table.add_row("score", *(f"{plan.score:.2f}" for plan in plans), style="bold")
    if any(plan.held_from for plan in plans):
        held = (f"{plan.held_from:.2f}" if plan.held_from else "" for plan in plans)
        table.add_row("held down from", *held)
    table.add_row("restores", *(counted(len(plan.restores), "path") for plan in plans))
    losses = [counted(len(plan.loses), "change") if plan.loses else "none" for plan in plans]
    table.add_row("good work lost", *losses)
    if plans[0].check is not None:
        table.add_row("check", *("passes" if plan.check else "fails" for plan in plans))
    for dimension in plans[0].scores:
        scores = (str(plan.scores[dimension]) for plan in plans)
        table.add_row(dimension.replace("_", " "), *scores, style="dim")
    colours = "auto" if terminal.in_colour(stream) else None
    console = Console(file=stream, color_system=colours)  # type: ignore[arg-type]
    with console.capture() as captured:
        console.print(table)
    stream.writelines(f"{line.rstrip()}\n" for line in captured.get().splitlines())

    for number, plan in enumerate(plans, 1):
        terminal.write(stream)
        terminal.write(stream, f"{number}. {plan.title}", "bold")
        for action in plan.actions:
            terminal.write(stream, f"   {action}")
        if plan.loses:
            names = listed([printable(path) for path in plan.loses], most=5)
            terminal.write(stream, f"   Loses the work on {names}", "yellow")
