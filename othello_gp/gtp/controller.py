"""An outside engine as a player, and the process that it runs in.

Only `GtpPlayer` starts a program, and nothing that reads a player file or a study makes one.
"""

import contextlib
import numbers
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from queue import Empty, Full, Queue
from typing import IO, NoReturn, Self

from evoplay.errors import EvoplayError, quoted
from othello_gp.engine.games import Strategy
from othello_gp.errors import EngineError, IllegalMoveError
from othello_gp.players.player import Player
from othello_gp.rules.board import Board

MAX_TIMEOUT = 86_400

_REPLY = re.compile(r"([=?])\d*(?:\s+(.*))?")


class GtpPlayer(Player):
    """Starts an outside engine, and asks it for moves. Use it in a `with` block, which ends it.

    An engine that refuses a command or resigns breaks the match too, since games are scored in
    discs. It is never sent a pass, which some engines refuse. A match's seed does not fix any
    chance inside the engine. A player file or a study's opponent cannot name an engine.

    Args:
        command: The program and its arguments, as a list or as one text. No shell runs it.
        name: How results name it. By default, the command.
        timeout: The seconds that it may take over one answer, up to a day.

    Raises:
        EngineError: Now or later, the engine does not start, takes too long, dies or breaks the
            rules. It is then ended.
    """

    def __init__(
        self, command: str | Sequence[str], name: str | None = None, *, timeout: float = 60.0
    ) -> None:
        if not isinstance(timeout, numbers.Real) or not 0 < timeout <= MAX_TIMEOUT:
            raise EvoplayError(
                f"the timeout is above 0 and at most {MAX_TIMEOUT:,} seconds, not {quoted(timeout)}"
            )
        typed = command if isinstance(command, str) else " ".join(map(str, command))
        super().__init__(name or typed.strip(), Strategy(choose=self._generate))
        self.timeout: float = timeout
        self._told: Board | None = None
        """The position on the engine's own board."""
        try:
            self._process: _Process = _Process(command)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise EngineError(f"cannot start the engine {quoted(typed)}: {cause}") from None
        self._exchange("set_game Othello")  # Only engines that play several games know this.
        self._ask("boardsize 8")

    def choose(self, board: Board) -> str:
        """Ask the engine for its move.

        Args:
            board: A position that was reached from the usual start, since GTP describes a position
                by its moves.

        Returns:
            A legal move, such as "f5".
        """
        if board.to_move is None:
            raise IllegalMoveError("there is no move to choose: the game is over")
        return self._generate(board)

    def close(self) -> None:
        """End the program."""
        self._process.send("quit")
        self._process.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise EvoplayError("a running engine cannot be copied or sent to a worker")

    def _generate(self, board: Board) -> str:
        if board.start != Board():
            raise EvoplayError("an engine needs the moves from the usual start, not a position")
        told = self._told
        if told is None or board.moves[: len(told.moves)] != told.moves:
            self._ask("clear_board")
            told = Board()
        for move in board.moves[len(told.moves) :]:
            self._ask(f"play {told.to_move} {move}")  # Never a pass, which some engines refuse.
            told = told.play(move)
        answer = self._ask(f"genmove {board.to_move}")
        if answer.lower() == "resign":
            self._fail("resigned, but games are scored in discs; switch its resigning off")
        if answer.lower() not in (legal := board.legal_moves()):
            self._fail(
                f"played the illegal move {quoted(answer)} "
                f"after {board.transcript or 'the start'}, where {board.to_move} "
                f"can play {', '.join(legal)}"
            )
        self._told = board.play(answer)
        return answer.lower()

    def _ask(self, command: str) -> str:
        accepted, text = self._exchange(command)
        if not accepted:
            self._fail(f"refused `{command}`: {quoted(text)}")
        return text

    def _exchange(self, command: str) -> tuple[bool, str]:
        """Whether the command succeeded, and the first line of the reply."""
        if not self._process.kill.alive:
            self._fail("has been ended")
        self._process.send(command)
        deadline, stray = time.monotonic() + self.timeout, ""
        try:
            # What comes before a reply is skipped: a banner, or the rest of the last reply.
            while not (reply := _REPLY.fullmatch(line := self._process.receive(deadline))):
                stray = line or stray
        except TimeoutError:
            said = f"; it wrote {quoted(stray)}, which is not a GTP reply" if stray else ""
            self._fail(f"did not answer `{command}` within the timeout of {self.timeout:g} s{said}")
        except EOFError:
            status, error_line = self._process.stop()
            how = "closed its output" if status is None else f"exited with status {status}"
            last = error_line or stray
            said = f"; its last words were {quoted(last)}" if last else ""
            self._fail(f"{how} before it answered `{command}`{said}")
        except BaseException:  # Ctrl-C: a late reply would be taken for the next command's.
            self._process.kill()
            raise
        return reply[1] == "=", reply[2] or ""

    def _fail(self, problem: str) -> NoReturn:
        self._process.kill()
        raise EngineError(f"the engine {quoted(self.name)} {problem}") from None


