"""The verdict on a recovery as a reward, for training. docs/replay.md is the guide."""

from amends.core.extras import from_extra

with from_extra("bench", "A reward"):
    from amends.bench.replay.reward import RecoveryReward

__all__ = ["RecoveryReward"]
