"""Networks from other people's files, against a naive reader and player."""

import json
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay.errors import EvoplayError
from othello_gp import (
    PLAYERS,
    Board,
    Network,
    NetworkPlayer,
    PlayerFileError,
    SearchPlayer,
    VotingPlayer,
    evolve,
    load_player,
    make_language,
    make_toolbox,
    match,
    play_game,
    save_player,
)
from othello_gp.networks import foreign
from othello_gp.players import loading, saving
from tests.test_othello_gp import naive

TINY = "{ 1\n  { 1 1\n    { 37 }\n    { -1.5 0.0 1.5 }\n  }\n}\n"
ROWS = [[0.0] * 8 for _ in range(8)]
ROWS[0][0] = ROWS[0][7] = ROWS[7][0] = ROWS[7][7] = 9
ROWS[2][3], ROWS[4][5] = -1, 2.5
WEIGHTS = "".join(",".join(f"{each:g}" for each in row) + "\n" for row in ROWS)


def load(folder, name, text, **options):
    (folder / name).write_text(text, encoding="utf-8")
    return load_player(folder / name, **options)


def league_text(lengths, seed=0):
    """Images need not be symmetric, and a square may come twice."""
    chance, words = random.Random(seed), [len(lengths)]
    for length in lengths:
        copies = chance.randint(1, 8)
        words += [length, copies, *chance.choices(range(64), k=length * copies)]
        words += (np.random.default_rng(length).integers(-9999, 9999, 3**length) / 100).tolist()
    return " ".join(map(str, words))


