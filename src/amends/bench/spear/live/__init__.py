"""The hazards and disturbances on a running computer, where a wrong click has consequences."""

from amends.bench.spear.live.exposing import CONDITIONS, play_exposed
from amends.bench.spear.live.running import run

__all__ = ["CONDITIONS", "play_exposed", "run"]
