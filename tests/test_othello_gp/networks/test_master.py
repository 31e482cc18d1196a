import tomllib
from importlib import resources

import pytest

from othello_gp import load_player, match


@pytest.mark.parametrize("opponent", ["champion", "league", "edgar", "swh"])
def test_master_is_as_strong_as_promised(opponent):
    assert match("master", opponent, games=4000, seed=7).score > 0.85


def test_its_file_is_small():
    assert len((resources.files("othello_gp") / "data" / "master.json").read_bytes()) <= 4_000_000


def test_the_ablation_tries_masters_own_shapes():
    file = resources.files("experiments") / "studies" / "othello" / "master-ablation.toml"
    setups = tomllib.loads(file.read_text(encoding="utf-8"))["setups"]
    for name in ("evolved", "random"):
        assert setups[name]["shapes"].split() == load_player("master").network.shapes
