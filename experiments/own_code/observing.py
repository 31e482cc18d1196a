"""Observing a trial: which generators it draws from, and which files it reads."""

import contextlib
import hashlib
import itertools
import os
import pickle
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from evoplay import plugins
from evoplay.seeding import derive_seed

_WRITES = os.O_WRONLY | os.O_RDWR
_NO_DATA = {".py", ".pyc", ".nbi", ".nbc"}  # Code has its own check. The last two are numba's.
_SYSTEM = tuple(f"/{name}/" for name in ("dev", "etc", "proc", "sys", "usr/share", "usr/lib"))
_BLOCK, _MOST_BLOCKS = 100_000, 200
_PATHS = (str, bytes, os.PathLike)


def seed_generators(generators: Iterable[Any], seed: int) -> None:
    """Seed the generators that the user made outside the trial, so that trials differ."""
    for number, each in enumerate(generators):
        own = derive_seed(seed, "generator", number)
        if isinstance(each, random.Random):
            each.seed(own)
        elif isinstance(each, np.random.RandomState):
            each.seed(own % 2**32)
        else:  # In place, since the user's code holds it. `spawn` reads the seed sequence too.
            bits = getattr(each, "bit_generator", each)
            bits.__setstate__(type(bits)(own).__getstate__())
    if "numba" in sys.modules:
        from evoplay.rng import seed_numba

        seed_numba(derive_seed(seed, "numba"))


def state_hashes(generators: Iterable[Any]) -> list[str]:
    """A hash of each one's state."""
    return [hashlib.sha256(pickle.dumps(_state(each))).hexdigest()[:12] for each in generators]


def _state(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return None if isinstance(generator, random.SystemRandom) else generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return getattr(generator, "bit_generator", generator).state


class FilesRead:
    """An audit hook cannot be removed, so use this only in a process that runs one trial."""

    def __init__(self) -> None:
        self._read, self._written = set[str](), set[str]()
        self._modules = len(sys.modules)
        sys.addaudithook(self._on_audit_event)

    def paths(self) -> list[Path]:
        """The user's data that was read and not written, and modules that were imported late."""
        read = map(Path, sorted(self._read - self._written))
        data = [each for each in read if each.suffix not in _NO_DATA and _is_users(each)]
        late = filter(plugins.is_users_module, modules_since(self._modules))
        files = (getattr(sys.modules[name], "__file__", None) for name in late)
        return data + [Path(each) for each in files if each]

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and isinstance(arguments[0], _PATHS):
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100 (links stay links)
            is_written = event == "open" and arguments[2] & _WRITES
            (self._written if is_written else self._read).add(path)


def modules_since(count: int) -> list[str]:
    """The modules after the first `count`. It reads only those, to keep a fork cheap."""
    return [*itertools.islice(reversed(sys.modules), max(0, len(sys.modules) - count))][::-1]


def _is_users(path: Path) -> bool:
    home, ours = Path.home(), Path(plugins.__file__).parents[1]
    is_hidden = path.is_relative_to(home) and path.relative_to(home).as_posix().startswith(".")
    is_ours = any(path.is_relative_to(ours / package) for package in plugins.OUR_PACKAGES)
    is_systems = path.as_posix().startswith(_SYSTEM) or plugins.is_installed(path)
    return not (is_hidden or is_ours or is_systems)


def file_hashes(paths: Iterable[Path], folder: Path) -> dict[str, str]:
    """For each file that exists. Paths are relative to the run folder, which may be published."""
    hashes = {}
    for path in paths:
        # If it is gone, or on another drive, a replay will tell.
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                hashes[Path(os.path.relpath(path, folder)).as_posix()] = _file_hash(path)
    return hashes


def _file_hash(path: Path) -> str:
    """Only some blocks of a large file are hashed, since a trial may read little of it."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(_BLOCK, size // _MOST_BLOCKS)):
            file.seek(start)
            digest.update(file.read(_BLOCK))
    return digest.hexdigest()[:12]
