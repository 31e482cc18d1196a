"""A GTP engine that plays the first legal move, until it misbehaves in the way it is told to.

Usage: mock_engine.py FAULT GOOD_GAMES PID_FILE
"""

import os
import subprocess
import sys
import time
from pathlib import Path

DIRECTIONS = [(r, c) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c]


def flipped(board, square, color):
    discs = []
    for down, right in [] if square in board else DIRECTIONS:
        run, at = [], (square[0] + down, square[1] + right)
        while board.get(at, color) != color:
            run.append(at)
            at = (at[0] + down, at[1] + right)
        discs += run if at in board else []
    return discs


def play(board, square, color):
    board.update(dict.fromkeys([square, *flipped(board, square, color)], color))


def misbehave(fault, pid_file):
    if fault == "die":
        sys.exit("out of memory")
    if fault == "mute":
        os.close(1)
    while fault == "flood":
        print("thinking " * 1000)
    if fault in ("hang", "mute", "wrapper"):
        Path(f"{pid_file}.hung").touch()
        time.sleep(600)
    return {"refuse": "? not today", "binary": "= \x1b[2J\udcff"}.get(fault, f"= {fault}")


def main(fault, good_games, pid_file):
    pids = [os.getpid()]
    if fault == "wrapper":
        pids.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    Path(pid_file).write_text(" ".join(map(str, pids)))
    sys.stdout.reconfigure(errors="surrogateescape", newline="\r\n")
    print("Mock engine, with a banner and Windows line endings")
    board, games = {}, 0
    for line in sys.stdin:
        command, *words = line.split()
        reply = "? unknown command" if command == "set_game" or "pass" in words else "="
        if command == "clear_board":
            board = {(3, 3): "white", (4, 4): "white", (3, 4): "black", (4, 3): "black"}
            games += 1
        elif command == "play":
            play(board, (int(words[1][1]) - 1, "abcdefgh".index(words[1][0])), words[0])
        elif command == "genmove" and games > int(good_games):
            reply = misbehave(fault, pid_file)
        elif command == "genmove":
            squares = ((row, column) for row in range(8) for column in range(7, -1, -1))
            square = next(each for each in squares if flipped(board, each, words[0]))
            play(board, square, words[0])
            reply = f"= {'ABCDEFGH'[square[1]]}{square[0] + 1}"
        print(reply, end="\n\n", flush=True)
    time.sleep(600 if fault == "linger" else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
