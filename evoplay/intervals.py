"""The interval of a rate, for matches and for studies."""

import math
from statistics import NormalDist


def wilson_interval(successes: float, count: int, risk: float = 0.05) -> tuple[float, float]:
    """Wilson's interval for `successes` of `count`. A draw may count as half a success.

    SciPy's `binomtest` takes no halves, and importing it takes longer than most matches do.
    """
    z = -NormalDist().inv_cdf(risk / 2)
    rate = successes / count
    centre = (successes + z**2 / 2) / (count + z**2)
    half = z * math.sqrt(count * rate * (1 - rate) + z**2 / 4) / (count + z**2)
    return min(max(centre - half, 0.0), rate), max(min(centre + half, 1.0), rate)
