"""What the shipped champion's weights, and each of its terms, are worth on fresh games."""

import math
from statistics import fmean

import othello_gp
from benchmarks.timing import print_table
from othello_gp.evolution.operators.influence import influence
from othello_gp.evolution.operators.terms import sum_of, terms_of, unweighted, weighted

OPPONENTS = ["swh", "edgar", "random"]
GAMES = 200_000
SEED = 1_000_001  # Used by no training, validation or choice.


def player_of(terms, language):
    return othello_gp.TreePlayer(sum_of(terms, language), language)


def scores(player):
    results = (othello_gp.match(player, each, GAMES, seed=SEED) for each in OPPONENTS)
    return ["{:.4f} [{:.4f}, {:.4f}]".format(each.score, *each.interval) for each in results]


def mean_score(player):
    return fmean(othello_gp.match(player, each, GAMES, seed=SEED).score for each in OPPONENTS[:2])


def with_equal_influence(term, language):
    """Keeps only the sign of its weight."""
    feature = unweighted(term)
    weight = math.copysign(1 / influence(feature, language), term[1].weights[0])
    return weighted(language, feature, weight)


def main():
    champion = othello_gp.load_player("champion")
    tree, language = champion.tree, champion.language
    terms = [tree[span] for span in terms_of(tree)]
    untuned = player_of([with_equal_influence(term, language) for term in terms], language)
    rows = [("only the signs of its weights", *scores(untuned))]
    print_table(f"{GAMES:,} games a pairing (Edgar is a reconstruction)", ["", *OPPONENTS], rows)

    whole = mean_score(champion)
    losses = [
        whole - mean_score(player_of(terms[:i] + terms[i + 1 :], language))
        for i in range(len(terms))
    ]
    ranked = sorted(zip(losses, map(othello_gp.infix, terms), strict=True), reverse=True)
    title = "Mean score against swh and edgar that is lost without each term"
    print_table(title, ["term", "loss"], [(text, f"{loss:.3f}") for loss, text in ranked])


if __name__ == "__main__":
    main()
