import pytest

import othello_gp


@pytest.mark.parametrize(("opponent", "least"), [("swh", 0.87), ("edgar", 0.87), ("random", 0.995)])
def test_the_champion_is_as_strong_as_promised(opponent, least):
    assert othello_gp.match("champion", opponent, games=20_000, seed=7).score > least


@pytest.mark.parametrize(("name", "nodes"), [("champion", 150), ("formula", 300)])
def test_a_shipped_sum_is_small_and_has_no_patterns(name, nodes):
    tree = othello_gp.load_player(name).tree
    assert len(tree) <= nodes
    assert all(len(node.weights) <= 1 for node in tree)


@pytest.mark.parametrize(
    ("opponent", "least"), [("champion", 0.78), ("swh", 0.83), ("edgar", 0.84)]
)
def test_the_formula_is_as_strong_as_promised(opponent, least):
    assert othello_gp.match("formula", opponent, games=5000, seed=7).score > least
