import tomllib
from importlib import resources

import othello_gp


def test_the_league_player_beats_the_published_record():
    assert othello_gp.match("league", "swh", games=20_000, seed=7).interval[0] > 0.959


def test_it_has_its_studys_patterns_and_no_terminal_that_generates_moves():
    league = othello_gp.load_player("league")
    study = resources.files("experiments").joinpath("studies/othello/league.toml")
    start = tomllib.loads(study.read_text(encoding="utf-8"))["setups"]["league"]["start"]
    assert [node.label.partition("[")[0] for node in league.tree] == [
        word.removesuffix("[]") for word in start.split()
    ]
