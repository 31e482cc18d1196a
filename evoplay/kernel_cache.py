"""Keeps compiled kernels on disk.

numba's own cache watches only the file that defines a function, so it runs stale code when a
callee in another file changes. Ours is keyed on every source that the kernel's module imports.
It lives in the user's cache folder, or in EVOPLAY_CACHE_DIR, so the installation can be read-only.
"""

import ast
import contextlib
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Cache the kernel, unless it has no source file or compilation is switched off."""
    if not numba.config.DISABLE_JIT and Path(inspect.getfile(function)).is_file():
        dispatcher._cache = _Cache(function)


def cache_folder() -> Path:
    chosen = os.environ.get("EVOPLAY_CACHE_DIR")
    return Path(chosen) if chosen else platformdirs.user_cache_path("evoplay", appauthor=False)


@functools.cache
def _sources_digest(module: str, file: Path) -> str:
    """A hash of the module and of all that it imports from its own tree, however indirectly."""
    root = file.parents[module.count(".")]
    sources, pending = set(), [file]
    while pending:
        if (source := pending.pop()) not in sources:
            sources.add(source)
            pending += _imported_files(source, root)
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _imported_files(source: Path, root: Path) -> list[Path]:
    names = []
    for statement in ast.parse(source.read_bytes()).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            names.append(statement.module)
            names += [f"{statement.module}.{alias.name}" for alias in statement.names]
    paths = [root.joinpath(*name.split(".")) for name in names]
    files = [path.with_suffix(".py") for path in paths] + [path / "__init__.py" for path in paths]
    return [file for file in files if file.is_file()]


@functools.cache
def _announce_compiling() -> None:
    print("Compiling for this machine; later runs use the cache.", file=sys.stderr, flush=True)


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file
        self._module = function.__module__
        self._line = function.__code__.co_firstlineno
        self._digest = _sources_digest(self._module, Path(file))

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(cache_folder() / f"{self._module}-{self._digest}")

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # A damaged entry can fail in any way. It only costs a compilation.
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        import filelock  # Slow to import, and needed only after a compilation.

        # Without a writable folder, or with a full disk, the kernel still runs: it is not kept.
        with contextlib.suppress(OSError):
            self._impl.locator.ensure_cache_path()
            with filelock.FileLock(Path(self.cache_path) / "lock", timeout=30):
                super().save_overload(signature, compiled)
