"""Numbers that stand together, in a table's column or in a figure, in one format."""

import math
from collections.abc import Iterable, Sequence

from experiments.analysis.estimates import Estimate, decimals

_PLAIN = (1e-4, 1e9)  # Numbers whose largest lies outside these are given with exponents.


def format_for(estimates: Sequence[Estimate]) -> str:
    """With the decimals that the narrowest interval deserves."""
    values = [float(each.value) for each in estimates if math.isfinite(each.value)]
    bounded = [each for each in estimates if 0 < each.high - each.low < math.inf]
    largest = max(map(abs, [*values, *(each.high - each.low for each in bounded)]), default=0)
    if largest and not _PLAIN[0] <= largest < _PLAIN[1]:
        return "z.2e"
    digits = max((each.digits for each in bounded), default=0)
    if not digits and not all(value.is_integer() for value in values):
        smallest = min(abs(value) for value in values if value)
        plain = max(decimals(largest / 10), min(decimals(smallest), decimals(largest) + 2))
        digits = int(largest < 100) if bounded else plain
    return f"z,.{digits}f"


def in_one_format(estimates: Sequence[Estimate]) -> list[str]:
    form = format_for(estimates)
    return [_text(each, form) for each in estimates]


def numbers(values: Iterable[float]) -> list[str]:
    return in_one_format([Estimate(float(each)) for each in values])


def _text(estimate: Estimate, form: str) -> str:
    if math.isnan(estimate.value):
        return "–"
    bounds = f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return f"{estimate.value:{form}}{bounds if estimate.low < estimate.high else ''}"
