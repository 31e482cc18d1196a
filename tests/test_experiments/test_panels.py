"""The panels, used through their controls, as a browser would use them."""

import asyncio
import functools
import html
import random
import re

import pytest

import mastermind
import othello_gp
from evoplay import EvoplayError

ipywidgets = pytest.importorskip("ipywidgets")
from experiments.panels import MastermindPanel, OthelloPanel, mastermind_panel  # noqa: E402
from experiments.panels.othello_panel import LEVELS  # noqa: E402

CHART = mastermind_panel._chart_png


@pytest.fixture(autouse=True)
def _no_slow_chart(monkeypatch):
    monkeypatch.setattr(mastermind_panel, "_chart_png", lambda watch: b"%d" % len(watch.best))


def widgets(panel):
    for child in getattr(panel, "children", ()):
        yield child
        yield from widgets(child)


def control(panel, name):
    named = (each for each in widgets(panel) if name in _names(each))
    return next(named)


def _names(widget):
    return getattr(widget, "description", None), getattr(widget, "tooltip", None)


def text(panel):
    markup = " ".join(each.value for each in widgets(panel) if isinstance(each, ipywidgets.HTML))
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def chart(panel):
    return bytes(next(each for each in widgets(panel) if isinstance(each, ipywidgets.Image)).value)


def test_the_panel_plays_the_game_that_solve_plays():
    panel = MastermindPanel(pegs=4, colors=6, seed=3)
    control(panel, "Secret").value = "5012"
    control(panel, "Population").value = "30"
    control(panel, "Mutation rate").value = "0.5"
    control(panel, "Step").click()
    control(panel, "Step").click()
    assert "Seeking guess 2: generation 0." in text(panel)
    control(panel, "Next guess").click()
    assert text(panel).count("misplaced") == 2
    control(panel, "Run").click()
    toolbox = mastermind.make_toolbox(pegs=4, colors=6, population=30, mutation_rate=0.5)
    game = mastermind.solve(functools.partial(mastermind.score, "5012"), toolbox=toolbox, seed=3)
    assert f"Solved after {len(game.guesses)} guesses." in text(panel)
    assert all(" ".join(map(str, guess)) in text(panel) for guess in game.guesses)
    assert chart(panel) == b"%d" % len(game.progress)
    control(panel, "Step").click()
    assert "This game is over." in text(panel)
    control(panel, "Restart").click()
    assert "Guess 1 is next." in text(panel)


@pytest.mark.parametrize("player", [*mastermind.PLAYERS, "demonstration"])
def test_every_player_can_be_chosen_and_run(player):
    panel = MastermindPanel(pegs=3, colors=4)
    control(panel, "Player").value = player
    panel.run()
    assert "Solved" in text(panel)
    assert (control(panel, "Full culling").layout.display is None) == (player == "demonstration")


def test_the_demonstration_counts_generations_and_draws_its_chart(monkeypatch):
    panel = MastermindPanel("demonstration", pegs=6, colors=8)
    assert "Generation 0, with a population of 50." in text(panel)
    control(panel, "Rate per peg").value = "0"
    control(panel, "Full culling").value = True
    monkeypatch.setattr(mastermind_panel, "_chart_png", CHART)
    panel.run()
    assert "population of 1. Stalled." in text(panel)
    assert chart(panel).startswith(b"\x89PNG")


def test_the_demonstration_opens_at_its_own_size_and_takes_colour_names():
    panel = MastermindPanel()
    control(panel, "Player").value = "demonstration"
    sizes = [int(control(each, "Pegs").value) for each in (panel, MastermindPanel("demonstration"))]
    assert sizes == [mastermind.make_toolbox(player="demonstration").setup.pegs] * 2 == [8, 8]
    for player in "demonstration", "ga":
        control(panel, "Secret").value = "Red red blue white black green orange brown"
        control(panel, "Player").value = player
        panel.run()
        assert "Solved" in text(panel)
        assert "red red blue white black green orange brown" in text(panel)
    control(panel, "Secret").value = "red red blue white black green orange pink"
    assert "'pink'" in text(panel)
    assert "alphabet" not in text(panel)


