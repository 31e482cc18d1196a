"""What a position costs beside a game: for the trees that choose in it, and for its teacher."""

import itertools
import statistics

import othello_gp
from benchmarks.timing import print_table, rates, ratios, spread
from evoplay.seeding import GlobalRandom

LEAGUE = {"opponent": "swh", "color": "both", "epsilon": 0.1, "ties": "random"}
GAMES, POSITIONS = 50, 3000


def choosing(language):
    """For an evolved population, on positions that the teacher has already valued."""
    *_, last = othello_gp.evolve(othello_gp.make_toolbox(language=language, **LEAGUE), 0)
    settings = {"teacher": "master", "games": GAMES, "positions": POSITIONS}
    arena = othello_gp.make_toolbox(language=language, **settings, **LEAGUE).arena
    trees = list({str(each): each for each in last.population}.values())
    measured = rates(
        {
            "games": lambda: arena.play(trees).points.size,
            "positions": lambda: arena.imitate(trees).size,
        }
    )
    nodes = statistics.mean(map(len, trees))
    a_game = ratios(measured["positions"], measured["games"])
    return f"{language}, {nodes:.0f} nodes", spread(measured["positions"]), spread(a_game)


def teaching(depth):
    arena = othello_gp.make_toolbox(teacher={"name": "master", "depth": depth}, **LEAGUE).arena
    counts = itertools.count(POSITIONS)  # Positions are kept by their number, so each is another.
    measured = rates({"teacher": lambda: len(arena.positions(next(counts)).counts)})
    return depth, spread(measured["teacher"])


if __name__ == "__main__":
    with GlobalRandom(0).in_force():
        headings = ["trees", "choices a second", "in the time of one game"]
        print_table("A tree's positions", headings, map(choosing, ["classic", "rich"]))
        headings = ["depth", "positions a second"]
        print_table("Finding positions, and master's values", headings, map(teaching, [1, 2, 3]))
