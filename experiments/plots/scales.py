"""Axes: their ticks, and a scale on which one outlying setup does not flatten the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

COMPRESSED = "The scale is compressed in the shaded part."

_FLATTENED = 0.35  # The share of an axis below which the other setups count as flattened.
_SHARE_OF_THE_REST = 0.7
_STEPS = [1, 2, 5, 10]


def mark_counts(axis: Axis) -> None:
    """Whole numbers, and 20k for 20,000."""
    span = float(np.ptp(axis.get_data_interval()))
    axis.set_major_locator(MaxNLocator("auto", integer=span >= 1, steps=_STEPS))
    if 10_000 <= span < np.inf:
        axis.set_major_formatter(EngFormatter(sep=""))


def log_x(axes: Axes) -> None:
    """With plain numbers, since an exponent would be too small to read."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())


def compress_outlier(axis: Any, values: Sequence[Any]) -> bool:
    """Shrink the part of the axis that only one setup's `values` reach. True if there is one."""
    ranges = np.array([(np.nanmin(each), np.nanmax(each)) for each in values if len(each)])
    if len(ranges) < 3:
        return False
    rests = [np.delete(ranges, place, axis=0) for place in range(len(ranges))]
    rest, whole = min(rests, key=np.ptp), np.ptp(ranges)
    if not 0 < np.ptp(rest) < _FLATTENED * whole:
        return False
    margin = 0.05 * np.ptp(rest)
    low, high = rest.min() - margin, rest.max() + margin
    least = low if ranges.min() >= low else ranges.min() - 0.05 * whole
    most = high if ranges.max() <= high else ranges.max() + 0.05 * whole
    slope = (1 / _SHARE_OF_THE_REST - 1) * (high - low) / (most - high + low - least)

    def bent(by: float) -> Any:
        return lambda x: np.clip(x, low, high) + by * (x - np.clip(x, low, high))

    axes, name = axis.axes, axis.axis_name
    getattr(axes, f"set_{name}scale")("function", functions=(bent(slope), bent(1 / slope)))
    ticks = _ticks(low, high, 5)
    gap = 0.1 * (high - low)
    for start, end in ((least, low), (high, most)):
        if start < end:
            shade = axes.axvspan if name == "x" else axes.axhspan
            shade(start, end, color="black", alpha=0.06, linewidth=0, zorder=0)
            for tick in _ticks(start, end, 3):
                if all(abs(bent(slope)(tick) - bent(slope)(each)) > gap for each in ticks):
                    ticks.append(tick)
    axis.set_ticks(sorted(ticks), [f"{tick:zg}".replace("-", "−") for tick in sorted(ticks)])
    axes.set(**{f"{name}lim": (least, most)})
    return True


def _ticks(low: float, high: float, most: int) -> list[float]:
    ticks = MaxNLocator(most, steps=_STEPS).tick_values(low, high)
    return [round(float(tick), 10) for tick in ticks if low <= tick <= high]