_LONGEST_LINE = 4096
_MOST_LINES_WAITING = 1000
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.1


class _Process:
    """Another program, whose pipes cannot block us. `command` is split, but no shell runs it."""

    def __init__(self, command: str | Sequence[str]) -> None:
        if isinstance(command, str) and sys.platform != "win32":
            command = [os.path.expanduser(word) for word in shlex.split(command)]  # noqa: PTH111
        if not command:
            raise ValueError("the command is empty")
        pipe = subprocess.PIPE
        # A new session lets us end the programs that a wrapper script starts, too.
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._child, self._ended = child, threading.Event()
        self._input: Queue[bytes] = Queue()
        self._output: Queue[str] = Queue(_MOST_LINES_WAITING)
        self._last_error: deque[str] = deque(maxlen=1)
        _start(_write_lines, child.stdin, self._input)
        self._readers = [
            _start(_read_lines, child.stdout, _putter(self._output, self._ended)),
            _start(_read_lines, child.stderr, self._last_error.append),
        ]
        self.kill = weakref.finalize(self, _kill, child, self._input, self._ended)
        """End it at once. This also happens when it is forgotten, or Python exits."""

    def send(self, line: str) -> None:
        self._input.put(f"{line}\n".encode())

    def receive(self, deadline: float) -> str:
        """The next line. It raises `TimeoutError` past a `time.monotonic()`, or `EOFError`."""
        while time.monotonic() < deadline:
            closed = not self._readers[0].is_alive() or self._child.poll() is not None
            try:
                return self._output.get(timeout=_POLL_SECONDS)
            except Empty:
                if closed:
                    raise EOFError from None
        raise TimeoutError

    def stop(self) -> tuple[int | None, str]:
        """Give it a moment to exit, then kill it. Return its status and its last line on stderr."""
        self._input.put(b"")
        try:
            status = self._child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            self.kill()
        self._readers[1].join(_GRACE_SECONDS)
        return status, "".join(self._last_error)


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _write_lines(pipe: IO[bytes], lines: Queue[bytes]) -> None:
    """Write lines until an empty one comes. The reader will notice a broken pipe."""
    with contextlib.suppress(OSError), pipe:
        for line in iter(lines.get, b""):
            pipe.write(line)
            pipe.flush()


def _read_lines(pipe: IO[bytes], take: Callable[[str], None]) -> None:
    with pipe:
        while line := pipe.readline(_LONGEST_LINE):
            take(line.decode(errors="replace").strip())


def _putter(lines: Queue[str], ended: threading.Event) -> Callable[[str], None]:
    """It waits for room, so a program that floods its output is held up instead of stored."""

    def put(line: str) -> None:
        while not ended.is_set():
            with contextlib.suppress(Full):
                return lines.put(line, timeout=_POLL_SECONDS)
        return None

    return put


def _kill(child: subprocess.Popen[bytes], lines: Queue[bytes], ended: threading.Event) -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(child.pid, signal.SIGKILL)
        elif child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    child.kill()
    child.wait()
    lines.put(b"")
    ended.set()
