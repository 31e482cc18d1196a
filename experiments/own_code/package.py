"""All that a clean process needs to run one setup as the caller would have run it.

The process imports the user's files, so what they do at import holds there too. It uses their
functions if those are what the caller has. Otherwise it uses copies, as for a script or a notebook.
"""

import contextlib
import decimal
import importlib
import importlib.util
import pickle
import random
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evoplay import plugins
from evoplay.errors import ConfigError, EvoplayError
from evoplay.seeding import GlobalRandom
from experiments.own_code.packing import Packed, Unpacked
from experiments.own_code.survey import Survey, changed_names

IMPORTING = "EVOPLAY_IMPORTING"
"""Set in the environment while a worker imports the user's files, which must start no study."""

_CANNOT_PACK = (pickle.PicklingError, TypeError, RecursionError, ValueError, AttributeError)


@dataclass(frozen=True)
class ImportOutcome:
    """How importing the user's files went."""

    error: str = ""
    unseeded: str = ""
    """A file that drew random numbers, and seems not to seed them."""


class UserFiles:
    """The user's modules that a setup needs, with their text for a machine that lacks them."""

    def __init__(self, names: list[str], import_path: Sequence[Path]) -> None:
        self.modules = tuple(name for name in dict.fromkeys(names) if _file_of(name))
        self.roots = tuple(dict.fromkeys([*map(_root_of, self.modules), *import_path]))
        self._texts: dict[str, bytes] = {}
        waiting = list(self.modules)
        while waiting:
            if (file := _file_of(name := waiting.pop())) is None:
                continue
            if (path := file.relative_to(_root_of(name)).as_posix()) not in self._texts:
                self._texts[path] = file.read_bytes()
                wanted: list[str] = []
                with contextlib.suppress(SyntaxError):  # It was edited after its import.
                    wanted += plugins.imports_in(file, name.rpartition(".")[0])
                waiting += [
                    name.rpartition(".")[0],
                    *(each for each in wanted if each in sys.modules),
                ]

    def import_all(self, cleanup: contextlib.ExitStack) -> ImportOutcome:
        roots = self.roots if all(map(Path.is_dir, self.roots)) else [self._written(cleanup)]
        sys.path[:0] = map(str, roots)
        # Seeding changes a generator's state just as drawing does, so only the text can show it.
        seeds, unseeded = any(b"seed(" in text for text in self._texts.values()), ""
        for name in self.modules:
            try:
                with GlobalRandom(plugins.SEED_AT_IMPORT).in_force():
                    before = _global_states()
                    importlib.import_module(name)
                    if _global_states() != before and not seeds:
                        unseeded = f"{name}.py"
            except (Exception, SystemExit) as error:  # A user's module can fail in any way.
                return ImportOutcome(f"{name} cannot be imported ({type(error).__name__}: {error})")
        return ImportOutcome(unseeded=unseeded)

    def _written(self, cleanup: contextlib.ExitStack) -> Path:
        root = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        for path, text in self._texts.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text)
        return root


class Package:
    def __init__(
        self, value: Any, root: Path, import_path: Sequence[Path], *, needs_clean_process: bool
    ) -> None:
        """`value` is a setup's settings and metrics. Its paths are named from `root`."""
        survey = Survey(value)
        self.root, self.hashes = root, survey.hashes
        self.fingerprint = (Survey(value, root) if survey.has_paths else survey).fingerprint
        self.script_names, self.entries = survey.script_names(), survey.entries()
        self.needs_clean_process = (
            needs_clean_process or survey.has_users_code or survey.has_foreign_parts
        )
        self._numpy_errors, self._decimals = np.geterr(), decimal.getcontext().copy()
        self._recursion_limit = sys.getrecursionlimit()
        self._copied, self._why_no_copy = _packed(value, survey, copying=True)
        has_code = survey.has_users_code
        self._named, why = _packed(value, survey, copying=False) if has_code else (None, "")
        if not (packed := self._named or self._copied):
            raise ConfigError(_cannot_be_sent(why or self._why_no_copy))
        self.files = UserFiles([*packed.modules, *sorted(survey.imports)], import_path)
        self._named = self._named if self.files.modules or not self._copied else None
        # Only we have imported these, so the caller cannot have changed them.
        self.is_as_in_files = all(map(plugins.was_loaded_by_path, packed.modules))
        self.imported = [
            name
            for name in packed.modules
            if name in self.files.modules and not plugins.was_loaded_by_path(name)
        ]
        """The modules that the caller imported, and that the study does not name itself."""

    def unpack(self, imported: ImportOutcome) -> Unpacked:
        """In a clean process, call `files.import_all` first."""
        why = imported.error
        if self._named and not imported.error:
            try:
                named = self._named.unpack()
                changed = self._changed_by_the_caller(named)
            except (AttributeError, ImportError) as error:  # The file was edited after its import.
                changed = [str(error)]
            if changed and imported.unseeded:
                raise EvoplayError(
                    f"{imported.unseeded} draws random numbers when it is imported, so "
                    f"{changed[0]} would not follow the study's seed. Draw inside your function, "
                    "or seed the generator at the top of the file"
                )
            # A mixture of copies and originals would not share its variables, so it comes last.
            if not changed and not (self._named.has_copies and self._copied):
                return named
            why = f"{changed[0]} is not as in its file" if changed else ""
        if not self._copied:
            raise EvoplayError(f"{why}, and {_cannot_be_sent(self._why_no_copy)}")
        return self._copied.unpack()

    def apply_callers_settings(self) -> None:
        """Apply the caller's numpy errors, decimal context and recursion limit."""
        if not self.is_as_in_files:
            np.seterr(**self._numpy_errors)
            decimal.setcontext(self._decimals)
        sys.setrecursionlimit(max(self._recursion_limit, sys.getrecursionlimit()))

    def _changed_by_the_caller(self, named: Unpacked) -> list[str]:
        if self.is_as_in_files:
            return []
        with named.in_place() as value:
            return changed_names(self.hashes, Survey(value).hashes)


def _packed(value: Any, survey: Survey, *, copying: bool) -> tuple[Packed | None, str]:
    try:
        return Packed(value, survey, copying=copying), ""
    except _CANNOT_PACK as error:
        return None, str(error)


def _cannot_be_sent(why: str) -> str:
    return (
        f"your function cannot be sent to a worker: {why}. Create such an object inside the "
        "function, or move both to a file of their own"
    )


def source_file(name: str) -> tuple[Path, Path] | None:
    """For a user's module: the folder from which it is imported, and its file."""
    return (_root_of(name), file) if (file := _file_of(name)) else None


def _file_of(name: str) -> Path | None:
    """The file of a user's module, if another process can import it."""
    if name in ("", "__main__") or not plugins.is_users_module(name):
        return None
    try:
        spec = importlib.util.find_spec(name if name in sys.modules else name.partition(".")[0])
    except (ValueError, ImportError):
        return None
    # A module that is still being imported is treated as a script.
    if not spec or not str(spec.origin).endswith(".py") or getattr(spec, "_initializing", False):
        return None
    file = Path(str(spec.origin))
    return file if file.is_file() and not plugins.is_installed(file) else None


def _root_of(name: str) -> Path:
    file = _file_of(name)
    assert file
    depth = name.count(".") if name in sys.modules else 0
    return file.parents[depth + (file.stem == "__init__")]


def _global_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))
