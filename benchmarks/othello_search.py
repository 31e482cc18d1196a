"""What looking ahead costs: whole games against `random` on one core, at each level of `play`."""

import othello_gp
from benchmarks.timing import print_table, rates, spread
from othello_gp.commands.options import LEVELS

GAMES = {1: 50_000, 2: 100, 3: 50, 4: 10, 5: 4}


def games_of(player, games):
    return lambda: othello_gp.match(player, "random", games, epsilon=0).games


def main():
    players = {level: othello_gp.SearchPlayer("swh", *LEVELS[level]) for level in LEVELS}
    measured = rates({n: games_of(players[n], GAMES[n]) for n in LEVELS}, rounds=3)
    print_table(
        "swh against random",
        ["level", "player", "games a second: median (range)"],
        [(n, players[n].name, spread(measured[n], ",.1f")) for n in LEVELS],
    )


if __name__ == "__main__":
    main()
