import pytest

import othello_gp


@pytest.mark.parametrize(("opponent", "least"), [("swh", 0.87), ("edgar", 0.87), ("random", 0.995)])
def test_the_champion_is_as_strong_as_promised(opponent, least):
    assert othello_gp.match("champion", opponent, games=20_000, seed=7).score > least


def test_the_champion_is_small_and_has_no_patterns():
    tree = othello_gp.load_player("champion").tree
    assert len(tree) <= 150
    assert all(len(node.weights) <= 1 for node in tree)
