"""Setting an agent to work on a copy, so that whatever ends the run, its work is kept."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from amends.agents.backtracking.wrapper import NO_REPLAY, ONE_COMMAND, Backtracking
from amends.agents.episodes import Budget, Episode
from amends.agents.loading import load_agent
from amends.agents.loop import Loop
from amends.agents.programs import CommandAgent
from amends.cli import options, terminal
from amends.cli.accompanying import Companion
from amends.core.agents import Agent
from amends.core.computers import Limits
from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.sandbox import needs, readiness
from amends.store.timeline import Proposal
from amends.workspace import session
from amends.workspace.copies.working import Outfit, WorkingCopy, git_identity

_LONGEST_GOAL = 20_000
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Worked(NamedTuple):
    episode: Episode
    proposal: Proposal
    is_stuck: bool  # an attempt to go back failed, and what it did still stands


def prepared(args: argparse.Namespace, workspace: Path) -> tuple[Agent, Outfit]:
    """All that can be refused before any work is."""
    if not (args.goal or "").strip() or not args.model:
        raise UsageError('Give a goal and a model:\n  amends agent "GOAL" --model PROVIDER/MODEL')
    if len(args.goal) > _LONGEST_GOAL or printable(args.goal, keep="\n\r\t") != args.goal:
        raise UsageError(f"A goal is plain UTF-8 text, of at most {_LONGEST_GOAL:,} characters.")
    if not workspace.is_dir():
        raise UsageError(f"{printable(str(workspace))} is not a folder. Give -C one that exists.")
    if not args.desktop and (args.screen, args.locale) != (Outfit.size, Outfit.locale):
        raise UsageError("--screen and --locale are a desktop's. Add --desktop.")
    with redirect_stdout(sys.stderr):  # a py: agent may print
        agent = load_agent(args.model, dialect=args.dialect, base_url=args.base_url)
    if args.backtrack and isinstance(agent, CommandAgent):
        raise UsageError(f"{ONE_COMMAND} Leave out --backtrack.")
    if args.backtrack == "restore" and args.desktop and args.route:
        raise UsageError(f"{NO_REPLAY} Give --backtrack actions, or leave out --route.")
    limits = Limits(memory=args.memory, disk=args.disk)
    environment = git_identity(workspace) | dict(map(options.variable, args.env))
    if isinstance(agent, CommandAgent):
        agent.exports_goal, environment["AMENDS_GOAL"] = False, args.goal
        limits = replace(limits, seconds=args.max_time)  # its whole run is one command
    outfit = Outfit(
        desktop=args.desktop,
        size=args.screen,
        locale=args.locale,
        limits=limits,
        routes=args.route,
        shared=[Path(os.path.abspath(os.path.expanduser(each))) for each in args.share],
        environment=environment,
    )
    outfit.check(workspace)
    readiness.require(needs.DESKTOP if args.desktop else ())
    return agent, outfit


def work(
    current: session.Session, agent: Agent, outfit: Outfit, args: argparse.Namespace
) -> Worked:
    copy = WorkingCopy(current, options.flags(args), outfit)
    companion = Companion(current.masked, may_ask=terminal.can_ask() and not args.yes)
    is_command = isinstance(agent, CommandAgent)
    with copy.computer as computer, _interruptible() as hold_signals, redirect_stdout(sys.stderr):
        if args.backtrack:
            agent = Backtracking(agent, computer, args.backtrack, report=companion.backtracked)
        loop = Loop(
            computer,
            Budget(steps=args.max_steps, seconds=args.max_time, tokens=args.max_tokens),
            confirm=companion.confirm,
            answer=companion.answer,
            approve=companion.approve,
            report=companion.report,
            # The user wrote that line, and by its end there is nobody to hand back to.
            on_harm=None if is_command else args.on_harm,
            guarded=not is_command,
        )
        try:
            ending = loop.work(agent, args.goal)
        except KeyboardInterrupt:
            ending = "interrupted", ""
        except UsageError:
            raise
        except AmendsError as error:
            ending = "error", str(error)
        finally:
            hold_signals()
            proposal = copy.propose(args.goal, f"agent {args.model}")
            if not proposal.steps:
                with current.store.locked():
                    current.store.proposals.drop(proposal.id)
        episode = loop.episode(*ending)
    companion.conclude(episode, is_command=is_command)
    backtracks = agent.backtracks if isinstance(agent, Backtracking) else []
    return Worked(episode, proposal, any(each.outcome == "stuck" for each in backtracks))


@contextmanager
def _interruptible() -> Iterator[Callable[[], None]]:
    """The first signal ends the run. No other may get in the way of keeping its work."""
    is_held = False

    def hold() -> None:
        nonlocal is_held
        is_held = True

    def interrupt(*_: object) -> None:
        if not is_held:
            hold()
            raise KeyboardInterrupt

    ours = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, interrupt) for number in ours}
    try:
        yield hold
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
