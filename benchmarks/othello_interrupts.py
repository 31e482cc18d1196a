"""How long each slow command goes on after Ctrl-C. It needs POSIX signals, and a warm cache.

python -m benchmarks.othello_interrupts [WORD]   runs only the commands that have the word
"""

import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import othello_gp

BUSY_SECONDS = 4  # Of CPU, before the signal: well past the start-up.
COMMANDS = [
    "-m othello_gp match voters.json swh --games 100000",
    "-m othello_gp tournament voters.json voters.json swh --games 100000",
    "-m othello_gp match huge.json huge.json --games 10000000",
    "-m othello_gp match edgar edgar --games 10000000",
    "-m othello_gp match network.player:exchange network.player:exchange --games 100000",
    "-m othello_gp match swh@14+24 swh",
    "-m othello_gp match huge.json@14 swh",
    "-m othello_gp agreement voters.json games.txt",
    "-m othello_gp convert games.txt --out games.ggf",
    "-c __import__('othello_gp').perft(13)",
]


def write_inputs(folder: Path) -> None:
    language = othello_gp.make_language("rich")
    term = "* balance stable count intersection own neighbours "
    voters = [language.parse(f"+ {n} {term}frontier") for n in range(10_000)]
    othello_gp.save_player(othello_gp.VotingPlayer(voters, language), folder / "voters.json")
    huge = "+ " * 100 + "1 "
    for n in range(100):
        huge += "+ " * 3 + "".join(f"* {n}.{part} {term}stable " for part in range(4))
    player = othello_gp.TreePlayer(language.parse(huge), language)
    othello_gp.save_player(player, folder / "huge.json")
    # As many images as a network may have.
    images = " ".join(f"{n % 61} {n % 61 + 1} {n % 61 + 3}" for n in range(8))
    shape = f"3 8 {images} {' '.join(map(str, range(27)))}\n"
    (folder / "network.player").write_text("1250\n" + shape * 1250)
    game = othello_gp.play_game("swh", "random").transcript
    (folder / "games.txt").write_text(f"{game}\n" * 300_000)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_stop(command: str, folder: Path) -> tuple[float, float, int]:
    """By the clock and of CPU, and the exit status."""
    before, quiet = children_seconds(), subprocess.DEVNULL
    words = [sys.executable, *command.split()]
    with psutil.Popen(words, cwd=folder, stdout=quiet, stderr=quiet) as process:
        while (used := sum(process.cpu_times()[:2])) < BUSY_SECONDS:
            if process.poll() is not None:
                raise RuntimeError(f"`{command}` ended before it could be interrupted")
            time.sleep(0.05)
        started = time.monotonic()
        process.send_signal(signal.SIGINT)
        status = process.wait()
    return time.monotonic() - started, children_seconds() - before - used, status


def main(word: str = "") -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would ignore it.
    print("clock s  CPU s  status")
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        for command in (each for each in COMMANDS if word in each):
            clock, cpu, status = seconds_to_stop(command, folder)
            print(f"{clock:7.1f}  {cpu:5.1f}  {status:6}  python {command}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
