"""How far each trial has come, so that it can go on after a kill, or when its study is extended.

A checkpoint is a line of JSON and then the problem's own state, in gzip. No result is lost with
one: a trial whose checkpoint is missing or damaged starts again.
"""

import contextlib
import gzip
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evoplay.files import write_atomically
from experiments.store.manifest import Setup
from experiments.store.trial_files import CHECKPOINTS_FOLDER, DAMAGE, decompress

CHECKPOINT_FORMAT = 1


@dataclass(frozen=True)
class CheckpointFile:
    path: Path
    owner: str
    """The trial and all that it depends on, apart from its length."""
    length: Mapping[str, Any]
    """The settings that only say when the trial ends."""

    def encode(self, state: bytes, seconds: float) -> bytes:
        head = {"format": CHECKPOINT_FORMAT, "owner": self.owner, "length": dict(self.length)}
        line = json.dumps(head | {"seconds": seconds}).encode()
        return gzip.compress(line + b"\n" + state, compresslevel=1, mtime=0)

    def load(self) -> tuple[bytes, float]:
        """The state and the seconds that it took, or nothing if this trial cannot go on from it."""
        with contextlib.suppress(*DAMAGE):
            line, _, state = decompress(self.read()).partition(b"\n")
            head = json.loads(line)
            is_ours = (head["format"], head["owner"]) == (CHECKPOINT_FORMAT, self.owner)
            if is_ours and is_no_shorter(self.length, head["length"]):
                return state, float(head["seconds"])
        return b"", 0.0

    def read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError:
            return b""

    def write(self, encoded: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path, encoded, durable=False)

    def take_unsent(self) -> bytes:
        """After the trial: the last checkpoint, if it has not reached the driver's disk."""
        return b""


def checkpoint_files(
    run_folder: Path, setup: Setup, length_keys: Sequence[str]
) -> Callable[[int], CheckpointFile]:
    """For a trial's number, its file. Setups that differ only in `length_keys` share it."""
    length = {key: setup.settings.get(key) for key in length_keys}
    lineage = lineage_of(setup, length_keys)
    folder = run_folder.resolve() / CHECKPOINTS_FOLDER / f"{setup.slug}-{lineage}"
    return lambda trial: CheckpointFile(folder / f"{trial:06}.gz", f"{lineage}/{trial}", length)


def lineage_of(setup: Setup, length_keys: Sequence[str]) -> str:
    """Like its fingerprint, but the same for a longer run."""
    others = {key: value for key, value in setup.settings.items() if key not in length_keys}
    unlimited = setup.model_copy(update={"settings": others, "stored_as": ""})
    return setup.lineage or unlimited.fingerprint


def is_no_shorter(new: Mapping[str, Any], old: Mapping[str, Any]) -> bool:
    """In every limit of `new`, where None is no limit."""
    return all(_limit(limit) >= _limit(old.get(key)) for key, limit in new.items())


def _limit(value: Any) -> Any:
    return math.inf if value is None else value
