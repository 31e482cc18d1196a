"""Another program, with pipes that cannot block us and an end that leaves nothing behind."""

import contextlib
import os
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
from typing import IO

_LONGEST_LINE = 4096
_MOST_LINES_WAITING = 1000
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.1


class Process:
    """`command` is split as a shell would split it, but no shell runs it."""

    def __init__(self, command: str | Sequence[str]) -> None:
        if isinstance(command, str) and sys.platform != "win32":
            command = [os.path.expanduser(word) for word in shlex.split(command)]  # noqa: PTH111
        if not command:
            raise ValueError("the command is empty")
        pipe = subprocess.PIPE
        # In a session of its own, what a wrapper script starts can be ended along with it.
        child = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._child, self._ended = child, threading.Event()
        self._input: Queue[bytes] = Queue()
        self._output: Queue[str] = Queue(_MOST_LINES_WAITING)
        self._complaints: deque[str] = deque(maxlen=1)
        _start(_write_lines, child.stdin, self._input)
        self._readers = [
            _start(_read_lines, child.stdout, _putter(self._output, self._ended)),
            _start(_read_lines, child.stderr, self._complaints.append),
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
        """Give it a moment to exit, then kill it. Return its own status and its last complaint."""
        self._input.put(b"")
        try:
            status = self._child.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            self.kill()
        self._readers[1].join(_GRACE_SECONDS)
        return status, "".join(self._complaints)


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _write_lines(pipe: IO[bytes], lines: Queue[bytes]) -> None:
    """Until an empty one. A broken pipe is left for the reader to notice."""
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
