"""Player files and pasted expressions."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evoplay import EvoplayError
from othello_gp import (
    TERMINALS,
    Board,
    ExpressionError,
    PlayerFileError,
    TreePlayer,
    VotingPlayer,
    load_player,
    make_language,
    play_game,
    save_player,
)
from othello_gp.players import saving
from othello_gp.trees.languages import LANGUAGES
from tests.test_othello_gp.samples import random_tree, seeds

DATA = Path(__file__).with_name("data")
SAMPLE = (DATA / "player-v1.json").read_text(encoding="utf-8")

# Each distinct player that Tripp's report lists, spaced as it is there.
VOTING_REPORT = """\
   / white_corners black_near_corners
   / white_corners black_edges
   white
   black_near_corners
   black_edges
   / white black_near_corners
   * white_edges white
   * white_near_corners white
   * white_near_corners black_edges
   * white white_near_corners
   / white * black black_edges
   * -  / black_near_corners black_edges * white black_corners / white - black white_corners
   / white / + black_edges white_edges white_edges
   - + - 10 white - white_near_corners black * / white_corners white_near_corners / black black_edges
   - * 10 black_edges * black black_edges
"""  # noqa: E501


def complete(depth):
    return "10" if depth == 1 else "+ " + " ".join([complete(depth - 1)] * 2)


def changed(**changes):
    return json.dumps(json.loads(SAMPLE) | changes)


def load(tmp_path, content):
    file = tmp_path / "player.json"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_player(file)


@pytest.mark.parametrize("line", VOTING_REPORT.splitlines(keepends=True))
def test_the_voting_reports_expressions_paste_in(line):
    player = load_player(line)
    assert (player.language.name, str(player.tree).split()) == ("classic", line.split())


def test_its_misspelt_one_gets_a_suggestion():
    with pytest.raises(ExpressionError, match="'black_edge'; did you mean 'black_edges'"):
        load_player("   * black_edge white_near_corners")


def test_stored_files_of_version_1_still_play_the_same():
    player, voters = (load_player(DATA / f"{name}-v1.json") for name in ("player", "voters"))
    assert (player.name, player.language.color, len(voters.trees)) == ("Zoë's corners", "white", 3)
    assert play_game(player, "first-move").discs == (50, 14)
    assert play_game(voters, "first-move").discs == (43, 21)


@given(st.sampled_from(list(LANGUAGES)), st.sampled_from(["black", "white"]), seeds, st.booleans())
def test_saving_then_loading_changes_nothing(name, color, seed, votes):
    language = make_language(name, color)
    trees = [random_tree(language, seed + n % 2) for n in range(3)]
    player = VotingPlayer(trees, language) if votes else TreePlayer(trees[0], language)
    loaded = saving.player_from_json(saving.player_to_json(player), "a test")
    assert (type(loaded), loaded.name) == (type(player), player.name)
    assert loaded.strategy == player.strategy


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace("\\u00eb", "ë").encode("cp1252"),
        SAMPLE.upper().replace("\\U", "\\u"),
        SAMPLE.replace("10 ", "10\n\t"),
        changed(version="1", notes=None, trees=json.loads(SAMPLE)["trees"][0]),
    ],
    ids=range(6),
)
def test_a_file_as_people_save_it(tmp_path, content):
    assert load(tmp_path, content).strategy == load(tmp_path, SAMPLE).strategy


DAMAGED = {
    "it is empty": "",
    "cut short": SAMPLE[:-30],
    "not JSON: .* line 4": SAMPLE.replace("1,", "1"),
    "not a text file": SAMPLE[:50] + "\0" * 100,
    'no "format"': "[1, 2]",
    "nested too deeply": "[" * 100_000,
    "thousands of digits": SAMPLE.replace("1,", "1" * 5000 + ","),
    "'color' is given twice": SAMPLE.replace("{", '{"color": "black",'),
    "version 9, .* upgrade": changed(version=9, novelty=True),
    "version 3, .* upgrade": changed(version="3"),
    "did you mean 'color'": changed(colour="white"),
    "did you mean 'classic'": changed(language="clasic"),
    "unknown language 'os:getcwd'": changed(language="os:getcwd"),
    "register that function": changed(terminals={"os:getcwd": {}}),
    "trees: should not be empty": changed(trees=[]),
    "tree 2: .*ends too soon": changed(trees=["10", "+ 10"]),
    "limit is 5,000 nodes": changed(trees=[complete(17)]),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_file_is_named_with_its_fault(tmp_path, message):
    with pytest.raises(EvoplayError, match=rf"player\.json.*{message}"):
        load(tmp_path, DAMAGED[message])


@settings(max_examples=300)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 9), st.text('{}[]",:\\ 19e-.u\n', max_size=4))
def test_no_damage_gives_any_other_error(at, removed, inserted):
    try:
        player = saving.player_from_json(SAMPLE[:at] + inserted + SAMPLE[at + removed :], "a test")
    except PlayerFileError:
        return
    assert player.choose(Board()) in Board().legal_moves()


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (complete(17), "limit is 5,000 nodes"),
        ("+ 10 " * 10_000 + "10", "limit is 5,000 nodes"),
        ("+ 10 " * 200 + "10", "limit is 200 levels"),
    ],
    ids=["131,071 nodes", "10,001 levels", "201 levels"],
)
def test_a_huge_tree_is_refused(expression, message):
    with pytest.raises(ExpressionError, match=message):
        load_player(expression)


def test_a_name_carries_no_control_codes(tmp_path):
    assert load(tmp_path, changed(name="a\x1b[2J\nb\ud800")).name == "a b"


def test_a_users_terminal_is_saved_by_name_with_its_options(tmp_path, monkeypatch):
    def scaled(own, opponent, *, by: int = 1):
        return by * own.bit_count()

    language = make_language(terminals=[{"name": scaled, "by": -3}])
    save_player(TreePlayer(language.parse("scaled"), language), tmp_path / "mine.json")
    with pytest.raises(PlayerFileError, match="terminal 'scaled'; register"):
        load_player(tmp_path / "mine.json")
    monkeypatch.setitem(TERMINALS.functions, "scaled", scaled)
    assert load_player(tmp_path / "mine.json").scores(Board())["d3"] == -12


def test_what_could_not_be_loaded_is_not_saved(tmp_path, monkeypatch):
    with pytest.raises(PlayerFileError, match=r"ends in \.json"):
        save_player(load_player("10"), tmp_path / "player.txt")
    with pytest.raises(PlayerFileError, match="only a tree"):
        save_player(load_player("swh"), tmp_path / "player.json")
    monkeypatch.setattr(saving, "MAX_BYTES", 10)
    with pytest.raises(PlayerFileError, match="too large"):
        save_player(load_player("10"), tmp_path / "player.json")
    assert not list(tmp_path.iterdir())
