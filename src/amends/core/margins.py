"""The multipliers of a 95% interval."""

from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


def student(degrees: int) -> float:
    """Student's 97.5% point, by Fisher's series, which is within 0.2% from three degrees on."""
    if degrees < 3:
        return (12.706, 4.303)[degrees - 1]
    z = Z
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / degrees**power for power, term in enumerate(terms, 1))
