import pytest

from evoplay import EvoplayError
from othello_gp import match, play_game, tournament
from othello_gp.players.matches import Match, Terms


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


@pytest.mark.parametrize(
    "arguments",
    [(["swh"],), ("swh",), (["swh"] * 101,), (["swh"] * 9, 10**7), (["swh"] * 2, "many")],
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
