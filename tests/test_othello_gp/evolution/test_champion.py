import tomllib
from importlib import resources

import pytest

import othello_gp


@pytest.mark.parametrize(("opponent", "least"), [("swh", 0.80), ("edgar", 0.75), ("random", 0.98)])
def test_the_champion_is_as_strong_as_promised(opponent, least):
    assert othello_gp.match("champion", opponent, games=20_000, seed=7).score > least


def test_the_champion_is_its_studys_tree_with_other_weights():
    champion = othello_gp.load_player("champion")
    study = resources.files("experiments").joinpath("studies/othello/champion.toml")
    start = tomllib.loads(study.read_text(encoding="utf-8"))["setups"]["champion"]["start"]
    pairs = zip(champion.tree, champion.language.parse(start), strict=True)
    assert all(ours == its or len(ours.weights) == len(its.weights) == 1 for ours, its in pairs)
    assert len(champion.tree) <= 150
