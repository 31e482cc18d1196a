"""A run folder as a study. Its code runs from a temporary copy of the project that it came from."""

import atexit
import contextlib
import dataclasses
import importlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from deap import creator

from evoplay import plugins
from evoplay.errors import EvoplayError
from evoplay.files import user_path
from evoplay.registry import REGISTRIES
from experiments.own_code.encoding import decode
from experiments.own_code.observing import file_hash
from experiments.own_code.paths import FROM_HERE, MOST_STEPS_UP, Layout, as_needed, is_near, path_of
from experiments.own_code.script import EXCERPT_FILE, run_excerpt
from experiments.planning.study import Document, StudySource, is_bundled
from experiments.store.kept_study import Kept, KeptPart, code_folder, read_kept
from experiments.store.manifest import MANIFEST_FILE, read_manifest
from experiments.wording import printable


def run_folder_named(source: StudySource) -> Path | None:
    """A bare name means the bundled study, even if a folder has that name too."""
    if not isinstance(source, str | os.PathLike) or (type(source) is str and is_bundled(source)):
        return None
    folder = user_path(source)
    is_missing = len(folder.parts) > 1 and not folder.suffix and not folder.exists()
    is_run = (folder / MANIFEST_FILE).exists()
    is_meant = (folder.is_dir() or is_missing) and not is_bundled(folder.as_posix())
    return folder if is_run or is_meant else None


def kept_studies(folder: Path) -> list[Kept]:
    kept = read_kept(folder, read_manifest(folder))
    way_out = f"Run the original study, with --out {folder} to carry this run on"
    if not kept:
        raise EvoplayError(f"{folder} does not keep its study. {way_out}")
    for part, _ in kept:
        if part.why_not_kept:
            raise EvoplayError(
                f"{folder} could not keep its study: {printable(part.why_not_kept)}. {way_out}"
            )
    return kept


@contextlib.contextmanager
def opened(folder: Path, place: int, kept: Kept) -> Iterator[Document]:
    """This runs the kept code. Afterwards, the caller's own modules and parts are back."""
    part, _ = kept
    home = code_folder(folder, place)
    layout = Layout(_copy_of_the_project(kept, _found_data(part, folder, home)))
    path = [layout.path(each) for each in dict.fromkeys([part.folder, *part.import_path, "."])]
    try:
        with (code := _KeptCode(path)).in_force():
            yield dataclasses.replace(_document(kept, layout, path), code_in_force=code.in_force)
    except EvoplayError as error:
        raise EvoplayError(str(error).replace(str(layout.root), str(home))) from None


def _document(kept: Kept, layout: Layout, path: list[Path]) -> Document:
    part, code = kept
    try:
        for name in part.imports:
            importlib.import_module(name)
        script = (
            run_excerpt(layout.root / EXCERPT_FILE, layout.root) if EXCERPT_FILE in code else {}
        )
        values, overrides = decode([part.values, part.overrides], layout, script)
    except (Exception, SystemExit) as error:  # A user's code can fail in any way.
        raise EvoplayError(
            f"cannot load the study's code in {layout.root}: {type(error).__name__}: {error}"
        ) from None
    return Document(
        values, layout.root, path[0], part.name, overrides=overrides, kept=kept, import_path=path
    )


def _found_data(part: KeptPart, folder: Path, home: Path) -> dict[str, Path]:
    """A file counts only if its hash is right, so looking in several places cannot go wrong."""
    found, problems = {}, []
    for name, hashed in part.data.items():
        files = [each for each in _places_for(name, folder, home) if each.is_file()]
        if right := next((each for each in files if file_hash(each) == hashed), None):
            found[name] = right
        else:
            state = f"but {files[0]} has changed" if files else "which is missing"
            problems.append(
                f"\n  {printable(as_needed(name))} (SHA-256 {printable(hashed)}), {state}"
            )
    if problems:
        raise EvoplayError(
            f"{folder} keeps no data. Its study needs these files, named from the current folder:"
            + "".join(problems[:20])
        )
    return found


def _places_for(name: str, folder: Path, home: Path) -> list[Path]:
    if name.startswith(FROM_HERE) or not is_near(name):  # The code will look nowhere else.
        return [path_of(name, Path.cwd())]
    starts = [Path.cwd(), home, folder, *folder.resolve().parents]
    return [Path(as_needed(name)), *(start / name for start in starts)]


def _copy_of_the_project(kept: Kept, data: Mapping[str, Path]) -> Path:
    """The code, with links to the data, so that a path from `__file__` finds it."""
    part, code = kept
    top = Path(tempfile.mkdtemp(prefix="evoplay-")).resolve()
    atexit.register(shutil.rmtree, top, ignore_errors=True)  # Trials need it after the planning.
    root = top.joinpath(*["project"] * (MOST_STEPS_UP + 1))
    for name in (".", part.folder):
        path_of(name, root).mkdir(parents=True, exist_ok=True)
    for name, text in code.items():
        (file := path_of(name, root)).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text)
    for name, source in data.items():
        inside = Path(part.folder, name).as_posix() if name.startswith(FROM_HERE) else name
        if (link := path_of(inside, root)).is_relative_to(top) and not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            if os.name == "nt":  # There a link needs special rights.
                shutil.copyfile(source, link)
            else:
                link.symlink_to(source.resolve())
    return root


class _KeptCode:
    """The kept code may use the same names as the caller's newer code, so they take turns."""

    def __init__(self, path: list[Path]) -> None:
        self._path = path
        self._tops = {each.stem for folder in path if folder.is_dir() for each in folder.iterdir()}
        self._absent: tuple[dict[str, Any], dict[str, Any], dict[str, Any]] = {}, {}, {}

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        if not any(self._absent):
            plugins.forget_loaded_modules()
        self._exchange()
        try:
            with np.errstate(), plugins.importing_from(*self._path):
                yield
        finally:
            self._exchange()

    def _exchange(self) -> None:
        """The modules, registered parts and `creator` classes in use, for the absent ones."""
        modules, parts, classes = self._absent
        names = [name for name in [*sys.modules] if name.partition(".")[0] in self._tops]
        self._absent = (
            {name: sys.modules.pop(name) for name in names if plugins.is_users_module(name)},
            {address: dict(registry) for address, registry in REGISTRIES.items()},
            dict(vars(creator)),
        )
        sys.modules.update(modules)
        vars(creator).update(classes)
        for address, functions in parts.items():
            REGISTRIES[address].functions.update(functions)
