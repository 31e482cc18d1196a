"""Writing a report's files, without touching what the user has edited."""

import hashlib
import json
from pathlib import Path, PurePosixPath

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from evoplay.files import write_atomically

_LEDGER = ".written.json"


class Output:
    """A ledger holds the hash of each file as it was written, which tells an edit from our own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = _read_ledger(folder / _LEDGER)
        self._now: dict[str, str] = {}

    def write(self, path: str, content: str | bytes) -> None:
        if not _is_inside(path) or path in self._now:
            raise EvoplayError(f"a report cannot write {path!r}: it is outside or written twice")
        data = content.encode() if isinstance(content, str) else content
        file = self._folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, data, durable=False)
        self._now[path] = _hash(data)

    def write_unless_edited(self, path: str, content: str) -> None:
        found = self._hash_of(path)
        fresh = _hash(content.encode())
        if found in (None, fresh, self._before.get(path)):
            self.write(path, content)
            return
        self._now[path] = self._before.get(path, "")
        if fresh != self._before.get(path):  # Otherwise there is nothing new to offer.
            other = PurePosixPath(path)
            other = other.with_name(f"{other.stem}.new{other.suffix}")
            notify(f"{path} has been edited, so it stays. The new text goes to {other}.")
            self.write_unless_edited(str(other), content)

    def save_ledger(self, *, complete: bool) -> None:
        """A complete report also removes an earlier one's files, unless they were edited."""
        stale = {path: was for path, was in self._before.items() if path not in self._now}
        if complete:
            for path, was in stale.items():
                if self._hash_of(path) == was:
                    (self._folder / path).unlink(missing_ok=True)
        ledger = self._now if complete else stale | self._now
        write_atomically(self._folder / _LEDGER, json.dumps(ledger, indent=1))

    def _hash_of(self, path: str) -> str | None:
        file = self._folder / path
        return _hash(file.read_bytes()) if file.is_file() else None


def _read_ledger(file: Path) -> dict[str, str]:
    try:
        ledger = json.loads(file.read_bytes())
        return {path: str(was) for path, was in ledger.items() if _is_inside(path)}
    except (OSError, ValueError, AttributeError):  # Without it, every file counts as edited.
        return {}


def _is_inside(path: str) -> bool:
    return not (path.startswith("/") or ".." in path.split("/") or "\\" in path or ":" in path)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
