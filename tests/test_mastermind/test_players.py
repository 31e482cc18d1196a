import itertools
import random
from collections import Counter

import numpy as np
import pytest

from evoplay import EvoplayError, OperatorError
from mastermind import (
    PLAYERS,
    AnswerError,
    ContradictionError,
    History,
    Rules,
    Turn,
    guess_counts,
    make_toolbox,
    score,
    solve,
    suggest,
    watch,
)
from mastermind.players.berghman import opening
from mastermind.players.exhaustive import codes_of
from mastermind.rules import spelled
from mastermind.strategy import walk
from tests.test_mastermind.helpers import SAMPLE_GAME, every_code, holder

CLASSIC = Rules(4, 6)

# Opening, total, and games won at guess 1, 2, ... (Kooi, "Yet another Mastermind strategy", 2005).
PUBLISHED = {
    "first-consistent": ("0000", 7471, [1, 4, 25, 108, 305, 602, 196, 49, 6]),
    "knuth": ("0011", 5801, [1, 6, 62, 533, 694]),
    "entropy": ("0123", 5722, [1, 4, 71, 612, 596, 12]),
    "expected-size": ("0012", 5696, [1, 10, 54, 645, 583, 3]),
    "most-parts": ("0012", 5668, [1, 12, 72, 635, 569, 7]),
}


def play(rules, secrets, **settings):
    toolbox = make_toolbox(pegs=rules.pegs, colors=rules.colors, repeats=rules.repeats, **settings)
    return [solve(holder(code), toolbox=toolbox, seed=seed) for seed, code in enumerate(secrets)]


def drawn(rules, count):
    generator = random.Random(4)
    return [rules.code_at(generator.randrange(rules.size)) for _ in range(count)]


@pytest.mark.parametrize("player", PUBLISHED)
def test_the_published_totals_over_all_classic_secrets(player):
    first, total, wins = PUBLISHED[player]
    games = play(CLASSIC, every_code(CLASSIC), player=player)
    counts = Counter(len(game.guesses) for game in games)
    assert {spelled(game.guesses[0]) for game in games} == {first}
    assert (sum(counts.elements()), counts) == (total, dict(enumerate(wins, 1)))
    if player != "first-consistent":
        assert guess_counts(player, 4, 6) == counts


def test_walking_the_tree_equals_playing_each_secret_without_repeats():
    rules = Rules(3, 6, repeats=False)
    for player, counts in [
        ("knuth", guess_counts("knuth", 3, 6, repeats=False)),
        ("first-consistent", walk(lambda codes: codes[0], codes_of(rules), 6)),
    ]:
        assert (
            Counter(len(g.turns) for g in play(rules, every_code(rules), player=player)) == counts
        )


@pytest.mark.parametrize(
    "rules",
    [Rules(1, 2), Rules(1, 36), Rules(3, 3, False), Rules(9, 2), Rules(4, 7, False)],
    ids=str,
)
@pytest.mark.parametrize("player", PLAYERS)
def test_every_player_wins_by_the_rules_and_never_repeats_a_guess(player, rules):
    secrets = drawn(rules, 3)
    games = play(rules, secrets, player=player)
    for secret, game in zip(secrets, games, strict=True):
        assert game.solved
        assert game.guesses[-1] == secret
        assert len({rules.check_code(guess) for guess in game.guesses}) == len(game.guesses)
    assert play(rules, secrets[:1], player=player) == games[:1]


@pytest.mark.parametrize("player", PLAYERS)
def test_every_player_can_take_over_a_game(player):
    turns = [(guess, score("0312", guess)) for guess in ("0011", "0213", "0231")]
    assert suggest(History(Rules(4, 6, repeats=False), turns), player=player) == (0, 3, 1, 2)


@pytest.mark.parametrize("player", PLAYERS)
def test_answers_that_nothing_fits_end_the_game_with_an_error(player):
    asked = []
    with pytest.raises(ContradictionError, match="no code fits"):
        solve(lambda guess: asked.append(guess) or (0, 0), 4, 6, player=player)
    assert len(asked) <= 6


