"""Lexicase, NSGA-II and players of several trees: what they cost, and how their winners play."""

import itertools
import statistics

from scipy import stats

import othello_gp
from benchmarks.timing import print_table, rates, ratios, spread

SIZES = {"population": 200, "generations": 15, "games": 12}
SEEDS, TEST_GAMES = 5, 2000
METHODS = {
    "standard": {},
    "lexicase": {"selection": "lexicase"},
    "epsilon-lexicase": {"selection": "epsilon-lexicase"},
    "NSGA-II": {"selection": "nsga2", "objectives": ["fitness", "size"]},
    "three phases": {"phases": 3},
    "three phases, an ADF": {"phases": 3, "adfs": 1},
    "three phases, an ADF, directed": {"phases": 3, "adfs": 1, "crossover": "directed"},
    "generation 0": {"generations": 0},
    "random search": {"breeding": "random-search", "elite": 5},
}


def contender(settings, finished):
    toolbox, seeds = othello_gp.make_toolbox(**SIZES | settings), itertools.count(-1)

    def work():
        *_, last = othello_gp.evolve(toolbox, seed := next(seeds))
        if seed >= 0:  # The first run only warms up.
            finished.append((toolbox, last, seed))
        return last.games

    return work


def score(toolbox, last, seed):
    winner = othello_gp.choose_winner(toolbox, last.population, seed)
    player = othello_gp.TreePlayer(winner, toolbox.language)
    return othello_gp.match(player, "random", TEST_GAMES, seed=1000 + seed).score


def main():
    runs = {name: [] for name in METHODS}
    speeds = rates({name: contender(METHODS[name], runs[name]) for name in METHODS}, SEEDS)
    rows = []
    for name, finished in runs.items():
        scores = [score(*each) for each in finished]
        low, high = stats.ttest_1samp(scores, 0).confidence_interval()
        size = statistics.fmean(last.mean_size for _, last, _ in finished)
        cost = spread(ratios(speeds["standard"], speeds[name]), ".2f")
        rows.append(
            (name, cost, f"{statistics.fmean(scores):.3f} [{low:.3f}, {high:.3f}]", f"{size:.0f}")
        )
    headings = ["", "time a game, over standard's", "winners against random [95%]", "mean nodes"]
    print_table(f"{SIZES}, {SEEDS} seeds", headings, rows)


if __name__ == "__main__":
    main()
