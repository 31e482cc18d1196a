"""The numbers behind a curve."""

import numpy as np
import pandas as pd
from scipy import stats

from evoplay.errors import unknown_name
from experiments.analysis.estimates import ALPHA

_MOST_POINTS = 500
_ENOUGH = 5  # Trials behind a point.

Curves = dict[str, dict[str, pd.DataFrame]]  # By setup, then by column.


def mean_curves(frame: pd.DataFrame, x: str, columns: list[str], at: str) -> Curves:
    """Each point has its `x`, its `mean` with `low` and `high`, and its `trials`."""
    for column in ("setup", "trial", x, at, *columns):
        if len(frame) and column not in frame:
            raise unknown_name("column", column, frame.columns)
    found: Curves = {}
    for name, rows in frame.groupby("setup", observed=True) if len(frame) else ():
        wanted = rows[list(dict.fromkeys([*columns, at]))].astype(float)
        wanted = wanted.where(np.isfinite(wanted))
        points = wanted.groupby([rows[x].to_numpy(), rows["trial"].to_numpy()]).mean()
        by_x = points.groupby(level=0)
        means, errors, counts = by_x.mean(), by_x.sem(), by_x.count()
        for column in columns:
            half = errors[column] * stats.t.isf(ALPHA / 2, counts[column] - 1)
            half = half.where(counts[column] > 2)  # That of two trials would flood the picture.
            mean = means[column]
            curve = pd.DataFrame({"x": means[at], "mean": mean, "trials": counts[column]})
            curve = curve.assign(low=mean - half, high=mean + half).dropna(subset="mean")
            if len(curve):
                kept = np.linspace(0, len(curve) - 1, min(len(curve), _MOST_POINTS))
                found.setdefault(str(name), {})[column] = curve.iloc[kept.round().astype(int)]
    return found


def cut_thin_ends(found: Curves) -> bool:
    """The last one or two long games would fill the picture with noise. True if any were cut."""
    cut = False
    for own in found.values():
        for column, curve in own.items():
            own[column] = curve[curve["trials"] >= min(_ENOUGH, curve["trials"].max() / 4)]
            cut |= len(own[column]) < len(curve)
    return cut
