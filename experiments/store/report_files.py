"""A report's files: none outlives the results that it shows, and none that was edited is lost."""

import contextlib
import hashlib
import itertools
import json
from pathlib import Path, PurePosixPath

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from evoplay.files import write_atomically

_LEDGER = "report-files.txt"  # Not hidden, so that a copy of the folder has it too.
_RELEASED_LEDGER = ".written.json"
_GENERATED = ("report.html", "figures", "tables", "players")


class Output:
    """A ledger holds the hash of each file as it was written, which tells an edit from our own.

    A file is entered before it is written, so a report that is killed leaves no unknown file.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = _read_ledger(folder)
        self._now: dict[str, str] = {}

    def write(self, path: str, content: str | bytes) -> None:
        if not _is_inside(path) or path in self._now:
            raise EvoplayError(f"a report cannot write {path!r}: it is outside or written twice")
        data = content.encode() if isinstance(content, str) else content
        file = self._folder / path
        with (self._folder / _LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(f"\n{_hash(data)} {path}")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, data, durable=False)
        self._now[path] = _hash(data)

    def write_unless_edited(self, path: str, content: str) -> None:
        found = self._hash_of(path)
        fresh = _hash(content.encode())
        ours = self._before.get(path, [])
        if found in (None, fresh, *ours):
            self.write(path, content)
            return
        self._now[path] = ours[-1] if ours else ""
        if fresh not in ours:  # Otherwise there is nothing new to offer.
            other = PurePosixPath(path)
            other = other.with_name(f"{other.stem}.new{other.suffix}")
            notify(f"{path} has been edited, so it stays. The new text goes to {other}.")
            self.write_unless_edited(str(other), content)

    def finish(self) -> None:
        """Remove the files that only an earlier report had, unless they were edited."""
        for path, ours in self._before.items():
            if path not in self._now and self._hash_of(path) in ours:
                (self._folder / path).unlink()
        lines = (f"{hashed} {path}" for path, hashed in self._now.items())
        write_atomically(self._folder / _LEDGER, "\n".join(lines), durable=False)
        (self._folder / _RELEASED_LEDGER).unlink(missing_ok=True)

    def _hash_of(self, path: str) -> str | None:
        file = self._folder / path
        return _hash(file.read_bytes()) if file.is_file() else None


def remove_report(folder: Path) -> None:
    """Before the results change. What the user has edited or added stays."""
    if (folder / _LEDGER).exists() or (folder / _RELEASED_LEDGER).exists():
        Output(folder).finish()
    elif found := [name for name in _GENERATED if (folder / name).exists()]:
        # Nothing tells our files from the user's, so none is deleted.
        names = (f"earlier-report-{number}" for number in itertools.count(1))
        aside = folder / next(name for name in names if not (folder / name).exists())
        aside.mkdir()
        for name in found:
            (folder / name).rename(aside / name)
        notify(f"The files of an earlier report have been moved to {aside}.")


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    """For each path, the hashes of what we may have left there. Any other file counts as edited."""
    entries: list[tuple[str, str]] = []
    with contextlib.suppress(OSError, ValueError, AttributeError):
        entries += json.loads((folder / _RELEASED_LEDGER).read_bytes()).items()
    with contextlib.suppress(OSError):
        for line in (folder / _LEDGER).read_text("utf-8", "replace").split("\n"):
            hashed, _, path = line.partition(" ")
            entries.append((path, hashed))
    ledger: dict[str, list[str]] = {}
    for path, hashed in entries:
        if path and _is_inside(path):
            ledger.setdefault(path, []).append(str(hashed))
    return ledger


def _is_inside(path: str) -> bool:
    return not (path.startswith("/") or ".." in path.split("/") or "\\" in path or ":" in path)


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
