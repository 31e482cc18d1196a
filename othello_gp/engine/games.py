"""Plays any number of games between any players. Every game in the product goes through here."""

import functools
import re
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoplay.errors import EvoplayError, OperatorError, quoted, unknown_name
from evoplay.seeding import derive_seed
from othello_gp.engine.batch import (
    ASKS_PYTHON,
    BLACK,
    CHANCE,
    END_PROGRAM,
    FIRST_PROGRAM,
    OPENING_DISCS,
    WHITE,
    Schedule,
    Scorebook,
    play_range,
)
from othello_gp.engine.callback import Callback
from othello_gp.engine.candidates import new_candidates
from othello_gp.engine.machine import Machine
from othello_gp.engine.program import Ints, Program, Words
from othello_gp.engine.turn import new_turn
from othello_gp.rules.board import START, Board
from othello_gp.rules.squares import COLORS, NAMES, index_of

Ties = Literal["first", "random"]

_WHOLE_GAME = 130  # Plies: every move could be followed by a pass.
_GAMES_A_CALL = 2048  # Between kernel calls Ctrl-C is heard and threads share work.
_STEPS_A_CALL = 2**20  # Games times a move's instructions: about a quarter of a second.
_STEPS_A_PROGRAM = 4  # Finding its best move costs about as much as so many instructions.


class Strategy(NamedTuple):
    """How a player moves. With neither programs nor `choose`, it takes the first legal move."""

    programs: Sequence[Program] = ()
    """One scores the moves; several vote."""
    choose: Callable[[Board], str | tuple[str, ...]] | None = None
    """Gives a move, or several that tie."""
    epsilon: float = 0.0
    opening_moves: int = 0
    """Its own first moves, which are random."""


class Squad(NamedTuple):
    """Many players that differ only in their trees, such as a generation."""

    trees: Sequence[bytes] = ()
    """Packed."""
    program: Program = Program(b"", False, {})
    """That of each of them, but for the tree."""
    epsilon: float = 0.0

    def programs(self) -> list[Program]:
        return [Program(tree, *self.program[1:]) for tree in self.trees]

    def deterministic(self) -> NDArray[np.bool_]:
        """For each, as `Player.deterministic`."""
        if self.epsilon or not self.program.functions:
            return np.full(len(self.trees), not self.epsilon)
        calls = re.compile(b"|".join(map(re.escape, self.program.random_calls())))
        return np.array([not calls.search(tree) for tree in self.trees], np.bool_)


_NOBODY = Squad()


class Starts(NamedTuple):
    """Positions for games to begin from. Make it once, with `of`, and use it many times."""

    rows: Words
    """Black's discs, White's, and 1 if White is to move."""
    boards: Sequence[Board] = ()
    """The same with their moves, which only players that choose in Python need."""

    @classmethod
    def of(cls, boards: Sequence[Board]) -> "Starts":
        rows = [(each.black, each.white, each.to_move == "white") for each in boards]
        return cls(np.array(rows, np.uint64), boards)


USUAL_START = Starts.of([START])


