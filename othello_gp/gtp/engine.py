"""Any player as an engine."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from evoplay import __version__
from othello_gp.drawing.words import edgar_note
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.players.player import Player
from othello_gp.rules.board import Board
from othello_gp.rules.squares import COLORS, Color, other

_IGNORED = re.compile(r"#.*|[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_COLORS = {word: color for color in COLORS for word in (color, color[0])}


class _RefusalError(Exception):
    """Its text is the reply."""


class _Step(NamedTuple):
    board: Board
    turn: Color
    """Who is next if passes are spelled out. The board has taken a forced one already."""


def serve(player: Player, lines: Iterable[str]) -> Iterator[str]:
    """The reply to each command, until `quit`."""
    commands = _Engine(player).commands
    for line in lines:
        if not (words := _IGNORED.sub("", line).lower().split()):
            continue
        number = words.pop(0) if words[0].isdecimal() else ""
        name, *arguments = words or [""]
        try:
            sign, text = "=", _run(commands, name, arguments)
        except _RefusalError as refusal:
            sign, text = "?", str(refusal)
        yield f"{sign}{number} {text}\n\n"
        if (name, sign) == ("quit", "="):
            return


def _run(commands: dict[str, Callable[..., str | None]], name: str, arguments: list[str]) -> str:
    if name not in commands:
        raise _RefusalError("unknown command")
    if len(arguments) != len(inspect.signature(commands[name]).parameters):
        raise _RefusalError("syntax error")
    return commands[name](*arguments) or ""


class _Engine:
    def __init__(self, player: Player) -> None:
        self.player, self.steps = player, [_Step(Board(), "black")]
        note = " (a reconstruction)" if edgar_note(player.name) else ""
        self.commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: f"evoplay {' '.join(player.name.split())[:60]}{note}",
            "version": lambda: __version__,
            "known_command": lambda name: str(name in self.commands).lower(),
            "list_commands": lambda: "\n".join(self.commands),
            "quit": lambda: None,
            "list_games": lambda: "Othello",
            "set_game": lambda game: _require(game in ("othello", "reversi"), "unsupported game"),
            "boardsize": self.boardsize,
            "clear_board": self.clear_board,
            "komi": lambda points: _numbers(points),
            "play": self.play,
            "genmove": self.genmove,
            "reg_genmove": self.choice,
            "undo": self.undo,
            "showboard": lambda: f"\n{self.board}",
            "final_score": self.final_score,
            # It searches to a fixed depth, so it has no use for a clock.
            "time_settings": lambda main, overtime, moves: _numbers(main, overtime, moves),
            "time_left": lambda _color, seconds, moves: _numbers(seconds, moves),
        }

    @property
    def board(self) -> Board:
        return self.steps[-1].board

    def boardsize(self, size: str) -> None:
        _numbers(size)
        _require(float(size) == 8, "unacceptable size")
        self.clear_board()

    def clear_board(self) -> None:
        del self.steps[1:]

    def play(self, side: str, move: str) -> None:
        """A forced pass may be sent or left out. One that is sent is a step for `undo`."""
        color, board = _color(side), self.board
        if move == "pass":
            _require(self._must_pass(color), "illegal move")
        else:
            try:
                board = board.play(move)
            except NotationError:
                raise _RefusalError("syntax error") from None
            except IllegalMoveError:
                raise _RefusalError("illegal move") from None
            _require(color == self.board.to_move, "illegal move")
        self.steps.append(_Step(board, other(color)))

    def choice(self, side: str) -> str:
        return self.player.choose(self.board) if _color(side) == self.board.to_move else "pass"

    def genmove(self, side: str) -> str:
        """Asked out of turn, it answers `pass` and changes nothing."""
        move = self.choice(side)
        if move != "pass" or self._must_pass(_color(side)):
            self.play(side, move)
        return move

    def undo(self) -> None:
        _require(len(self.steps) > 1, "cannot undo")
        self.steps.pop()

    def final_score(self) -> str:
        """As in tournaments, the winner gets the empty squares."""
        _require(self.board.to_move is None, "cannot score")
        winner = self.board.winner
        return f"{winner[0].upper()}+{64 - 2 * min(self.board.discs)}" if winner else "0"

    def _must_pass(self, color: Color) -> bool:
        board, turn = self.steps[-1]
        return board.to_move is None or color == turn != board.to_move


def _require(condition: bool, refusal: str) -> None:
    if not condition:
        raise _RefusalError(refusal)


def _color(word: str) -> Color:
    _require(word in _COLORS, "syntax error")
    return _COLORS[word]


def _numbers(*words: str) -> None:
    _require(all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", word) for word in words), "syntax error")
