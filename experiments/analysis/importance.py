"""Which settings matter: the main effects of a grid's settings, and of those that were tuned."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments.analysis.difference import holm
from experiments.analysis.samples import as_numbers, final_values
from experiments.store.manifest import Setup
from experiments.store.run import Run
from experiments.store.tables import tuning_column, tuning_measure

_COLUMNS = ["setup", "setting", "importance", "p", "p_holm", "source"]
_ROWS_FOR_A_CUBIC = 10  # For each setting.


@dataclass(frozen=True)
class _Factor:
    columns: np.ndarray
    """For each trial. They are 0 where the setting is not in use."""
    spread: np.ndarray
    """Their covariance if all the setting's values were tried equally often."""


def importance(run: Run) -> pd.DataFrame:
    tables = [*_of_tunings(run), *_of_grids(run)]
    return (
        pd.concat(tables, ignore_index=True)[_COLUMNS] if tables else pd.DataFrame(columns=_COLUMNS)
    )


def grids_of(run: Run) -> dict[str, list[Setup]]:
    grids: dict[str, list[Setup]] = {}
    for setup in run.setups.values():
        if setup.grid:
            grids.setdefault(setup.family, []).append(setup)
    return grids


def _of_grids(run: Run) -> Iterator[pd.DataFrame]:
    """Within each group, so a setting that makes the groups is no factor."""
    grids = grids_of(run) if len(run.finished) else {}
    values = final_values(run, None) if grids else {}
    for family, cells in grids.items():
        cells = [each for each in cells if each.headline == cells[0].headline]
        levels = pd.DataFrame([each.grid for each in cells])
        within = levels.groupby([each.group for each in cells]).nunique().max()
        levels = levels.loc[levels.index.repeat([len(values[each.name]) for each in cells])]
        factors = {key: _of_choices(levels[key]) for key in cells[0].grid if within[key] > 1}
        results = pd.concat([values[each.name] for each in cells]).to_numpy()
        blocks = [f"{each.group} {trial}" for each in cells for trial in values[each.name].index]
        if factors:
            yield _main_effects(results, factors, blocks).assign(setup=family, source="grid")


def _of_tunings(run: Run) -> Iterator[pd.DataFrame]:
    for name, search in run.searches.items():
        # Later trials crowd together by their results, and would make idle settings look important.
        rows = run.tuning[(run.tuning["setup"] == name) & run.tuning["random"].astype(bool)]
        results = as_numbers(rows[tuning_measure(search)]).to_numpy() if len(rows) else np.empty(0)
        if not (finite := results[np.isfinite(results)]).size:
            continue
        worst = finite.max() if search.headline.better == "lower" else finite.min()
        results = np.nan_to_num(results, nan=worst, posinf=finite.max(), neginf=finite.min())
        degree = 3 if len(rows) >= _ROWS_FOR_A_CUBIC * len(search.settings["ranges"]) else 2
        factors = {}
        for key, range_ in search.settings["ranges"].items():
            drawn = rows[tuning_column(key, run.searches)]
            factors[key] = (
                _of_numbers(drawn, range_, degree)
                if isinstance(range_, dict)
                else _of_choices(drawn)
            )
        yield _main_effects(results, factors, list(rows["seed"])).assign(
            setup=name, source="ranges"
        )


def _of_choices(values: pd.Series[Any]) -> _Factor:
    codes, levels = pd.factorize(values)
    return _factor(
        np.eye(len(levels) + 1)[codes, 1 : len(levels)], np.eye(len(levels))[:, 1:], codes >= 0
    )


def _of_numbers(values: pd.Series[Any], range_: Mapping[str, Any], degree: int) -> _Factor:
    """A polynomial along the range's scale."""
    scale = np.log if range_.get("log") else np.asarray
    low, high = scale([range_["low"], range_["high"]])
    places = 2 * (scale(as_numbers(values).to_numpy()) - low) / (high - low) - 1
    tried = np.unique(places[~np.isnan(places)])
    degree = min(degree, max(0, len(tried) - 1))
    evenly = tried if 0 < len(tried) <= degree + 1 else np.linspace(-1, 1, 41)
    curves = (np.polynomial.legendre.legvander(each, degree)[:, 1:] for each in (places, evenly))
    return _factor(next(curves), next(curves), ~np.isnan(places))


def _factor(columns: np.ndarray, evenly: np.ndarray, in_use: np.ndarray) -> _Factor:
    middle = evenly.mean(axis=0) if len(evenly) else 0
    spread = (evenly - middle).T @ (evenly - middle) / max(1, len(evenly))
    return _Factor(np.where(in_use[:, None], columns - middle, 0), spread * in_use.mean())


def _main_effects(
    results: np.ndarray, factors: Mapping[str, _Factor], blocks: list[Any]
) -> pd.DataFrame:
    """An analysis of variance, with the trials of one seed as a block."""
    known = np.isfinite(results)
    table = pd.DataFrame(
        np.column_stack([results, *(each.columns for each in factors.values())])[known]
    )
    by_block = table.groupby(np.array(blocks)[known])
    centred = (table - by_block.transform("mean")).to_numpy()
    y, x = centred[:, 0], centred[:, 1:]
    inverse = np.linalg.pinv(x.T @ x, 1e-10, hermitian=True)
    effects = inverse @ x.T @ y
    freedom = len(y) - by_block.ngroups - round(np.trace(inverse @ x.T @ x))
    noise = np.sum((y - x @ effects) ** 2) / freedom if freedom > 0 else 0.0
    noise = max(noise, 1e-20 * float(y @ y))  # Or rounding would count as an effect.
    rows, start = [], 0
    for name, factor in factors.items():
        own = slice(start, start := start + factor.columns.shape[1])
        effect, errors = effects[own], noise * inverse[own, own]
        # Noise alone would give the effects some variance, which is taken off.
        variance = max(0.0, effect @ factor.spread @ effect - np.trace(factor.spread @ errors))
        p = 1.0
        if freedom > 0 and errors.any():
            count = np.linalg.matrix_rank(errors)
            p = stats.f.sf(effect @ np.linalg.pinv(errors) @ effect / count, count, freedom)
        rows.append({"setting": name, "importance": variance, "p": p})
    found = pd.DataFrame(rows)
    found["importance"] /= found["importance"].sum() or 1
    found["p_holm"] = holm(found["p"])
    return found.sort_values("importance", ascending=False, kind="stable")
