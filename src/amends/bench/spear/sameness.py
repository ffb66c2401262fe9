"""Whether runs are of the same steps. Live runs are set only against each other."""

from collections import defaultdict
from collections.abc import Sequence

from amends.bench.results import Spear


def odd_ones(asked: Sequence[Spear]) -> dict[int, list[int]]:
    """By position: the first run of the commonest steps, and the runs that differ from it."""
    odd = {}
    for is_live in False, True:
        alike = defaultdict(list)
        for number, each in enumerate(asked):
            if bool(each.live) == is_live:
                alike[each.digest, frozenset(each.live)].append(number)
        if len(alike) > 1:
            usual, *others = sorted(alike.values(), key=len, reverse=True)
            odd[usual[0]] = sorted(number for own in others for number in own)
    return odd


def have_same_data(asked: Sequence[Spear]) -> bool:
    return not odd_ones(asked)
