from collections import Counter

import pytest

from evoplay import EvoplayError
from othello_gp import TournamentResult, match, play_game, tournament
from othello_gp.players.matches import Match, MatchResult, Terms
from othello_gp.players.tournaments import pairings


def test_standings_add_up_the_matches():
    result = tournament(["random", "swh", "greedy"], 2000)
    assert next(iter(result.standings)) == "swh"
    assert result.matches["random", "swh"].score == pytest.approx(0.194, abs=0.03)
    for (a, b), one in result.matches.items():
        assert one.score + result.matches[b, a].score == pytest.approx(1)
        assert one.discs == result.matches[b, a].discs[::-1]
    swh, both = result.standings["swh"], [result.matches["swh", b] for b in ("random", "greedy")]
    assert (swh.games, swh.wins) == (4000, sum(each.wins for each in both))
    assert swh.interval[0] < swh.score < swh.interval[1]


def test_another_player_changes_no_match_and_equal_names_are_numbered():
    two, three = (tournament(["swh", "random", "swh"][:n], 100) for n in (2, 3))
    assert two.matches.items() <= three.matches.items()
    assert set(three.standings) == {"swh", "random", "swh (2)"}


def test_a_total_with_a_repeated_game_has_no_interval():
    result = tournament(["swh", "edgar", "random"], 20, epsilon=0, ties="first")
    assert [name for name, total in result.standings.items() if total.interval] == ["random"]


def test_a_round_robin_has_the_releases_results():
    matches = tournament(["swh", "random", "greedy", "edgar"], 50, seed=3).matches
    wins = [each.wins for each in matches.values()]
    assert wins == [37, 11, 35, 12, 15, 32, 21, 27, 4, 44, 7, 43]
    assert len(pairings(100, 0)) == 4950


def test_two_ratings_differ_by_the_log_odds_of_the_score():
    result = tournament(["random", "swh"], 4000)
    ratings, score = result.ratings, result.matches["swh", "random"].score
    assert list(ratings) == list(result.rating_intervals) == ["swh", "random"]
    assert type(ratings["swh"]) is float
    assert ratings["swh"] == pytest.approx(-ratings["random"])
    assert 1 / (1 + 10 ** (-2 * ratings["swh"] / 400)) == pytest.approx(score, abs=0.001)


@pytest.mark.parametrize("openings", [None, ["f5d6", "f5f6", "f5f4"]])
def test_copies_of_a_game_change_no_rating(openings):
    once, often = (
        tournament(["swh", "edgar", "greedy"], games, 0, "first", openings=openings)
        for games in (6 if openings else 2, 600)
    )
    assert often.ratings == pytest.approx(once.ratings)
    for name, interval in once.rating_intervals.items():
        assert often.rating_intervals[name] == pytest.approx(interval)


@pytest.mark.parametrize("players", [101, 1000])
def test_a_large_field_has_few_matches_that_link_all_at_any_time(players):
    pairs = pairings(players, 1)
    assert pairs == pairings(players, 1) != pairings(players, 2)
    assert len(set(map(frozenset, pairs))) == len(pairs)
    opponents = Counter(player for pair in pairs for player in pair)
    assert set(opponents) == set(range(players))
    assert 12 <= min(opponents.values()) <= max(opponents.values()) <= 20
    linked = set(pairs[0])
    for pair in pairs:
        assert linked.intersection(pair)
        linked.update(pair)


def test_a_large_field_is_ranked_by_rating_and_its_scores_allow_for_the_opponents():
    result = tournament(["swh", "random"] * 51, 200)
    assert list(result.standings) == list(result.ratings)
    assert all(name.startswith("swh") for name in list(result.ratings)[:51])
    # Against the field: 50 equals, and 51 against whom it scores the league's 0.806.
    truth = (50 * 0.5 + 51 * 0.806) / 101
    intervals = [total.interval for total in list(result.standings.values())[:51]]
    assert sum(low < truth < high for low, high in intervals) >= 45
    assert max(high - low for low, high in intervals) < 0.2


def test_a_weak_opponent_does_not_lift_a_player_in_the_standings():
    matches = {}
    for a, b, wins, losses in ("best", "good", 60, 40), ("good", "weak", 99, 1):
        matches[a, b] = MatchResult(wins, 0, losses, (32, 32), False)
        matches[b, a] = MatchResult(losses, 0, wins, (32, 32), False)
    standings = TournamentResult(matches).standings
    assert standings["good"].score > standings["best"].score
    assert list(standings) == ["best", "good", "weak"]


@pytest.mark.parametrize(
    "arguments",
    [(["swh"],), ("swh",), (["swh"] * 5001,), (["swh"] * 9, 10**7), (["swh"] * 2, "many")],
)
def test_limits(arguments):
    with pytest.raises(EvoplayError):
        tournament(*arguments)


def test_recorded_games_are_those_that_were_scored():
    contest = Match("swh", "edgar", Terms(5, 0.0, "first", 0, 0), record=True)
    contest.play()
    pair = [play_game("swh", "edgar"), play_game("edgar", "swh")]
    assert list(contest.games()) == [*pair, *pair, pair[0]]
    assert contest.result() == match("swh", "edgar", 5, 0.0, "first")
