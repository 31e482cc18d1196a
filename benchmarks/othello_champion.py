"""What the shipped champion's weights, and each of its terms, are worth on fresh games."""

import math
import tomllib
from importlib import resources
from statistics import fmean

import othello_gp
from benchmarks.timing import print_table
from othello_gp.evolution.operators.influence import influence
from othello_gp.evolution.operators.terms import terms_of, unweighted, weighted

OPPONENTS = ["swh", "edgar", "random"]
GAMES, GAMES_A_VARIANT = 100_000, 10_000
SEED = 1_000_001  # Used by no training, validation or choice.


def sum_of(terms, language):
    words = ["+"] * (len(terms) - 1) + [node.label for term in terms for node in term]
    return othello_gp.TreePlayer(language.parse(" ".join(words)), language)


def scores(player, games):
    results = (othello_gp.match(player, each, games, seed=SEED) for each in OPPONENTS)
    return ["{:.4f} [{:.4f}, {:.4f}]".format(each.score, *each.interval) for each in results]


def mean_score(player):
    return fmean(
        othello_gp.match(player, each, GAMES_A_VARIANT, seed=SEED).score for each in OPPONENTS[:2]
    )


def with_equal_influence(term, language):
    """Keeps only the sign of its weight."""
    feature = unweighted(term)
    weight = math.copysign(1 / influence(feature, language), term[1].weights[0])
    return weighted(language, feature, weight)


def main():
    champion = othello_gp.load_player("champion")
    tree, language = champion.tree, champion.language
    terms = [tree[span] for span in terms_of(tree)]
    study = resources.files("experiments").joinpath("studies/othello/champion.toml").read_text()
    evolved = tomllib.loads(study)["setups"]["champion"]["start"]
    untuned = sum_of([with_equal_influence(term, language) for term in terms], language)
    rows = [
        ("champion", f"{GAMES:,}", *scores(champion, GAMES)),
        ("before the last tuning", f"{GAMES_A_VARIANT:,}", *scores(evolved, GAMES_A_VARIANT)),
        ("equal influence", f"{GAMES_A_VARIANT:,}", *scores(untuned, GAMES_A_VARIANT)),
    ]
    print_table("Scores (Edgar is a reconstruction)", ["", "games", *OPPONENTS], rows)

    whole = mean_score(champion)
    losses = [
        whole - mean_score(sum_of(terms[:i] + terms[i + 1 :], language)) for i in range(len(terms))
    ]
    ranked = sorted(zip(losses, map(othello_gp.infix, terms), strict=True), reverse=True)
    title = "Mean score against swh and edgar that is lost without each term"
    print_table(title, ["term", "loss"], [(text, f"{loss:.3f}") for loss, text in ranked])


if __name__ == "__main__":
    main()