def test_a_win_that_contradicts_an_earlier_answer_is_no_win():
    answers = iter([(0, 0), (2, 0)])
    with pytest.raises(ContradictionError):
        solve(lambda _: next(answers), 2, 6, player=lambda history: (0, len(history)))


def test_an_impossible_answer_names_its_guess():
    with pytest.raises(AnswerError, match="guess 1, 0011: 3 exact and 1 misplaced"):
        solve(lambda _: (3, 1), 4, 6, player="knuth")


@pytest.mark.parametrize("repeats", [True, False])
def test_ga_solves_the_courseworks_size_in_eleven_guesses(repeats):
    rules = Rules(8, 16, repeats)
    games = play(rules, drawn(rules, 200))
    assert all(game.solved for game in games)
    assert np.mean([len(game.guesses) for game in games]) <= 11


def test_berghman_opens_as_published_and_is_near_its_published_mean():
    sizes = Rules(4, 6), Rules(5, 8), Rules(6, 9), Rules(8, 12)
    assert [spelled(opening(each)) for each in sizes] == ["0012", "00123", "001123", "00112234"]
    guesses = [len(game.turns) for game in play(CLASSIC, drawn(CLASSIC, 150), player="berghman")]
    assert np.mean(guesses) == pytest.approx(4.39, abs=3 * np.std(guesses) / 150**0.5)


def test_a_hopeless_game_ends_unsolved_without_repeating_a_guess():
    (game,) = play(Rules(8, 16), ["01234567"], population=2, generations=0, max_guesses=70)
    assert (game.solved, len(set(game.guesses))) == (False, 70)
    assert len(solve(holder("01234567"), max_guesses=2).guesses) == 2


def test_a_population_of_played_codes_still_gives_a_new_guess():
    stuck = {"population": 2, "generations": 0, "transfer": 1}
    games = play(Rules(2, 3), every_code(Rules(2, 3)), **stuck)
    assert all(game.solved and len(set(game.guesses)) == len(game.guesses) for game in games)


@pytest.mark.parametrize("player", ["ga", "knuth", "champion"])
def test_a_given_first_guess_is_played(player):
    assert play(CLASSIC, ["0123"], player=player, first_guess="5544")[0].guesses[0] == (5, 5, 4, 4)


def test_watching_gives_the_same_game_and_leaves_the_callers_generators_alone():
    toolbox, before = make_toolbox(pegs=6, colors=10), random.getstate()
    game = solve(holder("654321"), toolbox=toolbox, seed=3)
    assert random.getstate() == before
    records = [(each, random.random())[0] for each in watch(holder("654321"), toolbox, seed=3)]
    assert tuple(each for each in records if isinstance(each, Turn)) == game.turns
    assert [each[:5] for each in records if not isinstance(each, Turn)] == list(game.progress)
    assert solve(holder("654321"), toolbox=toolbox, seed=4) != game


def test_a_function_of_the_history_is_a_player():
    def counting_up(history, *, start=0):
        return history.rules.code_at(start + len(history))

    game = solve(holder("12"), 2, 3, player={"name": counting_up, "start": 3})
    assert str(game) == "10 --> <+1,-0>\n11 --> <+1,-0>\n12 --> <+2,-0>"
    assert game._repr_html_().count("<tr") == 3
    with pytest.raises(OperatorError, match=r"<lambda> gave a bad guess.*outside"):
        solve(holder("12"), 2, 3, player=lambda history: (0, 3))


def test_the_sample_game_leads_to_its_secret():
    turns = itertools.islice(SAMPLE_GAME.items(), 7)
    assert (
        score("654321", suggest(History(Rules(6, 10, False), turns), player="champion")).exact == 6
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"pegs": 5, "toolbox": make_toolbox(pegs=4)}, "made for pegs=4"),
        ({"player": "demonstration"}, "reads the secret"),
        ({"toolbox": object()}, "make_toolbox"),
        ({"seed": "one"}, "seed"),
    ],
)
def test_arguments_that_cannot_work_are_refused(arguments, cause):
    with pytest.raises(EvoplayError, match=cause):
        solve(holder("0123"), **arguments)
