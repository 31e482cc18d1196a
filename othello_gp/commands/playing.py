"""`play` and `gtp`: a player faces a person, or another program."""

import io
import shlex
import sys
from contextlib import redirect_stdout

from evoplay.errors import quoted
from evoplay.seeding import GlobalRandom
from othello_gp.commands.output import print_board, print_edgar_note, short
from othello_gp.drawing.words import last_move, positions
from othello_gp.errors import IllegalMoveError, NotationError
from othello_gp.gtp.engine import serve
from othello_gp.players import Player
from othello_gp.players.matches import play_game
from othello_gp.players.searching import SearchPlayer
from othello_gp.rules.board import Board
from othello_gp.rules.squares import Color, checked_color

_HELP = "Type a square such as d3 (* marks your moves), or hint, undo or quit."


def play_a_person(opponent: Player, color: str, start: Board | None, seed: int) -> None:
    person, board = checked_color(color), start or Board()
    _read_any_bytes()
    _compile_now(opponent)
    letter = "X" if person == "black" else "O"
    print(f"You are {person.title()} ({letter}), against {short(opponent.name)}.\n{_HELP}")
    print_edgar_note(opponent.name)
    try:
        with GlobalRandom(seed).in_force():
            while board.to_move:
                if board.to_move == person:
                    after = _persons_turn(board, person, opponent)
                else:
                    after = board.play(opponent.choose(board))
                if len(after.moves) > len(board.moves):
                    print(last_move(board, after))
                board = after
        print()
        print_board(board)
        print({person: "You win.", None: "Neither wins."}.get(board.winner, "You lose."))
    except EOFError:
        print()
    finally:
        if board.moves:
            carry_on = f"To carry on: --start {shlex.quote(board.transcript)}"
            print(carry_on if board.to_move else board.transcript)


def _compile_now(player: Player) -> None:
    """So that a first run does not pause in the middle of the game."""
    searches = isinstance(player, SearchPlayer)
    # `champion` needs the full interpreter, which any opponent may need too.
    play_game(SearchPlayer("swh", 2, 4) if searches else "swh", "champion")


def _persons_turn(board: Board, person: Color, adviser: Player) -> Board:
    """The board after their move, or before their last one. Quitting raises `EOFError`."""
    print()
    print_board(board)
    while True:
        word = input("Your move: ").strip().lower()
        earlier = [each for each in positions(board)[:-1] if each.to_move == person]
        if word in ("quit", "q", "exit"):
            raise EOFError
        if word == "undo" and earlier:
            return earlier[-1]
        if word == "undo":
            print("You have made no move to take back.")
        elif word == "hint":
            print(f"{short(adviser.name)} would play {adviser.choose(board)}.")
        elif word == "pass":
            print(f"You may pass only with no move, and you have {', '.join(board.legal_moves())}.")
        else:
            try:
                return board.play(word)
            except IllegalMoveError as error:
                print(f"{error}.")
            except NotationError:
                print(f"{quoted(word)} is not a square. {_HELP}" if word else _HELP)


def be_an_engine(player: Player, seed: int) -> None:
    _read_any_bytes()
    protocol = sys.stdout
    # What a user's own player prints must not be taken for a reply.
    with GlobalRandom(seed).in_force(), redirect_stdout(sys.stderr):
        for reply in serve(player, sys.stdin):
            print(reply, end="", file=protocol, flush=True)


def _read_any_bytes() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
