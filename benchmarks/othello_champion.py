"""What the shipped champion's weights are worth on fresh games."""

import math

import othello_gp
from benchmarks.timing import print_table
from othello_gp.evolution.operators.influence import influence
from othello_gp.evolution.operators.terms import sum_of, terms_of, unweighted, weighted

OPPONENTS = ["swh", "edgar", "random"]
GAMES = 200_000
SEED = 1_000_001  # Used by no training, validation or choice.


def scores(player):
    results = (othello_gp.match(player, each, GAMES, seed=SEED) for each in OPPONENTS)
    return ["{:.4f} [{:.4f}, {:.4f}]".format(each.score, *each.interval) for each in results]


def with_equal_influence(term, language):
    """Keeps only the sign of its weight."""
    feature = unweighted(term)
    weight = math.copysign(1 / influence(feature, language), term[1].weights[0])
    return weighted(language, feature, weight)


def main():
    champion = othello_gp.load_player("champion")
    tree, language = champion.tree, champion.language
    terms = [tree[span] for span in terms_of(tree)]
    equal = sum_of([with_equal_influence(term, language) for term in terms], language)
    untuned = othello_gp.TreePlayer(equal, language)
    rows = [("only the signs of its weights", *scores(untuned))]
    print_table(f"{GAMES:,} games a pairing (Edgar is a reconstruction)", ["", *OPPONENTS], rows)


if __name__ == "__main__":
    main()
