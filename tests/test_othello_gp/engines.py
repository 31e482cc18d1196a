"""Starting the mock engine, and telling whether it is gone."""

import shlex
import subprocess
import sys
import time
from pathlib import Path


def mock_command(folder, fault="none", good_games=1000):
    script = Path(__file__).with_name("mock_engine.py")
    words = [sys.executable, "-S", str(script), fault, str(good_games), str(folder / "pids")]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def left_behind(folder):
    """The mock's processes that still run. A killed one is given a moment to go."""
    for _ in range(100):
        if not (running := [pid for pid in (folder / "pids").read_text().split() if _runs(pid)]):
            break
        time.sleep(0.05)
    return running


def _runs(pid):
    if sys.platform == "win32":
        return pid in subprocess.getoutput(f'tasklist /FI "PID eq {pid}"').split()
    if sys.platform == "linux":  # A container may have no `ps`.
        try:
            return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False
    return subprocess.getoutput(f"ps -o stat= -p {pid}").strip()[:1] not in ("", "Z")
