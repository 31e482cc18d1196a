"""One file for each trial: three lines of JSON in gzip, whose checksum shows any damage."""

import gzip
import io
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from evoplay.files import write_atomically
from experiments.results import TrialResult
from experiments.store.manifest import Setup

TRIALS_FOLDER = "trials"
CHECKPOINTS_FOLDER = "checkpoints"
DAMAGE = (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError)
"""What reading a damaged file may raise."""

_LARGEST_TRIAL = 1_000_000_000  # Bytes, once unpacked.


@dataclass(frozen=True)
class StoredTrial:
    """The two long lines of its file are parsed only when they are needed."""

    fingerprint: str
    number: int
    error: str | None
    seconds: float
    row: dict[str, Any]
    origin: dict[str, Any]
    """The `versions` that made it and, for a user's code, hashes of its `code`, `files` and
    `draws`. Release 0.1.0 stored none."""
    details_line: bytes
    generations_line: bytes

    @property
    def failed(self) -> bool:
        return self.error is not None

    def encoded(self) -> bytes:
        """The content of its file."""
        head = {"fingerprint": self.fingerprint, "trial": self.number}
        rest = {key: getattr(self, key) for key in ("error", "seconds", "row", "origin")}
        lines = [_as_json(head | rest), self.details_line, self.generations_line]
        return gzip.compress(b"\n".join(lines) + b"\n", compresslevel=1, mtime=0)

    def details(self) -> dict[str, Any]:
        return dict(from_json(self.details_line))

    def generations(self) -> dict[str, list[Any]]:
        return dict(from_json(self.generations_line))

    def last_generation(self) -> dict[str, Any]:
        """Each column's last value, even if later generations did not record one."""
        return {
            key: next((each for each in reversed(values) if each is not None), None)
            for key, values in self.generations().items()
            if values
        }


def encode(
    fingerprint: str,
    number: int,
    result: TrialResult,
    seconds: float,
    error: str | None = None,
    origin: Mapping[str, Any] | None = None,
) -> bytes:
    lines = _as_json(dict(result.details)), _as_json(as_columns(result.generations))
    values = error, seconds, dict(result.row), dict(origin or {})
    return StoredTrial(fingerprint, number, *values, *lines).encoded()


def decode(encoded: bytes) -> StoredTrial:
    first, details, generations = decompress(encoded).splitlines()
    head = from_json(first)
    values = {key: head[key] for key in ("fingerprint", "error", "seconds", "row")}
    values |= {"number": head["trial"], "origin": head.get("origin", {})}
    return StoredTrial(**values, details_line=details, generations_line=generations)


class TrialFiles:
    """The trials of one setup. A changed setup has another folder, so the two never mix."""

    def __init__(self, run_folder: Path, setup: Setup) -> None:
        self._fingerprint = setup.fingerprint
        self._planned = setup.trials
        self.folder = run_folder / TRIALS_FOLDER / f"{setup.slug}-{self._fingerprint}"

    def path(self, number: int) -> Path:
        return self.folder / f"{number:06}.json.gz"

    def numbers(self) -> list[int]:
        """Those of the planned trials that have a file."""
        files = self.folder.iterdir() if self.folder.is_dir() else ()
        names = (re.fullmatch(r"([0-9]{6})\.json\.gz", file.name) for file in files)
        return sorted(int(name[1]) for name in names if name and int(name[1]) < self._planned)

    def write(self, number: int, encoded: bytes) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        # Waiting for the disk would cost more than a short trial. The checksum covers a power cut.
        write_atomically(self.path(number), encoded, durable=False)

    def read(self, number: int) -> StoredTrial | None:
        """None if the file is missing, damaged, or another trial's."""
        try:
            trial = decode(self.path(number).read_bytes())
        except DAMAGE:
            return None
        return trial if (trial.fingerprint, trial.number) == (self._fingerprint, number) else None

    def successes(self) -> Iterator[StoredTrial]:
        return (trial for trial in map(self.read, self.numbers()) if trial and not trial.failed)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)  # Another shard may be doing the same.


def remove_temporary_files(run_folder: Path) -> None:
    """A process that was killed while writing leaves one behind."""
    for file in run_folder.glob("*/*/.*.tmp"):
        if file.parts[-3] in (TRIALS_FOLDER, CHECKPOINTS_FOLDER):
            file.unlink(missing_ok=True)


def decompress(encoded: bytes) -> bytes:
    """Raises one of `DAMAGE` if it cannot."""
    file, data = gzip.GzipFile(fileobj=io.BytesIO(encoded)), bytearray()
    while chunk := file.read(1 << 17):
        data += chunk
        if len(data) > _LARGEST_TRIAL:
            raise ValueError
    return bytes(data)


def as_columns(rows: Sequence[Mapping[str, Any]] | Mapping[str, Any]) -> dict[str, Any]:
    """From a list of rows, or from what are already columns."""
    if isinstance(rows, Mapping):
        if len(set(map(len, rows.values()))) > 1:
            raise ValueError("the columns of the generations differ in length")
        return dict(rows)
    return {key: [row.get(key) for row in rows] for key in keys_in(rows)}


def keys_in(tables: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(key for table in tables for key in table))


def _as_json(value: Any) -> bytes:
    return to_json(value, fallback=_from_numpy, inf_nan_mode="constants")


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a result cannot hold a {type(value).__name__}")
    return value.tolist()
