"""Play Othello against any player, by clicking."""

import functools
import itertools
from typing import Any

import ipywidgets
from ipywidgets import Checkbox, Dropdown, IntSlider, Text

from evoplay.errors import EvoplayError, unknown_name
from evoplay.registry import needs_no_options
from experiments.panels.parts import Message, Panel, as_html, button, field, row
from othello_gp import PLAYERS, Board, Player, load_player
from othello_gp.drawing.board import LAST_MOVE_RING, short_score, status
from othello_gp.drawing.words import edgar_note, last_move, positions
from othello_gp.players import Randomised
from othello_gp.players.loading import as_player
from othello_gp.rules.squares import READING_ORDER

_BOTH = "both"
LEVELS = {"beginner": 0.95, "easy": 0.6, "medium": 0.3, "full": 0.0}
"""The share of the opponent's moves that are random."""

_COLORS = ("black", "white", _BOTH)
_INK = {"black": "#111111", "white": "#fafafa", None: "#ffffff"}
_CLOTH, _LEGAL, _LINES = "#2e8b57", "#246f45", "#17492f"
_BEST = "#ffe14d"
_SQUARE = "46px"
_BLANK = "\N{NO-BREAK SPACE}"  # Given no text at all, a button in the browser keeps its old one.


class _Game:
    """A game between a person and a player, with its past positions."""

    def __init__(
        self, opponent: Player, color: str, transcript: str = "", level: str = "full"
    ) -> None:
        """`color` is the person's, or `_BOTH`."""
        self.opponent, self.color, self.level = opponent, color, level
        self.boards = positions(Board.from_transcript(transcript))

    def is_persons_turn(self, board: Board) -> bool:
        return board.to_move is not None and self.color in (_BOTH, board.to_move)

    def play(self, move: str, after: int) -> None:
        """Play in the position after so many moves. Any later ones are dropped."""
        board = self.boards[after]
        if board.to_move and not self.is_persons_turn(board):
            raise EvoplayError(f"it is {board.to_move}'s move here, and you play {self.color}")
        self.boards[after + 1 :] = [board.play(move)]

    def reply(self) -> None:
        """The opponent moves, more than once if the person must pass."""
        chance = LEVELS[self.level]
        opponent = Randomised(self.opponent, chance) if chance else self.opponent
        while (board := self.boards[-1]).to_move and not self.is_persons_turn(board):
            self.boards.append(board.play(opponent.choose(board)))

    def last_choice(self, before: int) -> int:
        """How many moves came before the person's last one, among so many first moves."""
        for at in reversed(range(before)):
            if self.is_persons_turn(self.boards[at]):
                return at
        raise EvoplayError("you have no move to take back")

    def evaluator(self) -> Any:
        """The opponent, or the player inside it, if that scores moves. Otherwise `swh`."""
        player: Any = self.opponent
        while player is not None and not hasattr(player, "scores"):
            player = getattr(player, "player", None)
        return player or load_player("swh")