def test_run_animates_and_can_pause():
    async def use():
        panel = MastermindPanel(pegs=8, colors=16)
        control(panel, "Run").click()
        await asyncio.sleep(0)
        control(panel, "Pause").click()
        paused = text(panel)
        await asyncio.sleep(0.12)
        assert "Guess 2 is next." in paused == text(panel)
        control(panel, "Pegs").value = "1"
        control(panel, "Colours").value = "2"
        control(panel, "Run").click()
        while "Solved" not in text(panel):
            await asyncio.sleep(0.02)

    asyncio.run(asyncio.wait_for(use(), 120))


def test_impossible_settings_show_a_message_until_they_are_mended():
    panel = MastermindPanel(pegs=6, colors=4)
    control(panel, "Colours may repeat").value = False
    control(panel, "Run").click()
    assert "pegs" in text(panel)
    control(panel, "Pegs").value = "3"
    assert "Guess 1 is next." in text(panel)
    control(panel, "Secret").value = "<b>"
    assert "'<b>'" in text(panel)


def type_and_click(panel, box, typed, name):
    """A browser sends the text only when the mouse goes down. A disabled button gets no click."""
    was_disabled = control(panel, name).disabled
    control(panel, box).value = typed
    if not was_disabled:
        control(panel, name).click()


def test_the_first_click_after_typing_counts():
    panel = MastermindPanel(pegs=3, colors=4)
    control(panel, "Secret").value = "999"
    for secret in "123", "321":  # After a mistake, and after the end of a game.
        type_and_click(panel, "Secret", secret, "Run")
        assert "Solved" in text(panel)
    panel = OthelloPanel("swh", color="both")
    type_and_click(panel, "Moves", "f5d6", "Undo")
    assert panel.board.transcript == "f5"


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("Population", "1", "population"),
        ("Population", "2.5", "population"),
        ("Generations", "-1", "generations"),
        ("Pegs", "99", "pegs"),
        ("Colours", "many", "colors"),
        ("Mutation rate", "1.5", "mutation_rate"),
        ("Elitism", "nan", "elitism"),
        ("Seed", "", "seed"),
    ],
)
def test_a_wrong_number_stays_and_is_explained(name, typed, said):
    panel = MastermindPanel()
    type_and_click(panel, name, typed, "Step")
    assert control(panel, name).value == typed
    assert said in text(panel)
    assert "Guess" not in text(panel)


def test_a_slider_and_its_box_follow_each_other():
    panel = MastermindPanel()
    box = control(panel, "Mutation rate")
    _, slider = next(w.children for w in widgets(panel) if box in getattr(w, "children", ()))
    box.value = "0.125"
    assert (box.value, slider.value) == ("0.125", 0.125)
    box.value = "lots"
    slider.value = 0.1 + 0.2
    assert box.value == "0.3"


def test_step_pauses_a_running_game():
    async def use():
        panel = MastermindPanel(pegs=8, colors=16)
        (run := control(panel, "Run")).click()
        control(panel, "Step").click()
        assert run.description == "Run"

    asyncio.run(use())


def test_mistyped_moves_stay_until_they_are_corrected():
    panel = OthelloPanel("swh", color="both", transcript="f5d6")
    control(panel, "Moves").value = "f5d6c3z9"
    control(panel, "Level").value = "easy"
    control(panel, "c3").click()
    assert control(panel, "Moves").value == "f5d6c3z9"
    assert "z9" in text(panel)
    control(panel, "Moves").value = "f5 d6 c3 d3"
    assert control(panel, "Moves").value == panel.board.transcript == "f5d6c3d3"
    assert "z9" not in text(panel)


