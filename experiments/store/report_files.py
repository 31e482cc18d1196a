"""A report's files. They are removed when the results change, but a user's edits are kept."""

import contextlib
import hashlib
import itertools
import json
import re
from pathlib import Path

from evoplay.cli import notify
from evoplay.errors import EvoplayError
from evoplay.files import read_text, write_atomically

_LEDGER = "report-files.txt"  # Not hidden, so that a copy of the folder has it too.
_RELEASED_LEDGER = ".written.json"
_GENERATED = ("report.html", "figures", "tables", "players")

_LARGEST_REPORT = 256_000_000
_MARK = "<!-- Write below this line."
_BLANK_DISCUSSION = f"{_MARK} Each new report replaces the text above it. -->\n\n## Discussion\n"
_DISCUSSION_START = re.compile(rf"^(?:{re.escape(_MARK)}|##? [^\n]*discussion)", re.I | re.M)
_RELEASED_PROMPT = (
    "<!-- Write your discussion here. Once edited, this file is never overwritten. -->"
)


class ReportFiles:
    """A ledger holds the hash of each file as it was written, so a user's edit can be noticed.

    A file is entered before it is written, so a report that is killed leaves no unknown file.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = _read_ledger(folder)
        self._now: dict[str, str] = {}

    def write(self, path: str, content: str | bytes) -> None:
        file, data = self._folder / path, content.encode() if isinstance(content, str) else content
        self._enter(path, _hash(data))
        if file.is_file() and not self._is_untouched(path) and file.read_bytes() != data:
            back_up(file, f"{path} may have been edited, and is now written anew")
        write_atomically(file, data, durable=False)

    def write_with_discussion(self, path: str, content: str) -> None:
        """The content, and below it what the user has written at the end of the earlier file."""
        file, discussion = self._folder / path, ""
        if file.is_file() and not self._is_untouched(path):
            above, discussion = _split_at_discussion(file)
            if not self._wrote(path, above):
                edit = f"{path} may have been edited above its discussion"
                back_up(file, f"{edit}, and that part is now written anew")
        self._write_both(path, content, discussion or _BLANK_DISCUSSION)

    def finish(self) -> None:
        """Remove what only an earlier report had, unless it was edited."""
        for path in self._before:
            file = self._folder / path
            if path in self._now or not file.is_file():
                continue
            if self._is_untouched(path):
                file.unlink()
            elif file.suffix == ".md":
                with contextlib.suppress(EvoplayError):  # What is no longer text stays as it is.
                    above, discussion = _split_at_discussion(file)
                    if self._wrote(path, above):
                        self._keep_only(path, discussion)
        lines = (f"{hashed} {path}" for path, hashed in self._now.items())
        write_atomically(self._folder / _LEDGER, "\n".join(lines), durable=False)
        (self._folder / _RELEASED_LEDGER).unlink(missing_ok=True)

    def _keep_only(self, path: str, discussion: str) -> None:
        if discussion in ("", _BLANK_DISCUSSION):
            (self._folder / path).unlink()
        else:
            self._write_both(path, "", discussion)

    def _write_both(self, path: str, ours: str, discussion: str) -> None:
        """The ledger gets the hash of our part alone, so the discussion never counts as ours."""
        self._enter(path, _hash_of_words(ours))
        write_atomically(self._folder / path, f"{ours}\n\n{discussion}".lstrip())

    def _enter(self, path: str, hashed: str) -> None:
        if not _is_inside(path) or path in self._now:
            raise EvoplayError(f"a report cannot write {path!r}: it is outside or written twice")
        with (self._folder / _LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(f"\n{hashed} {path}")
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        self._now[path] = hashed

    def _wrote(self, path: str, text: str) -> bool:
        return _hash_of_words(text) in self._before.get(path, [])

    def _is_untouched(self, path: str) -> bool:
        return _hash((self._folder / path).read_bytes()) in self._before.get(path, [])


def _split_at_discussion(file: Path) -> tuple[str, str]:
    """Whatever encoding and line ends an editor saved it with."""
    text = read_text(file, "report", _LARGEST_REPORT).replace(_RELEASED_PROMPT, "")
    start = found.start() if (found := _DISCUSSION_START.search(text)) else len(text)
    return text[:start], text[start:]


def back_up(file: Path, why: str) -> None:
    copies = (file.with_name(f"{file.name}.{number}.bak") for number in itertools.count(1))
    copy = next(each for each in copies if not each.exists())
    write_atomically(copy, file.read_bytes())
    notify(f"{why}. The file as it was is in {copy.name}.")


def remove_report(folder: Path) -> None:
    """Before the results change. What the user has edited or added stays."""
    if (folder / _LEDGER).exists() or (folder / _RELEASED_LEDGER).exists():
        ReportFiles(folder).finish()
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


def _hash_of_words(text: str) -> str:
    """An editor may change white space by itself."""
    return _hash(" ".join(text.split()).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
