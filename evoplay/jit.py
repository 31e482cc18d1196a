"""The decorators that compile a function to machine code, and the cache that keeps the code.

Compiled code checks no bounds and raises nothing on a division by zero: validate before calling.

numba's own cache watches only the file that defines a function, so it runs stale code when a
callee in another file changes. Ours is keyed on every source that the kernel's module imports.
It lives in the user's cache folder, or in EVOPLAY_CACHE_DIR, so the installation can be read-only.
A file that fails its checksum is compiled and written again.
"""

import ast
import contextlib
import functools
import hashlib
import inspect
import itertools
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, serialize
from numba.core.bytecode import FunctionIdentity

_CHECKSUM_BYTES = hashlib.sha256().digest_size

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, so that their loops can still be vectorised."""
    return _compile(function, forceinline=True)


def lean(function: Function) -> Function:
    """A kernel that creates no arrays, and so needs no reference counting."""
    return _compile(function, _nrt=False)


def lean_inlined(function: Function) -> Function:
    """A small part of a lean kernel. Only kernels can call it, so it compiles faster."""
    return _compile(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def addressable(function: Function) -> Function:
    """A lean kernel that others call by its address, so that they need not compile it."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=False)


def address_of(function: Any, signature: Any) -> int:
    """Compile an `addressable` kernel, and return its address as a C function."""
    compiled = function.get_compile_result(signature)
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name))


def _compile(function: Function, **options: bool) -> Function:
    options = {"nogil": True, "no_cfunc_wrapper": True} | options
    dispatcher = numba.njit(function, error_model="numpy", **options)
    _attach_cache(dispatcher, function)
    return cast(Function, dispatcher)


def _attach_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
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
    from evoplay.cli import notify  # Here, or every kernel's key would depend on its source.

    notify("Compiling for this machine; later runs use the cache.")


def _use_fresh_symbols() -> None:
    """Give the code that is compiled next names that no other process has used.

    numba tells functions of one name apart by a counter, which starts at 1 in every process. So a
    cached `np.sort` could be linked to a user's `np.argsort`, and silently give wrong results.
    """
    FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(6)))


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
    def __init__(self, function: Callable[..., Any]) -> None:
        # numba's own __init__ lets NUMBA_CACHE_LOCATOR_CLASSES replace our locator. Its folder
        # would then not change with the sources, and an edited kernel would run its old code.
        file = inspect.getfile(function)
        self._lineno = function.__code__.co_firstlineno
        self._locator = _Locator.from_function(function, file)
        name = f"{Path(file).stem}.{function.__qualname__}"
        self._filename_base = self.get_filename_base(name, getattr(sys, "abiflags", ""))


class _CheckedFiles:
    """A file for each compiled signature, which begins with a checksum of its name and contents.

    It replaces numba's index and numbered files, where a damaged page is loaded as machine code.
    With no index to keep in step, any number of processes can write at once without a lock.
    """

    def __init__(self, folder: Path, stem: str) -> None:
        self._folder, self._stem = folder, stem

    def load(self, key: Any) -> Any:
        path = self._path(key)
        content = path.read_bytes()
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, payload):
            return None
        saved_key, code = pickle.loads(payload)
        return code if saved_key == key else None  # Two numba types can print alike.

    def save(self, key: Any, code: Any) -> None:
        # Imported here, or every kernel's key would depend on that module's source.
        from evoplay.files import write_atomically

        path, payload = self._path(key), serialize.dumps((key, code))
        write_atomically(path, _checksum(path, payload) + payload, durable=False)

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._stem}.*.kernel"):
            path.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._stem}.{digest}.kernel"


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # A missing or unusable file only costs a compilation, which replaces it.
            compiled = None
        if compiled is None:
            _announce_compiling()
            _use_fresh_symbols()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Without a writable folder, or with a full disk, the kernel still runs: it is not kept.
        try:
            with contextlib.suppress(OSError):
                super().save_overload(signature, compiled)
        except RuntimeError as error:
            if "no compiled object" not in str(error):
                raise
            # Ctrl-C came inside a callback from LLVM, which swallows it and loses the code.
            raise KeyboardInterrupt from None