def test_a_replay_stays_in_place_until_a_move_is_played():
    panel = OthelloPanel("swh", transcript="f5d6c3d3c4f4")
    control(panel, "Replay").value = 3
    control(panel, "d3").click()
    assert "it is white's move here, and you play black" in text(panel)
    control(panel, "Undo").click()
    control(panel, "a1").click()
    assert "a1 is illegal" in text(panel)
    control(panel, "Moves").value = "f5f5"
    for name, value in ("Level", "easy"), ("Opponent", "greedy"), ("You play", "white"):
        control(panel, name).value = value
    assert panel.board.transcript == "f5d6"
    assert "Replay: after move 2 of 7." in text(panel)


def test_a_click_plays_and_the_opponent_answers():
    panel, swh = OthelloPanel("swh"), othello_gp.load_player("swh")
    control(panel, "a1").click()
    assert "a1 is illegal" in text(panel)
    control(panel, "d3").click()
    after = othello_gp.Board().play("d3")
    assert panel.board == after.play(swh.choose(after))
    assert "illegal" not in text(panel)
    shown = {move: float(control(panel, move).description) for move in panel.board.legal_moves()}
    assert shown == pytest.approx(swh.scores(panel.board))
    control(panel, "Show scores").value = False
    assert {control(panel, move).description for move in shown} == {"•"}
    control(panel, "Undo").click()
    assert panel.board == othello_gp.Board()
    control(panel, "Undo").click()
    assert "no move to take back" in text(panel)
    assert control(panel, "c3").description.isspace()  # An empty one would not reach the screen.


def test_a_whole_game_with_passes_and_its_replay():
    first, edgar = othello_gp.load_player("first-move"), othello_gp.load_player("edgar")
    panel = OthelloPanel(edgar, color="white")
    while panel.board.to_move:
        control(panel, first.choose(panel.board)).click()
    game = othello_gp.play_game(edgar, first)
    assert control(panel, "Moves").value == game.transcript
    assert "Black wins. Edgar is a reconstruction" in text(panel)
    control(panel, "Replay").value = 2
    assert panel.board.transcript == game.transcript[:4]
    control(panel, panel.board.legal_moves()[0]).click()  # Not the person's turn.
    assert control(panel, "Moves").value == game.transcript
    control(panel, "Replay").value = 1
    control(panel, move := panel.board.legal_moves()[-1]).click()
    assert panel.board.moves[1] == move
    assert control(panel, "Replay").max == 3


def test_a_forced_pass_is_told():
    panel = OthelloPanel("random", color="both")
    control(panel, "Moves").value = "d3c3b3b2f5a3a1c1"
    assert "Black must pass" in text(panel)
    assert "The scores are those of swh" in text(panel)


def test_any_player_can_be_the_opponent():
    panel = OthelloPanel()
    for name in control(panel, "Opponent").options:
        control(panel, "Opponent").value = name
        control(panel, "New game").click()
        panel.play("d3")
        assert len(panel.board.moves) == 2, name
    control(panel, "Another").value = "- black white"
    assert "those of - black white" in text(panel)
    control(panel, "Another").value = "black_edge"
    assert "did you mean 'black_edges'" in text(panel)
    with pytest.raises(EvoplayError, match="did you mean 'black'"):
        OthelloPanel(color="blakc")


def test_a_players_error_shows_and_can_be_undone():
    def broken(board):
        raise RuntimeError("no idea")

    panel = OthelloPanel(broken)
    panel.play("d3")
    assert "no idea" in text(panel)
    panel.undo()
    assert panel.board == othello_gp.Board()


def test_master_is_the_opponent_and_the_level_weakens_it():
    def replies(panel):
        found = set()
        for _ in range(12):
            panel.restart()
            panel.play("f5")
            found.add(panel.board.moves[1])
        return found

    random.seed(0)
    panel = OthelloPanel()
    assert control(panel, "Opponent").value == "master"
    assert len(replies(panel)) == 1
    control(panel, "Level").value = "beginner"
    assert len(replies(panel)) == 3


def test_taking_the_most_discs_beats_the_easiest_level():
    easiest = {"name": "randomised", "player": "master", "epsilon": LEVELS["beginner"]}
    assert othello_gp.match("greedy", easiest, 2000, epsilon=0).interval[0] > 0.5
