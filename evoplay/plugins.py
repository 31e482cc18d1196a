"""Users' own functions: finding them by import path, and telling them from ours."""

import ast
import contextlib
import functools
import importlib
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

from evoplay.errors import EvoplayError, quoted, unknown_name
from evoplay.files import user_path

OUR_PACKAGES = {"evoplay", "mastermind", "othello_gp", "experiments"}
SEED_AT_IMPORT = 0
"""So that what a file draws at its import is the same in every run."""

# The modules that were loaded from a study's folder: the folder, the file, its text, the module.
_loaded: dict[str, tuple[Path, Path, bytes, Any]] = {}


def is_built_in(function: Callable[..., Any]) -> bool:
    """Whether it is evoplay's own, so that what it returns can go to compiled code unchecked."""
    while isinstance(function, functools.partial):
        function = function.func
    if isinstance(function, FunctionType):
        # Not by `__module__`, which `functools.wraps` copies to a user's wrapper.
        return _is_ours(str(function.__globals__.get("__name__")))
    if wrapped := getattr(function, "__wrapped__", None):  # Compiled or cached, or a user's object.
        return not is_users_module(type(function).__module__) and is_built_in(wrapped)
    return _is_ours(getattr(function, "__module__", None) or "")


def is_users_module(name: str | None) -> bool:
    """Whether it is a script, a notebook or a user's file: neither ours nor a library."""
    if name is None or name == "__main__":
        return True
    if _is_ours(name):
        return False
    if name not in sys.modules:
        return name.partition(".")[0] not in sys.stdlib_module_names
    place = _place_of(name)
    return place is not None and not is_installed(place)


def is_import_path(text: str) -> bool:
    """Whether it has the form `module:function`, unlike a path on a Windows drive."""
    return bool(re.fullmatch(r"[^\[\]]+:\s*[^\W\d]\w*\s*", text))


def load_function(path: str, folder: Path | None = None) -> Callable[..., Any]:
    """The function that `module:function` or `file.py:function` names. This runs the module.

    The module is sought in `folder`, or the current one, and then among the installed ones.
    """
    where, _, name = (part.strip() for part in path.rpartition(":"))
    folder = (folder or Path()).resolve()
    if where.endswith(".py"):
        file = folder / user_path(where)
        if not file.is_file():
            raise EvoplayError(f"cannot load {quoted(path)}: there is no file {file}")
        folder, where = file.parent.resolve(), file.stem
    if not where or where.startswith(".") or not name.isidentifier():
        raise EvoplayError(f"cannot load {quoted(path)}: write it as module:function")
    try:
        module = _import(where, folder)
    except (Exception, SystemExit) as error:  # A user's module can fail in any way.
        raise EvoplayError(f"cannot load {quoted(path)}: {_cause(error, where, folder)}") from None
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        names = [key for key, each in vars(module).items() if callable(each) and key[0] != "_"]
        raise unknown_name(f"function of {where}", name, names)
    return function


def _import(name: str, folder: Path) -> Any:
    _forget_stale_modules(folder)
    top = name.partition(".")[0]
    file = folder / f"{top}.py"
    if file.is_file() and top in sys.modules and _place_of(top) != file:
        raise EvoplayError(f"another module is already named {top!r}; rename {file.name}")
    if not _holds(folder, top) or _is_ours(top):
        return importlib.import_module(name)
    with importing_from(folder):
        before = set(sys.modules)
        try:
            return importlib.import_module(name)
        finally:
            _remember_new_modules(before, folder)


@contextlib.contextmanager
def importing_from(*folders: Path) -> Iterator[None]:
    # No bytecode: Python would take a quick edit of the same length for no edit at all.
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path[:0] = map(str, folders)
    importlib.invalidate_caches()
    from evoplay.seeding import GlobalRandom  # It imports numpy, which a command's help is spared.

    try:
        with GlobalRandom(SEED_AT_IMPORT).in_force():
            yield
    finally:
        for folder in folders:
            sys.path.remove(str(folder))
        sys.dont_write_bytecode = setting


def _remember_new_modules(known: set[str], folder: Path) -> None:
    """Note what was loaded, and load the neighbours that its functions will import when called."""
    while new := set(sys.modules) - known:
        known |= new
        for name in filter(is_users_module, new):
            file = _place_of(name)
            if file is None or not file.is_relative_to(folder):
                continue
            _loaded[name] = folder, file, _content(file), sys.modules[name]
            for wanted in imports_in(file):
                if _holds(folder, wanted.partition(".")[0]):
                    with contextlib.suppress(Exception):  # If it matters, the call will say so.
                        importlib.import_module(wanted)


def _forget_stale_modules(folder: Path) -> None:
    """After an edit, or for a study in another folder, the same names mean other code."""
    if any(home != folder or _content(file) != was for home, file, was, _ in _loaded.values()):
        forget_loaded_modules()


def forget_loaded_modules() -> None:
    """So that the next path that names one imports it afresh."""
    for name in filter(was_loaded_by_path, _loaded):
        del sys.modules[name]
    _loaded.clear()


def was_loaded_by_path(module: str) -> bool:
    return module in _loaded and sys.modules.get(module) is _loaded[module][3]


def imports_in(file: Path, package: str = "") -> Iterator[str]:
    """The modules that a file may import. Relative imports count only if its `package` is given."""
    for node in ast.walk(ast.parse(_content(file) if file.suffix == ".py" else "")):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            above = package.rsplit(".", node.level - 1)[:1] if node.level else []
            module = ".".join([*above, *filter(None, [node.module])])
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _cause(error: BaseException, module: str, folder: Path) -> str:
    if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
        return f"there is no {module.replace('.', '/')}.py in {folder}, nor is it installed"
    if isinstance(error, EvoplayError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent == folder]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


def _is_ours(module: str) -> bool:
    return module in OUR_PACKAGES or module.partition(".")[0] in OUR_PACKAGES


def _holds(folder: Path, module: str) -> bool:
    return (folder / f"{module}.py").is_file() or (folder / module).is_dir()


def _place_of(module: str) -> Path | None:
    """A loaded module's file or, for a package without one, its folder."""
    attributes = getattr(sys.modules[module], "__dict__", {})
    place = attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)
    return Path(place) if place else None


@functools.cache
def is_installed(place: Path) -> bool:
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(place.parts)
    return in_packages or place.resolve().is_relative_to(standard) or place.suffix == ".pyd"


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
