"""A player at several depths against each level of gtp-rhino, from Debian's `grhino` package.

Every game opens with three random moves by each side, colours alternate, and no later move is
random. Every depth gets the same openings. The engine's book is off, which makes it
deterministic, so a seed gives the same scores again.
"""

import argparse
import shutil
import statistics
import time

import othello_gp
from benchmarks.timing import print_table

RHINO = shutil.which("gtp-rhino") or shutil.which("/usr/games/gtp-rhino")
OPENING_MOVES = 3


def search(text):
    plies, _, empties = text.partition("+")
    return int(plies), int(empties or 0)


def timed(searcher, seconds):
    def choose(board):
        start = time.process_time()
        moves = searcher.best_moves(board)
        seconds.append(time.process_time() - start)
        return moves

    return choose


def against_level(player, level, games, seed):
    with othello_gp.GtpPlayer([RHINO, f"--level={level}", "--book=0"], timeout=600) as rhino:
        result = othello_gp.match(player, rhino, games, 0, seed=seed, opening_moves=OPENING_MOVES)
    return "{:.2f} [{:.2f}, {:.2f}]".format(result.score, *result.interval)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", nargs="?", default="master")
    parser.add_argument(
        "--games",
        type=int,
        nargs="+",
        default=[200, 200, 40, 10],
        help="games at level 1, level 2 and so on, up to 5; 0 skips one (default: 200 200 40 10)",
    )
    parser.add_argument(
        "--depths",
        type=search,
        nargs="+",
        default=[(1, 0), (2, 0), (4, 0), (6, 0), (7, 16), (8, 16), (9, 16)],
        help="plies, or plies+empty squares for an exact endgame (default: 1 2 4 6 7+16 8+16 9+16)",
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if RHINO is None:
        print("gtp-rhino is not installed, so there is nothing to measure.")
        return
    levels, rows = [(n, games) for n, games in enumerate(options.games, 1) if games], []
    for depth, endgame in options.depths:
        searcher, seconds = othello_gp.SearchPlayer(options.player, depth, endgame), []
        othello_gp.play_game(searcher, "first-move")  # Compile before any move is timed.
        player = timed(searcher, seconds)
        scores = [against_level(player, level, games, options.seed) for level, games in levels]
        times = f"{statistics.fmean(seconds):.5f} ({max(seconds):.3f})"
        rows.append([f"{depth}+{endgame}" if endgame else depth, *scores, times])
    note = " (a reconstruction)" if "edgar" in options.player.lower() else ""
    print_table(
        f"The score of {options.player}{note} against gtp-rhino, with 95% intervals",
        ["depth", *(f"level {n}\n{games} games" for n, games in levels), "s a move\nmean (most)"],
        rows,
    )


if __name__ == "__main__":
    main()
