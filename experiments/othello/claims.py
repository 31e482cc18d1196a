"""Verdicts on the claims that a study states in its `[report]` table."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evoplay.errors import EvoplayError, unknown_name
from experiments.analysis.difference import are_rates, difference
from experiments.analysis.estimates import Estimate, mean_interval, rate_interval
from experiments.analysis.samples import are_alike, as_numbers, measure_of, with_missing
from experiments.analysis.ties import subtract
from experiments.othello.settings import Claim
from experiments.report.blocks import Section, Table, Text
from experiments.store.run import Run


def claim_sections(run: Run, claims: Sequence[Claim]) -> Iterator[Section]:
    if not claims:
        return
    data = judge_claims(run, claims)
    shown = data[["claim", "verdict", "effect", "claimed", "measure", "trials"]]
    method = Text(
        "A claim holds when the 95% interval of the effect lies wholly on the claimed side of its "
        "bound, fails when it lies wholly on the other side, and is otherwise unclear. Differences "
        "are paired by trial. Each interval stands alone, with no correction for their number. "
        "A claim is not judged if any of its trials failed, since the rest may mislead."
    )
    table = Table(
        "claims", "The claims, and our effects.", shown.rename(columns=str.capitalize), data
    )
    yield Section("Claims", [method, table])


def judge_claims(run: Run, claims: Sequence[Claim]) -> pd.DataFrame:
    return pd.DataFrame([_row(run, claim) for claim in claims])


def verdict(claim: Claim, effect: Estimate) -> str:
    bound = claim.below if claim.above is None else claim.above
    assert bound is not None
    low, high = subtract([effect.low, effect.high], bound)
    holds, fails = (high < 0, low >= 0) if claim.above is None else (low > 0, high <= 0)
    return "holds" if holds else "fails" if fails else "unclear"


def _row(run: Run, claim: Claim) -> dict[str, object]:
    bound = f"above {claim.above:g}" if claim.above is not None else f"below {claim.below:g}"
    row: dict[str, object] = {"claim": claim.text, "measure": _measure(claim), "claimed": bound}
    try:
        effect, trials = _effect(run, claim)
    except EvoplayError as error:
        # A mistyped claim, or a run in progress, must not stop the rest of the report.
        nothing = dict.fromkeys(["value", "low", "high"], math.nan)
        return row | nothing | {"effect": str(error), "trials": 0, "verdict": "not judged"}
    figures = {"value": effect.value, "low": effect.low, "high": effect.high}
    judged = {"effect": str(effect), "trials": trials, "verdict": verdict(claim, effect)}
    return row | figures | judged


def _measure(claim: Claim) -> str:
    what = claim.column + (f" has {claim.contains}" if claim.contains else "")
    when = ", generations {} to {}".format(*claim.generations) if claim.generations else ""
    when += f", where {claim.among} > 0.5" if claim.among else ""
    return f"{what}{when}: {claim.setup}" + (f" − {claim.minus}" if claim.minus else "")


def _effect(run: Run, claim: Claim) -> tuple[Estimate, int]:
    names = [claim.setup, claim.minus] if claim.minus else [claim.setup]
    by_trial = with_missing(run, {name: _values(run, claim, name) for name in names})
    if claim.among:
        by_trial = {name: _among(run, claim, name, own) for name, own in by_trial.items()}
    values = pd.concat([by_trial[name] for name in names], axis=1, join="inner").to_numpy()
    measures = [measure_of(run.setups[name], claim.column) for name in names]
    if measures[0] and measures[-1] and not are_alike(measures[0], measures[-1]):
        raise EvoplayError(f"{measures[0].label} and {measures[-1].label} are different measures")
    if missing := int(np.isnan(values).sum()):
        raise EvoplayError(f"{missing:,} of {values.size:,} trials have no result")
    if len(values) < 2:
        raise EvoplayError("too few trials")
    if claim.minus:
        return difference(values[:, 0], values[:, 1], paired=True, test="t").interval(), len(values)
    if are_rates(values):
        return rate_interval(int(values.sum()), len(values)), len(values)
    return mean_interval(values[:, 0]), len(values)


def _among(run: Run, claim: Claim, setup: str, values: "pd.Series[float]") -> "pd.Series[float]":
    """A trial without a result stays, so that it is counted as missing."""
    whole = {"column": claim.among, "generations": None, "contains": None}
    scores = _values(run, claim.model_copy(update=whole), setup)
    return values.drop(scores.index[scores <= 0.5])


def _values(run: Run, claim: Claim, setup: str) -> "pd.Series[float]":
    """One number for each of a setup's trials."""
    frame = run.generations if claim.generations else run.finished
    if setup not in run.setups:
        raise unknown_name("setup", setup, run.setups)
    if claim.column not in frame:
        raise unknown_name("column", claim.column, frame.columns)
    frame = frame[frame["setup"] == setup]
    if claim.generations:
        frame = frame[frame["generation"].between(*claim.generations)]
    values = frame[claim.column]
    if claim.contains:
        values = values.astype(str).str.contains(claim.contains, regex=False)
    return as_numbers(values).groupby(frame["trial"]).mean()
