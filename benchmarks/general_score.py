"""How well the general score ranks winners as published players do, and what it costs.

The published players are not ours to ship: see `benchmarks/othello_master.py`.
"""

import argparse
import itertools
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import pandas as pd
from scipy import stats

import experiments
import othello_gp
from benchmarks.othello_master import PUBLISHED
from benchmarks.othello_players import SEED
from benchmarks.timing import print_table, spread
from experiments.othello import trial
from experiments.othello.settings import TrialSettings
from experiments.problem import Trial

STUDY = {
    "game": "othello",
    "trials": 20,
    "seed": 28,
    "defaults": {"population": 200, "generations": 10},
    "grid": {"opponent": ["random", "edgar", "swh"]},
}


def rank_correlation(first, second):
    def rho(x, y):
        return stats.spearmanr(x, y).statistic

    data = first.to_numpy(), second.to_numpy()
    low, high = stats.bootstrap(data, rho, paired=True, n_resamples=2000, rng=0).confidence_interval
    return f"{rho(*data):.2f} [{low:.2f}, {high:.2f}]"


def correlations(folder, games):
    with tempfile.TemporaryDirectory() as out:
        run = experiments.run_study(STUDY, out, report=False, progress=False)
        trials = run.trials
        winners = list(map(run.player, trials["setup"], trials["trial"]))
    scores = pd.DataFrame()
    for name, file in PUBLISHED.items():
        rival = othello_gp.load_player(folder / file)
        scores[name] = [othello_gp.match(each, rival, games, seed=SEED).score for each in winners]
    scores["their mean"] = scores.mean(axis=1)
    columns = ["general_score", "score"]
    rows = [
        (name, *(rank_correlation(trials[c], scores[name]) for c in columns)) for name in scores
    ]
    title = f"Rank correlations over {len(winners)} winners, {games:,} games a pairing"
    print_table(title, ["score against", *columns], rows)
    rows = [
        (one, other, rank_correlation(scores[one], scores[other]))
        for one, other in itertools.combinations(PUBLISHED, 2)
    ]
    print_table("The published players among themselves", ["", "", "rank correlation"], rows)
    by_setup = trials.assign(published=scores["their mean"]).groupby("setup", observed=True)
    rows = []
    for name, own in by_setup:
        means = (f"{own[column].mean():.3f}" for column in ("published", "general_score"))
        rows.append((name, *means, *(rank_correlation(own[c], own["published"]) for c in columns)))
    print_table("By opponent", ["", "published", "general score", *columns], rows)


def strong_players(games=24_000):
    names = ["random", "greedy", "swh", "edgar", "league", "champion", "formula", "master"]
    rows = [(name, f"{othello_gp.general_score(name, games, SEED):.3f}") for name in names]
    print_table(f"General scores, {games:,} games (± 0.006)", ["", "general score"], rows)


def cost(trials=20):
    """Within each default trial: the general score's time over that of all the rest."""
    spent, shares = [], []

    def timed(*arguments):
        start = time.process_time()
        score = othello_gp.general_score(*arguments)
        spent.append(time.process_time() - start)
        return score

    with mock.patch.object(trial, "general_score", timed):
        for seed in range(1 + trials):
            spent.clear()
            start = time.process_time()
            trial.run_trial(TrialSettings(), Trial(0, seed))
            shares.append(sum(spent) / (time.process_time() - start - sum(spent)))
    mean = statistics.fmean(shares[1:])  # The first trial loads the kernels.
    print(f"It adds {mean:.1%} to a default trial: {spread(shares[1:], '.1%')}, {trials} trials.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/players"))
    parser.add_argument("--games", type=int, default=4000)
    options = parser.parse_args()
    if options.folder.is_dir():
        correlations(options.folder, options.games)
    else:
        print(f"There is no folder {options.folder}, so the published players are left out.")
    strong_players()
    cost()
