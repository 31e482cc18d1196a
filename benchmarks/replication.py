"""The three reports' claims at generation 0, under roulette and under tournaments.

python -m benchmarks.replication [--trials 12] [--out runs/replication]

It prints the tables of docs/evidence/methods.md. It carries on where it was stopped.
"""

import argparse
from pathlib import Path

import experiments
import othello_gp
from experiments.analysis.difference import difference
from experiments.analysis.estimates import rate_interval
from experiments.othello.claims import judge_claims
from experiments.othello.settings import ReportOptions

# For each study, the test opponents that its claims need.
STUDIES = {
    "replicate-crossover": ["random"],
    "replicate-gauntlet": ["random", "swh", "edgar"],
    "replicate-voting": ["random", "first-move"],
}
COLUMNS = {
    "generation 0": {"generations": 0},
    "roulette": {"selection": "roulette"},
    "tournament": {"selection": {"name": "tournament", "size": 7}},
}

# The Edgar-beaters that the voting report lists. It gives one of voting's twice.
TRIPPS_TREES = {
    "voting": [
        "* white_near_corners white",
        "* white_near_corners black_edges",
        "* black_edges white_near_corners",
        "* white white_near_corners",
    ],
    "standard": [
        "/ white * black black_edges",
        "* - / black_near_corners black_edges * white black_corners / white - black white_corners",
        "/ white / + black_edges white_edges white_edges",
        "- + - 10 white - white_near_corners black "
        "* / white_corners white_near_corners / black black_edges",
        "- * 10 black_edges * black black_edges",
    ],
}


def run_column(study, column, trials, out):
    overrides = COLUMNS[column] | {"progress_games": 0, "test_opponents": STUDIES[study]}
    folder = out / f"{study}-{column.replace(' ', '-')}"
    return experiments.run_study(
        study, folder, trials=trials, overrides=overrides, jobs=1, report=False, progress=False
    )


def print_markdown(headings, rows):
    for cells in [headings, ["---"] * len(headings), *rows]:
        print("|", " | ".join(cells), "|")
    print(flush=True)


def print_learning(runs):
    """Generation 0's winners, and the gains on them: in the league's games, and in the reports'."""
    rows = []
    for setup in next(iter(runs.values())).setups:
        first, *evolved = (run.finished[run.finished["setup"] == setup] for run in runs.values())
        rows.append([setup])
        for column in ("score", "plain_score"):
            gains = [difference(each[column], first[column], paired=True) for each in evolved]
            rows[-1] += [
                f"{first[column].mean():.2f}",
                *(each.interval().text("z,.2f") for each in gains),
            ]
    gains = ["gain: roulette", "gain: tournament"]
    print_markdown(["setup", "score at 0", *gains, "plain score at 0", *gains], rows)


def print_claims(runs):
    first, *evolved = runs.values()
    claims = ReportOptions.read(first.report_options).claims
    at_first = [c.model_copy(update={"generations": c.generations and (0, 0)}) for c in claims]
    tables = [judge_claims(first, at_first), *(judge_claims(run, claims) for run in evolved)]
    cells = [
        (table["effect"] + " " + table["verdict"]).where(table["trials"] > 0, "–")
        for table in tables
    ]
    rows = zip(*(tables[-1][key] for key in ("claim", "measure", "claimed")), *cells, strict=True)
    print_markdown(["claim", "measure", "claimed", *runs], rows)


def print_tripps_trees(games=1000):
    """As Black and without added random moves, as in the report."""
    rows = []
    for method, trees in TRIPPS_TREES.items():
        for tree in trees:
            discs = othello_gp.play_game(tree, "first-move").discs
            played = (othello_gp.play_game(tree, "random", seed) for seed in range(games))
            wins = sum(each.board.winner == "black" for each in played)
            rate = rate_interval(wins, games)
            rows.append([method, tree, "{}–{}".format(*discs), str(rate)])
    print_markdown(["method", "tree", "against first-move", "wins against random"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--out", type=Path, default=Path("runs/replication"))
    options = parser.parse_args()
    for study in STUDIES:
        runs = {each: run_column(study, each, options.trials, options.out) for each in COLUMNS}
        print(f"## {study}\n")
        print_learning(runs)
        print_claims(runs)
    print_tripps_trees()


if __name__ == "__main__":
    main()
