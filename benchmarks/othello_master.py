"""Our players against published ones and the named ones; and master's size and loading time.

The published players are not ours to ship. Give the folder that holds their files, from
wjaskowski/TCIAIG-2015-Co-CMA-ES on GitHub.
"""

import argparse
import time
from importlib import resources
from pathlib import Path

import othello_gp
from benchmarks.othello_players import SEED, SHIPPED, score
from benchmarks.timing import print_table, spread
from experiments.panels.othello_panel import LEVELS

PUBLISHED = {
    "Co-CMA-ES 4+2x2": "JaskowskiSzubert2015CoCMAES-4+2x2.player:exchange",
    "Nash 70": "Manning2010Nash70.player:negate",
    "All pairs": "Jaskowski2014All2.player:exchange",
}


def scores(players, opponents, games):
    rows = [
        (name, *(score(othello_gp.match(each, other, games, seed=SEED)) for each in players))
        for name, other in opponents.items()
    ]
    print_table(f"League protocol, {games:,} games a pairing", ["against", *players], rows)


def panel_levels(games=10_000):
    rows = []
    for level, chance in LEVELS.items():
        weakened = {"name": "randomised", "player": "master", "epsilon": chance}
        results = [
            othello_gp.match(each, weakened, games, 0, seed=SEED) for each in ("greedy", "swh")
        ]
        rows.append((level, *(f"{each.score:.2f}" for each in results)))
    print_table(f"Against the panel's levels, {games:,} games", ["", "greedy", "swh"], rows)


def loading():
    file, seconds = Path(str(resources.files("othello_gp") / "data" / "master.json")), []
    for _ in range(5):
        start = time.process_time()
        othello_gp.load_player(file)
        seconds.append(time.process_time() - start)
    print(
        f"master's file has {file.stat().st_size:,} bytes, and loads in {spread(seconds, '.2f')} s."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/players"))
    parser.add_argument("--games", type=int, default=100_000)
    options = parser.parse_args()
    if options.folder.is_dir():
        files = {
            name: othello_gp.load_player(options.folder / file) for name, file in PUBLISHED.items()
        }
        scores(SHIPPED, files, options.games)
    else:
        print(f"There is no folder {options.folder}, so the published players are left out.")
    named = {name: name for name in ("champion", "league", "edgar", "swh")}
    scores(["master", "formula"], named, options.games)
    panel_levels()
    loading()
