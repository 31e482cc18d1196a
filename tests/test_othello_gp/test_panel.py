"""The general score, and the panel behind it."""

import hashlib
import itertools
import random
from statistics import fmean

import pytest

import othello_gp
from benchmarks import make_panel
from evoplay import EvoplayError
from othello_gp.players import panel
from othello_gp.players.league import league_scores
from othello_gp.players.saving import player_to_json

NAMED = ["random", "first-move", "greedy", "swh", "edgar", "league", "champion", "master"]


def test_a_changed_panel_needs_a_new_version():
    weights = b"".join(
        each.network.weights.tobytes() for each in panel.members() if hasattr(each, "network")
    )
    trees = "".join(str(getattr(each, "tree", each.name)) for each in panel.members())
    digest = hashlib.sha256(trees.encode() + weights).hexdigest()[:12]
    assert (panel.VERSION, digest) == (1, "adde761da55c")


@pytest.mark.parametrize("name", ["classic-short-1", "features-short", "squares"])
def test_the_command_makes_the_shipped_members(name):
    shipped = {each.name: each for each in panel.members()}
    assert shipped.keys() == {*make_panel.TREES, *make_panel.NETWORKS}
    assert player_to_json(make_panel.member(name)) == player_to_json(shipped[name])


def test_no_member_plays_as_a_named_player_or_as_another_member():
    def games(player):
        return tuple(othello_gp.play_game(player, "random", seed).transcript for seed in range(10))

    players = [*panel.members(), *NAMED]
    assert len(set(map(games, players))) == len(players)


def test_it_is_the_mean_of_ordinary_matches_against_the_members():
    matches = [othello_gp.match("edgar", each, games=400).score for each in panel.members()]
    # Both are from 9,600 games, so their difference has a standard error of about 0.006.
    assert othello_gp.general_score("edgar", 9600) == pytest.approx(fmean(matches), abs=0.02)


def test_it_tells_weak_players_apart_and_strong_ones_too():
    order = ["- white black", "random", "greedy", "swh", "champion", "master"]
    scores = [othello_gp.general_score(each, 4800) for each in order]
    assert all(high - low > 0.015 for low, high in itertools.pairwise(scores)), scores


def test_a_player_that_draws_random_numbers_follows_the_seed():
    def anything(board):
        return random.choice(board.legal_moves())

    assert len({othello_gp.general_score(anything, 1, seed=3) for _ in range(2)}) == 1


def test_pairs_keep_their_order_over_several_batches():
    players = [othello_gp.load_player(each) for each in ("random", "swh")]
    scores = league_scores(players, [(0, 1), (1, 0), (1, 1)], 2**15, seed=0)
    # 0.194 is the random player's published score against swh.
    assert scores == pytest.approx([0.194, 0.806, 0.5], abs=0.008)


@pytest.mark.parametrize("games", [0, 1.5, 10**9])
def test_a_wrong_number_of_games_is_refused(games):
    with pytest.raises(EvoplayError, match="games of a general score"):
        othello_gp.general_score("swh", games)
