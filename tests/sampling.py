"""`make test` takes a fixed sample of the long series of cases. `make test-all` takes them all."""

import os
import random

EXHAUSTIVE = bool(os.environ.get("AMENDS_EXHAUSTIVE") or os.environ.get("AMENDS_EVERY_WRITE"))


def some(cases, count):
    return cases if EXHAUSTIVE else random.Random(0).sample(cases, count)


def examples(most):
    """How many a property test tries."""
    return int(os.environ.get("AMENDS_EXAMPLES", most if EXHAUSTIVE else most // 2))