class OthelloPanel(Panel):
    """A board to click on, with the evaluator's score on each legal move, undo and replay.

    Args:
        opponent: A player, or anything that `othello_gp.load_player` takes.
        color: Yours: "black", "white" or "both".
        transcript: The game starts after these moves.
        level: At "beginner" 95% of the opponent's moves are random, at "easy" 60%, at
            "medium" 30%, and at "full" none.
    """

    def __init__(
        self,
        opponent: Any = "master",
        color: str = "black",
        transcript: str = "",
        level: str = "full",
    ) -> None:
        if level not in LEVELS:
            raise unknown_name("level", level, LEVELS)
        if color not in _COLORS:
            raise unknown_name("colour", color, _COLORS)
        player = as_player(opponent)
        self._game, self._drawing = _Game(player, color, transcript, level), False
        self._given: dict[str, Player] = {player.name: player}
        self._squares = {name: self._square(name) for name in READING_ORDER}
        names = [name for name, entry in PLAYERS.items() if needs_no_options(entry)]
        names = list(dict.fromkeys([*names, player.name]))
        self._opponent = field(Dropdown, "Opponent", options=names, value=player.name)
        self._other = field(Text, "Another", placeholder="an expression or a file")
        self._level = field(Dropdown, "Level", options=list(LEVELS), value=level)
        self._color = field(Dropdown, "You play", options=_COLORS, value=color)
        self._scores = field(Checkbox, "Show scores", value=True)
        self._moves = field(Text, "Moves", placeholder="paste a game, as f5d6c3")
        self._replay = field(IntSlider, "Replay", readout=False)
        self._replay.continuous_update = True
        undo = button("Undo", self.undo, "Take back your last move")
        self._moves_message = Message()
        """It stays, like the mistyped moves, until they are corrected."""
        self._message, self._status = Message(), ipywidgets.HTML(layout={"width": "300px"})
        buttons = row(undo, button("New game", self.restart, "Start again"))
        controls = [self._opponent, self._other, self._level, self._color, self._moves]
        side = ipywidgets.VBox([*controls, self._replay, self._scores, buttons, self._status])
        super().__init__([row(self._grid(), side, gap=24), self._moves_message, self._message])
        self._go_to_the_end()
        self._observe()
        self._act(self._reply)

    @property
    def board(self) -> Board:
        """The position in view."""
        board: Board = self._game.boards[self._replay.value]
        return board

    def play(self, square: str) -> None:
        """As a click does. In an earlier position, the game goes on from there.

        Args:
            square: Such as "d3".
        """
        self._act(functools.partial(self._play, square))

    def undo(self) -> None:
        """Take back your last move. In a replay, only go back to it."""
        self._act(self._undo)

    def restart(self) -> None:
        """Start a new game."""
        self._act(functools.partial(self._load, ""))

    def _observe(self) -> None:
        actions = {
            self._opponent: self._choose_opponent,
            self._other: self._add_opponent,
            self._level: self._choose_level,
            self._color: self._choose_color,
            self._moves: self._load,
        }

        def changed(change: Any) -> None:
            if not self._drawing:
                action = actions.get(change["owner"])
                self._act(action and functools.partial(action, change["new"]))

        for control in (*actions, self._replay, self._scores):
            control.observe(changed, "value")

    def _play(self, square: str) -> None:
        self._game.play(square, self._replay.value)
        self._go_to_the_end()
        self._reply()

    def _undo(self) -> None:
        at = self._game.last_choice(before=self._replay.value)
        if not self._is_replay():
            del self._game.boards[at + 1 :]
        self._replay.value = at

    def _reply(self) -> None:
        """The opponent moves at the end of the game. A replay stays where it is."""
        follows = not self._is_replay()
        try:
            self._game.reply()
        finally:
            if follows:
                self._go_to_the_end()

    def _is_replay(self) -> bool:
        return bool(self._replay.value < len(self._game.boards) - 1)

    def _go_to_the_end(self) -> None:
        self._replay.max = len(self._game.boards) - 1
        self._replay.value = self._replay.max

    def _choose_opponent(self, name: str) -> None:
        self._game.opponent = self._given.get(name) or as_player(name)
        self._reply()

    def _add_opponent(self, text: str) -> None:
        if text.strip():
            player = as_player(text)
            self._given[player.name] = player
            self._opponent.options = list(dict.fromkeys([*self._opponent.options, player.name]))
            self._opponent.value = player.name
            self._choose_opponent(player.name)

    def _choose_level(self, level: str) -> None:
        self._game.level = level

    def _choose_color(self, color: str) -> None:
        self._game.color = color
        self._reply()

    def _load(self, transcript: str) -> None:
        last = self._game
        with self._moves_message.catching():
            self._game = _Game(last.opponent, last.color, transcript, last.level)
        if self._game is not last:
            self._go_to_the_end()
            self._reply()

    def _act(self, change: Any) -> None:
        """Make a change to the game, if any, and show the result."""
        self._drawing = True
        with self._message.catching():
            try:
                if change:
                    change()
            finally:
                self._draw()
        self._drawing = False

    def _draw(self) -> None:
        game = self._game
        self._replay.max = len(game.boards) - 1
        if not self._moves_message.value:
            self._moves.value = game.boards[-1].transcript
        board, evaluator = self.board, game.evaluator()
        scores = evaluator.scores(board) if self._scores.value and board.to_move else {}
        labels = dict.fromkeys(board.legal_moves(), "•")
        labels |= {move: _shown(score) for move, score in scores.items()}
        best = {move for move, score in scores.items() if score == max(scores.values())}
        for name, square in self._squares.items():
            owner = board.owner(name)
            square.description = "●" if owner else labels.get(name, _BLANK)
            with square.style.hold_sync():
                square.style.text_color = _BEST if name in best else _INK[owner]
                square.style.font_size = "44px" if owner else "12px"
                cloth = _LEGAL if name in labels else _CLOTH
                square.style.button_color = LAST_MOVE_RING if board.moves[-1:] == (name,) else cloth
        self._status.value = as_html(self._words(evaluator.name if scores else ""))

    def _words(self, evaluator: str) -> str:
        recent = self._game.boards[: self._replay.value + 1][-3:]
        lines = [*itertools.starmap(last_move, itertools.pairwise(recent)), status(self.board)]
        if self._is_replay():
            lines.insert(0, f"Replay: after move {self._replay.value} of {self._replay.max}.")
        if evaluator:
            lines.append(f"The scores are those of {evaluator}, at one ply. The highest is yellow.")
        return "\n".join(filter(None, [*lines, edgar_note(self._game.opponent.name)]))

    def _square(self, name: str) -> Any:
        layout = {"width": _SQUARE, "height": _SQUARE, "margin": "0", "padding": "0"}
        square = ipywidgets.Button(tooltip=name, layout=layout | {"border": f"1px solid {_LINES}"})
        square.on_click(lambda _: self.play(name))
        return square

    def _grid(self) -> Any:
        cells = [_label(text) for text in " abcdefgh"]
        for rank in "12345678":
            cells += [_label(rank), *(self._squares[file + rank] for file in "abcdefgh")]
        layout = {"grid_template_columns": f"22px repeat(8, {_SQUARE})", "align_items": "center"}
        return ipywidgets.GridBox(cells, layout=layout)


def _shown(score: float) -> str:
    """Short enough for a square, with enough digits to tell large scores apart."""
    if 100 <= abs(score) < 1000:
        return f"{score:.4g}"
    return f"{score / 1000:.3g}k" if 10_000 <= abs(score) < 999_000 else short_score(score)


def _label(text: str) -> Any:
    return ipywidgets.HTML(as_html(text, "text-align:center"))
