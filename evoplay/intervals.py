"""The interval of a rate, for matches and for studies."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for `successes` of `count`. A draw may count as half a success.

    SciPy's `binomtest` takes no halves, and importing it takes longer than most matches do.
    """
    rate = successes / count
    centre = (successes + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(count * rate * (1 - rate) + _Z**2 / 4) / (count + _Z**2)
    return min(max(centre - half, 0.0), rate), max(min(centre + half, 1.0), rate)