def naive_network(text, white):
    """The value of a position for the side that has just moved."""
    words, tuples = iter(text.replace("{", " ").replace("}", " ").split()), []
    for _ in range(int(next(words))):
        length, copies = int(next(words)), int(next(words))
        images = [[int(next(words)) for _ in range(length)] for _ in range(copies)]
        tuples.append((images, [next(words) for _ in range(3**length)]))

    def value(position, side):
        seen, sign = (side, 1) if white == "exchange" else (1, side)
        total = 0
        for images, table in tuples:
            for image in images:
                digits = [seen * position.get((n % 8 + 1, n // 8 + 1), 0) + 1 for n in image]
                total += Fraction(table[int("".join(map(str, digits)), 3)])
        return sign * total

    return value


def naive_scores(value, position, side):
    moves = naive.moves(position, side)
    return {naive.name(move): value(naive.play(position, move, side), side) for move in moves}


def positions(seed):
    seen, chance = [], random.Random(seed)

    def player(position, side):
        seen.append((position, side, Board.from_text(naive.to_text(position, side))))
        return chance.choice(naive.moves(position, side))

    naive.game(player, player)
    return seen


def test_the_smallest_files_open_with_f5(tmp_path):
    assert load(tmp_path, "tiny.player", TINY).choose(Board()) == "f5"
    assert load(tmp_path, "weights.CSV", WEIGHTS).choose(Board()) == "f5"


@pytest.mark.parametrize("white", ["exchange", "negate"])
@pytest.mark.parametrize("lengths", [[1, 5, 9, 12], [2, 3] * 20], ids=["long", "many"])
def test_scores_and_games_are_the_naive_ones(tmp_path, white, lengths):
    text = league_text(lengths)
    player, value = load(tmp_path, "a.player", text, white=white), naive_network(text, white)
    for position, side, board in positions(1)[::3]:
        wanted = naive_scores(value, position, side)
        assert player.scores(board) == {move: float(score) for move, score in wanted.items()}

    def plain(position, side):
        scores = naive_scores(value, position, side)
        return naive.square_named(max(scores, key=scores.get))

    assert play_game(player, player).transcript == naive.game(plain, plain)


@pytest.mark.parametrize(
    ("name", "white"),
    [
        ("Jaskowski2014All2", "exchange"),
        ("JaskowskiSzubert2015CoCMAES-4+2x2", "exchange"),
        ("Manning2010Nash70", "negate"),
    ],
)
def test_published_files_score_as_the_naive_reader_does(tmp_path, shared_data, name, white):
    text = shared_data(f"players/{name}.player")
    player, value = load(tmp_path, "a.player", text, white=white), naive_network(text, white)
    for position, side, board in positions(2)[::7]:
        assert player.scores(board) == pytest.approx(naive_scores(value, position, side), abs=1e-6)


@pytest.mark.parametrize("depth", [2, 3])
def test_a_search_scores_its_leaves_for_the_right_colour(tmp_path, depth):
    text = league_text([3, 4, 4])
    (tmp_path / "a.player").write_text(text)
    player, value = (
        load_player(f"{tmp_path}/a.player:negate@{depth}"),
        naive_network(text, "negate"),
    )

    def minimax(position, side, left):
        after = {move: naive.play(position, move, side) for move in naive.moves(position, side)}
        return {
            naive.name(move): -max(minimax(child, -side, left - 1).values())
            if left > 1
            else value(child, side)
            for move, child in after.items()
        }

    assert isinstance(player, SearchPlayer)
    for position, side, board in positions(3)[8:12]:
        wanted = minimax(position, side, depth)
        assert player.choose(board) == max(wanted, key=wanted.get)


def test_swh_as_a_table_plays_as_swh_does_ties_included(tmp_path):
    corner = [[1, -0.25, 0.1, 0.05], [-0.25, -0.25, 0.01, 0.01], [0.1, 0.01, 0.05, 0.02]]
    corner += [[0.05, 0.01, 0.02, 0.01]]
    text = "\n".join(" ".join(map(str, row + row[::-1])) for row in corner + corner[::-1])
    assert match(load(tmp_path, "swh.csv", text), "edgar", 500) == match("swh", "edgar", 500)


def test_each_phase_has_its_own_tables_and_images_share_them():
    network = Network.blank(["a1", "d4d5"], phases=3)
    network.tables()[0][:] = [[1], [2], [3]]
    player = NetworkPlayer(network)
    for position, _, board in positions(4):
        assert set(player.scores(board).values()) == {4 * (1 + (len(position) - 4) // 20)}


def test_the_last_table_is_read_by_both_sides_numbers_of_discs():
    network = Network.blank(["a1"])
    network.tables()[-1][0] = [100 * own + other for own in range(65) for other in range(65)]
    player = NetworkPlayer(network)

    def value(position, side):
        discs = list(position.values())
        return 100 * discs.count(side) + discs.count(-side)

    for position, side, board in positions(4)[::5]:
        assert player.scores(board) == naive_scores(value, position, side)


def test_a_network_is_an_opponent_in_training_and_travels(tmp_path):
    (tmp_path / "a.player").write_text(league_text([4, 4]))
    parts = [PLAYERS.part(f"a.player{way}", tmp_path) for way in (":exchange", ":negate")]
    assert parts[0].options != parts[1].options
    travelled = pickle.loads(pickle.dumps(parts[1]))()
    assert (
        match(travelled, "swh", 99) == match(parts[1](), "swh", 99) != match(parts[0](), "swh", 99)
    )
    toolbox = make_toolbox(opponent=f"{tmp_path}/a.player:negate", population=8, generations=1)
    assert len(list(evolve(toolbox, seed=0))) == 2


def test_settings_load_a_file_once_until_it_changes(tmp_path):
    path = tmp_path / "a.player"
    path.write_text(TINY)
    assert PLAYERS.part(path) is PLAYERS.part(path)
    path.write_text(TINY.replace("37", "19"))
    assert PLAYERS.part(path)().choose(Board()) == "d3"


def test_a_module_may_still_be_called_player(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "player.py").write_text("def choose(board):\n    return 'f5'\n")
    assert PLAYERS.part("theirs.player:choose", tmp_path)(Board()) == "f5"


@pytest.mark.parametrize("suffix", ["", "@2"])
def test_a_file_whose_two_ways_to_play_white_differ_needs_one_named(tmp_path, suffix):
    (tmp_path / "a.player").write_text(TINY.replace("-1.5", "-1"))
    name = f"{tmp_path}/a.player{suffix}"
    for use in load_player, lambda name: make_toolbox(opponent=name):
        with pytest.raises(EvoplayError, match=r"a\.player:exchange .* a\.player:negate"):
            use(name)
    assert load_player(name, white="exchange").choose(Board()) == "f5"


def test_a_file_whose_two_ways_agree_needs_neither(tmp_path):
    text = "1 2 2 27 28 19 27 -4 3 -2 1 0 -1 2 -3 4"
    player = load(tmp_path, "a.player", text)
    for position, side, board in positions(1)[::3]:
        for white in "exchange", "negate":
            assert player.scores(board) == naive_scores(naive_network(text, white), position, side)


def test_the_way_to_play_white_is_checked(tmp_path):
    with pytest.raises(EvoplayError, match="did you mean 'negate'"):
        load(tmp_path, "a.player", TINY, white="negated")
    with pytest.raises(EvoplayError, match="only a network"):
        load_player("swh", white="negate")


LINES = WEIGHTS.splitlines()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WEIGHTS.replace("\n", "\r\n\r\n"),
        WEIGHTS.replace(",", ";").replace(".", ","),
        WEIGHTS.replace(",", "\t").replace("-", "−"),
        WEIGHTS.replace(",", "   "),
        "My weights, 2024\n,,,,\n" + WEIGHTS.replace("\n", ",,\n") + "Made by hand\n",
        ",A,B,C,D,E,F,G,H\n" + "\n".join(f"{8 - n},{row}" for n, row in enumerate(LINES[::-1])),
        ",0,1,2,3,4,5,6,7\n" + "\n".join(f"{n},{row}" for n, row in enumerate(LINES)),
        "h,g,f,e,d,c,b,a\n" + "\n".join(",".join(row.split(",")[::-1]) for row in LINES),
        "\n".join(",".join(f'"{cell}"' for cell in row.split(",")) for row in LINES),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert load(tmp_path, "a.csv", text).program == load(tmp_path, "b.csv", WEIGHTS).program


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.player", " \n", "empty"),
        ("a.player", TINY.replace("1.5 }", ""), "cut short, at the 3 weights of tuple 1"),
        ("a.player", TINY.replace("37", "64"), "from 0 to 63, but line 3 has '64'"),
        ("a.player", TINY.replace("0.0", "nan"), "line 4 has 'nan'"),
        ("a.player", TINY.replace("1.5", "1,5"), "such as -1.5, but line 4"),
        ("a.player", TINY + "7", "must end after its 1 tuples, but line 7"),
        ("a.player", "1 13 1", "length of tuple 1 must be from 1 to 12"),
        ("a.csv", "\n".join(LINES[:7]), "has 7 rows"),
        ("a.csv", WEIGHTS + LINES[0], "has 9 rows"),
        ("a.csv", WEIGHTS.replace("2.5", "2,5"), "line 5 has 9"),
        ("a.csv", WEIGHTS.replace("2.5", ""), "line 5 has ''"),
        ("a.csv", WEIGHTS.replace("9", "x", 1), "line 1 has 'x'"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, name, text, message):
    with pytest.raises(PlayerFileError, match=f"{name}: .*{message}"):
        load(tmp_path, name, text)


@pytest.mark.parametrize("kind", ["json", "player", "csv"])
def test_a_file_past_its_limit_is_refused(tmp_path, kind):
    with (tmp_path / f"a.{kind}").open("wb") as file:
        file.truncate(loading._LIMITS[kind] + 1)
    with pytest.raises(EvoplayError, match="too large: the limit is"):
        load_player(tmp_path / f"a.{kind}")


# As version 2 first wrote it: two phases of a1b1, with the weights -8 to 9 in turn.
STORED = """{
  "format": "evoplay-othello-player",
  "version": 2,
  "name": "mine",
  "notes": "",
  "network": {
    "images": [
      "a1b1 h1g1 a8b8 h8g8 h8h7 h1h2 a8a7 a1a2"
    ],
    "phases": 2,
    "white": "negate",
    "unit": 512.0,
    "bytes_each": 2,
    "weights": "eAH7DwUMcCAvLS7Mz83OzKACAwAR3wnF"
  }
}
"""


def test_a_stored_network_of_version_2_still_opens(tmp_path):
    player = load(tmp_path, "a.json", STORED)
    assert (player.name, player.white, player.network.shapes) == ("mine", "negate", ["a1b1"])
    assert (player.network.weights.ravel() / player.network.unit).tolist() == [*range(-8, 10)]


@pytest.mark.parametrize("kind", [np.int16, np.int64])
def test_a_saved_network_is_the_same_network(tmp_path, kind):
    blank, limits = Network.blank(["a1b1c1", "b2c3"], 5), np.iinfo(kind)
    weights = np.random.default_rng(0).integers(limits.min, limits.max, blank.weights.shape, kind)
    player = NetworkPlayer(Network(blank.images, weights, 7.0, True), white="negate")
    save_player(player, tmp_path / "a.json")
    assert load_player(tmp_path / "a.json").program == player.program


def test_a_voting_population_of_over_16_mb_is_saved_as_version_1(tmp_path):
    language = make_language("classic")
    tree = language.parse("+ black_near_corners " * 99 + "white_near_corners")
    save_player(VotingPlayer([tree] * 8000, language), tmp_path / "a.json")
    assert (tmp_path / "a.json").stat().st_size > 16_000_000
    assert json.loads((tmp_path / "a.json").read_text())["version"] == 1
    assert len(load_player(tmp_path / "a.json").trees) == 8000


READERS = {
    "player": (
        league_text([1, 2, 2]),
        lambda text: NetworkPlayer(foreign.read_league_network(text)),
    ),
    "csv": (WEIGHTS, lambda text: NetworkPlayer(foreign.read_square_weights(text))),
    "json": (STORED, lambda text: saving.player_from_json(text, "a test")),
}
DAMAGE = st.lists(st.sampled_from([*'{}",;\t\n -.e019a²٣', "e308", "e-320", "inf"]), max_size=4)


@pytest.mark.parametrize("kind", READERS)
@settings(max_examples=200)
@given(st.floats(0, 1), st.integers(0, 6), DAMAGE.map("".join))
def test_no_damage_gives_any_other_error(kind, place, removed, inserted):
    sample, read = READERS[kind]
    at = int(place * len(sample))
    try:
        player = read(sample[:at] + inserted + sample[at + removed :])
    except EvoplayError:
        return
    assert player.choose(Board()) in Board().legal_moves()
