"""Observing a trial: which generators it draws from, and which files it reads."""

import contextlib
import functools
import hashlib
import inspect
import itertools
import os
import pickle
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from evoplay import plugins
from evoplay.errors import EvoplayError
from evoplay.seeding import derive_seed
from experiments.own_code.paths import FROM_HERE, name_of, path_of

_WRITES = os.O_WRONLY | os.O_RDWR
# Python's audit events about files, each with how many of its arguments are paths.
_FILE_EVENTS = {"open": 1, "sqlite3.connect": 1, "os.remove": 1, "os.rename": 2, "shutil.rmtree": 1}
_NO_DATA = (".py", ".pyc", ".nbi", ".nbc")  # Code has its own check. The last two are numba's.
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
    """The user's files that are read inside a `with` block."""

    def __init__(self, *, protect: bool = False) -> None:
        """With `protect`, an attempt to change or remove a file of the user's raises an error."""
        self._read: dict[str, str] = {}  # Each file's absolute path, and its path as it was given.
        self._written, self._protect = set[str](), protect
        self._modules = len(sys.modules)

    def __enter__(self) -> Self:
        _watchers().append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watchers().remove(self)

    def data(self, root: Path) -> dict[str, str]:
        """The hash of each file that was read and not written, by its name (see `paths`)."""
        read = {path: given for path, given in self._read.items() if path not in self._written}
        names = [
            name_of(path, root) if Path(given).anchor else FROM_HERE + Path(given).as_posix()
            for path, given in sorted(read.items())
            if _is_users(Path(path))
        ]
        return file_hashes(names, root)

    def late_modules(self, root: Path) -> dict[str, str]:
        """Like `data`, for the user's modules that were imported."""
        late = filter(plugins.is_users_module, modules_since(self._modules))
        files = (getattr(sys.modules[name], "__file__", None) for name in late)
        return file_hashes([name_of(each, root) for each in files if each], root)

    def notice(self, given: str, *, is_written: bool) -> None:
        path = os.path.abspath(given)  # noqa: PTH100 (links stay links)
        if not is_written:
            self._read.setdefault(path, given)
            return
        if (
            self._protect
            and path not in self._written
            and _is_users(Path(path))
            and Path(path).exists()
        ):
            raise EvoplayError(f"they would change {Path(path).name}")
        self._written.add(path)


@functools.cache
def _watchers() -> list[FilesRead]:
    """An audit hook cannot be removed, so one serves all."""
    watchers: list[FilesRead] = []

    def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if not watchers or event not in _FILE_EVENTS:
            return
        is_written = event not in ("open", "sqlite3.connect") or (
            event == "open" and arguments[2] & _WRITES
        )
        for each in arguments[: _FILE_EVENTS[event]]:
            given = os.fsdecode(each) if isinstance(each, _PATHS) else ""
            if event == "open" and is_written and Path(given).is_dir():
                continue  # A temporary file without a name.
            if given and not given.endswith(_NO_DATA) and not _is_a_librarys_import():
                for watcher in watchers:
                    watcher.notice(given, is_written=bool(is_written))

    sys.addaudithook(on_audit_event)
    return watchers


def _is_a_librarys_import() -> bool:
    """What a library reads as it starts, such as its cache of fonts, is no data of the user's."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return bool(frame and not plugins.is_users_module(frame.f_globals.get("__name__")))


def modules_since(count: int) -> list[str]:
    """The modules after the first `count`. It reads only those, to keep a fork cheap."""
    return [*itertools.islice(reversed(sys.modules), max(0, len(sys.modules) - count))][::-1]


def _is_users(path: Path) -> bool:
    home, ours = Path.home(), Path(plugins.__file__).parents[1]
    is_hidden = path.is_relative_to(home) and path.relative_to(home).as_posix().startswith(".")
    is_ours = any(path.is_relative_to(ours / package) for package in plugins.OUR_PACKAGES)
    is_systems = path.as_posix().startswith(_SYSTEM) or plugins.is_installed(path)
    return not (is_hidden or is_ours or is_systems)


def file_hashes(names: Iterable[str], root: Path) -> dict[str, str]:
    """For each of these files that exists."""
    hashes = {}
    for name in names:
        with contextlib.suppress(OSError, ValueError):  # If it is gone, a replay will tell.
            if (path := path_of(name, root)).is_file():
                hashes[name] = file_hash(path)
    return hashes


def file_hash(path: Path) -> str:
    """Its SHA-256. Of a large file only some blocks count, since a trial may read little of it."""
    size = path.stat().st_size
    is_large = size > _BLOCK * _MOST_BLOCKS
    digest = hashlib.sha256(str(size).encode() if is_large else b"")
    with path.open("rb") as file:
        for start in range(0, size, max(_BLOCK, size // _MOST_BLOCKS)):
            file.seek(start)
            digest.update(file.read(_BLOCK))
    return ("of samples " if is_large else "") + digest.hexdigest()