class Seated(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def strategy(self) -> Strategy: ...


@dataclass(frozen=True)
class Outcomes:
    """One entry for each game."""

    black_discs: Ints
    white_discs: Ints
    moves: Ints
    credits: NDArray[np.uint8]
    """By game and voter: how often it voted for the move made. Black's, if both sides vote."""
    log: NDArray[np.uint8]

    def squares(self, game: int) -> list[str]:
        """A game's moves, if it was played with `record=True`."""
        return [NAMES[square] for square in self.log[game, : self.moves[game]]]


def game_seeds(seed: int, count: int) -> Words:
    """A seed for each game. Asking for more games does not change the first ones."""
    return np.random.PCG64(derive_seed(seed, "games")).random_raw(count)


def play_games(
    players: Sequence[Seated],
    black: ArrayLike,
    white: ArrayLike,
    seeds: ArrayLike,
    *,
    ties: Ties = "first",
    threads: int = 1,
    record: bool = False,
    starts: Starts = USUAL_START,
    start_of: ArrayLike = 0,
    plies: int = _WHOLE_GAME,
    squad: Squad = _NOBODY,
) -> Outcomes:
    """Game i is `players[black[i]]` against `players[white[i]]`, and depends on `seeds[i]` alone.

    It begins from the position `start_of[i]` of `starts`. With `plies`, the same colour must be to
    move in all of them. It is fastest when each player's games with one colour are adjacent.
    The players of a `squad` take the first numbers, and `players` follow them.
    """
    if ties not in ("first", "random"):
        raise unknown_name("tie rule", ties, ["first", "random"])
    strategies, first = [player.strategy for player in players], len(squad.trees)
    seeds = np.array(seeds, np.uint64, ndmin=1)
    seats = np.empty((2, len(seeds)), np.int64)
    seats[BLACK], seats[WHITE] = black, white
    if seats.size and not 0 <= seats.min() <= seats.max() < (count := first + len(players)):
        raise EvoplayError(f"a game names a player that is not among the {count} given")
    strategies = _with_white_programs(strategies, seats, first)
    begins = np.full(len(seeds), start_of, np.int64)
    if begins.size and not 0 <= begins.min() <= begins.max() < len(starts.rows):
        raise EvoplayError(f"a game names a start that is not among the {len(starts.rows)} given")
    table = _player_table(squad, strategies)
    schedule = Schedule(table, seats, seeds, starts.rows, begins, plies, ties == "random")

    voters = table[:, END_PROGRAM] - table[:, FIRST_PROGRAM]
    most_voters = int(voters.max(where=voters > 1, initial=0))
    asks_python = bool(table[:, ASKS_PYTHON].any())
    book = Scorebook(
        np.zeros(seats.shape, np.int64),
        np.zeros((len(seeds), 64 if record or asks_python else 0), np.uint8),
        np.zeros((*seats.shape, most_voters), np.uint8),
    )
    programs = [program for strategy in strategies for program in strategy.programs]
    machine = Machine([squad.program] * first + programs, squad.trees)
    a_call = _games_a_call(machine, voting=most_voters > 0)
    shares = [range(at, min(at + a_call, len(seeds))) for at in range(0, len(seeds), a_call)]
    if asks_python:
        _play_one_by_one(machine, schedule, book, dict(enumerate(players, first)), starts.boards)
    elif threads == 1 or len(shares) < 2 or machine.needs_one_thread:
        _play_in_step(machine, schedule, book, shares, machine.rows)
    else:
        _play_in_threads(machine, schedule, book, shares, threads)
    credits = np.where(voters[seats[BLACK], None] > 1, book.credits[BLACK], book.credits[WHITE])
    moves = book.discs.sum(axis=0) - np.bitwise_count(starts.rows[:, 0] | starts.rows[:, 1])[begins]
    return Outcomes(book.discs[BLACK], book.discs[WHITE], moves, credits, book.log)


def _with_white_programs(strategies: list[Strategy], seats: Ints, first: int) -> list[Strategy]:
    """A player that has another program for White takes those seats as a player of its own."""
    added: list[Strategy] = []
    for player, strategy in enumerate(strategies, first):
        if len(strategy.programs) == 1 and (as_white := strategy.programs[0].as_white):
            seats[WHITE, seats[WHITE] == player] = first + len(strategies) + len(added)
            added.append(strategy._replace(programs=[as_white]))
    return strategies + added


def _player_table(squad: Squad, strategies: Sequence[Strategy]) -> Ints:
    table = np.zeros((1 + len(strategies), 5), np.int64)
    for row, each in zip(
        table, [Strategy([squad.program], None, squad.epsilon), *strategies], strict=True
    ):
        row[END_PROGRAM], row[CHANCE] = len(each.programs), round(each.epsilon * 2**32)
        row[OPENING_DISCS] = 4 + 2 * each.opening_moves if each.opening_moves else 0
        row[ASKS_PYTHON] = each.choose is not None
    table = table.repeat([len(squad.trees), *[1] * len(strategies)], axis=0)
    counts = table[:, END_PROGRAM].copy()
    table[:, END_PROGRAM] = counts.cumsum()
    table[:, FIRST_PROGRAM] = table[:, END_PROGRAM] - counts
    return table


def _games_a_call(machine: Machine, voting: bool) -> int:
    """Fewer for huge trees or networks and for many voters, so that Ctrl-C is heard in time."""
    lengths = machine.most_steps() + _STEPS_A_PROGRAM
    steps = int(lengths.sum() if voting else lengths.max(initial=0))
    return min(_STEPS_A_CALL // (steps + 1) + 1, _GAMES_A_CALL)


def _play_in_step(
    machine: Machine, schedule: Schedule, book: Scorebook, shares: Iterable[range], rows: Words
) -> None:
    memory = new_turn(), new_candidates(book.credits.shape[2]), rows
    for games in shares:
        python = machine.python, 0
        play_range(machine.code, schedule, games.start, games.stop, *memory, book, python)
        machine.check()


def _play_in_threads(
    machine: Machine, schedule: Schedule, book: Scorebook, shares: list[range], threads: int
) -> None:
    waiting = iter(shares)  # A thread takes the next when it is free.
    work = functools.partial(_play_in_step, machine, schedule, book, waiting)
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(work, machine.new_rows()) for _ in range(threads - 1)]
        try:
            work(machine.rows)
        finally:
            deque(waiting, maxlen=0)  # After Ctrl-C, leave the others nothing to take.
        for other in others:
            other.result()


def _play_one_by_one(
    machine: Machine,
    schedule: Schedule,
    book: Scorebook,
    players: Mapping[int, Seated],
    starts: Sequence[Board],
) -> None:
    """For players that choose in Python, which may keep track of one game at a time."""
    turn, game = new_turn(), 0

    def ask(seat: int) -> None:
        own, opponent = int(turn.own[0]), int(turn.opponent[0])
        start = starts[schedule.start_of[game]]
        moves = (*start.moves, *(NAMES[square] for square in book.log[game, : turn.played[0]]))
        color, player = seat % 2, players[seat // 2]
        discs = (opponent, own) if color == WHITE else (own, opponent)
        tied = _checked_choice(player, Board(*discs, COLORS[color], moves, start.start))
        # The same draw as breaks a program's ties in `choose_moves`.
        turn.square[0] = index_of(tied[(int(turn.luck[0]) >> 32) * len(tied) >> 32])

    callback = Callback(ask)
    memory = turn, new_candidates(book.credits.shape[2]), machine.rows
    for game in range(len(schedule.seeds)):
        python = machine.python, callback.address
        play_range(machine.code, schedule, game, game + 1, *memory, book, python)
        machine.check()
        callback.check()


def _checked_choice(player: Seated, board: Board) -> tuple[str, ...]:
    choose, legal = player.strategy.choose, board.legal_moves()
    choice = choose(board) if choose else ()
    tied = choice if isinstance(choice, tuple) and choice else (choice,)
    moves = tuple(move for move in tied if isinstance(move, str) and move.lower() in legal)
    if len(moves) < len(tied):
        raise OperatorError(f"{player.name} chose {quoted(choice)}, not one of {', '.join(legal)}")
    return moves
