"""How long `read_games` takes over 100,000 games in each format, and the memory that it needs.

Then the same for refusing a file that has one game more than the limit.

python -m benchmarks.othello_files [GAMES]
"""

import struct
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from othello_gp import Board, Game, NotationError, read_games
from othello_gp.formats import files, ggf, lists, pgn
from othello_gp.formats.entries import turns
from othello_gp.players.matches import Match, Terms

DISTINCT = 2000  # Written again and again, which makes reading no easier: nothing is cached.


def wthor_game(game: Game) -> bytes:
    moves = bytes(10 * int(row) + "abcdefgh".index(column) + 1 for column, row in game.board.moves)
    return struct.pack("<3H2B60s", 1, 2, 3, game.discs[0], 0, moves)


def server_game(game: Game) -> bytes:
    """With an evaluation and a time for each move, as the game server's archives have."""
    head, board, moves = ggf.write(game).partition("*]")
    return (head + board + moves.replace("]", "/-12.25/0.01]")).encode()


def sgf_game(game: Game) -> bytes:
    moves = "".join(f";{color[0].upper()}[{move}]" for color, move in turns(game.board))
    return f"(;GM[2]FF[4]SZ[8]PB[a]PW[b]AB[e4][d5]AW[d4][e5]PL[B]{moves})\n".encode()


FORMATS: dict[str, tuple[bytes, Callable[[Game], bytes]]] = {
    "pgn": (b"", lambda game: pgn.write(game).encode()),
    "wtb": (bytes(16), wthor_game),
    "ggf": (b"", server_game),
    "sgf": (b"", sgf_game),
    "csv": (b"id,winner,game_moves\n", lambda game: f"1,1,{game.transcript}\n".encode()),
    "txt": (b"", lambda game: lists.write(game).encode()),
}


def peak_bytes(path: Path, read: Callable[[Path], object] = read_games) -> int:
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def refuse(path: Path) -> None:
    try:
        read_games(path)
    except NotationError as error:
        if "holds at most" in str(error):
            return
    raise AssertionError(f"{path.name} was not refused for its number of games")


def refusals(folder: str, whole_game: Game) -> None:
    """Most formats get short games, since whole ones would be refused for the file's size."""
    print(f"format  MB  CPU s to refuse {files.MAX_GAMES + 1:,} games  peak MB")
    opening = Game(Board.from_transcript("f5d6c3"), "a", "b")
    games = {suffix: (header, write(opening)) for suffix, (header, write) in FORMATS.items()}
    games["ggf"] = b"", b"(;GM[Othello]PB[a]PW[b]TY[8]B[f5]W[d6]B[c3];)\n"
    games["whole.txt"] = b"", f"{whole_game.transcript}\n".encode()
    games["paragraphs.txt"] = b"", b"1. f5 d6\n2. c3\n\n"
    games["obf"] = b"", f"{opening.board.to_text()}; D3:+0;\n".encode()
    for suffix, (header, game) in games.items():
        path = Path(folder, f"many.{suffix}")
        size = path.write_bytes(header + game * (files.MAX_GAMES + 1))
        started = time.process_time()
        refuse(path)
        seconds, peak = time.process_time() - started, peak_bytes(path, refuse)
        print(f"{suffix:14} {size / 1e6:3.0f}  {seconds:5.1f}  {peak / 1e6:3.0f}", flush=True)
        path.unlink()


def main(games: int = 100_000) -> None:
    contest = Match("random", "random", Terms(DISTINCT, 0.0, "first", 0, 0), record=True)
    contest.play()
    played = list(contest.games())
    print(f"format  MB  CPU s for {games:,} games  peak bytes a game, of 500 and of 2,000")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, (header, write) in FORMATS.items():
            path, written = Path(folder, f"games.{suffix}"), [write(game) for game in played]
            size = path.write_bytes(header + b"".join(written[n % DISTINCT] for n in range(games)))
            started = time.process_time()
            assert len(read_games(path)) == games
            seconds, peaks = time.process_time() - started, []
            for count in (500, 2000):
                path.write_bytes(header + b"".join(written[:count]))
                peaks.append(f"{peak_bytes(path) // count:,}")
            print(f"{suffix:6} {size / 1e6:3.0f}  {seconds:5.1f}  {'  '.join(peaks)}", flush=True)
        refusals(folder, played[0])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
