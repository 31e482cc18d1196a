"""`study/` in a run folder: the study, the user's code, and the names of its data files.

Reading it runs nothing.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from evoplay.errors import EvoplayError
from evoplay.files import read_bytes, write_atomically
from experiments.own_code.paths import MOST_STEPS_UP, is_near
from experiments.store.manifest import TUNING_FOLDER, Manifest, read_searches
from experiments.store.report_files import back_up
from experiments.store.trial_files import TrialFiles
from experiments.store.versioned import read_versioned

KEPT_FORMAT = 1
STUDY_FOLDER = "study"
KEPT_FILE = f"{STUDY_FOLDER}/study.json"

_LARGEST_FILE = 256_000_000
_UP = "_up_"  # Stands for `..` in the folder of code.


def _checked_place(name: str) -> str:
    steps = os.path.normpath(name).split(os.sep)  # noqa: PTH206 (a Path would keep `a/..`)
    if not is_near(name) or steps.count("..") > MOST_STEPS_UP:
        raise ValueError("it leads out of the project")
    return name


_Place = Annotated[str, AfterValidator(_checked_place)]


class KeptPart(BaseModel):
    """One study as it was written. A merged folder may have several."""

    model_config = ConfigDict(frozen=True)

    name: str = ""
    """Its title, if it has none."""
    values: Any = None
    overrides: dict[str, Any] = {}
    """Both as `own_code/encoding.py` writes them."""
    trials: dict[str, int] = {}
    """For each setup."""
    why_not_kept: str = ""
    folder: _Place = "."
    """Where the files that it names are sought."""
    import_path: list[_Place] = []
    imports: list[str] = []
    """The modules that the caller had imported."""
    code: dict[_Place, str] = {}
    data: dict[str, str] = {}
    """Each file's name and hash."""


class _KeptStudy(BaseModel):
    parts: list[KeptPart] = Field(min_length=1)


Kept = tuple[KeptPart, Mapping[str, bytes]]
"""A part, and the text of each file of its code."""


def read_parts(folder: Path) -> list[KeptPart]:
    """Empty if the folder keeps no study, as those of release 0.1.0 do."""
    if not (file := folder / KEPT_FILE).is_file():
        return []
    way_out = f"Run the original study with --out {folder}, which writes it anew"
    return read_versioned(file, _KeptStudy, KEPT_FORMAT, way_out).parts


def read_kept(folder: Path, manifest: Manifest) -> list[Kept]:
    """With the code as it is now, and also the data that only the trials know of."""
    kept: list[Kept] = []
    for place, part in enumerate(read_parts(folder)):
        code = _read_code(code_folder(folder, place), part)
        kept.append((part.model_copy(update={"data": data_of(part, folder, manifest)}), code))
    return kept


def write_kept(folder: Path, kept: Sequence[Kept]) -> None:
    """Shards may do this at the same time. A file that somebody has edited is not lost."""
    earlier: dict[Path, str] = {}
    with contextlib.suppress(EvoplayError):
        for place, part in enumerate(read_parts(folder)):
            earlier |= {
                _file(code_folder(folder, place), name): each for name, each in part.code.items()
            }
    files = {
        _file(code_folder(folder, place), name): text
        for place, (_, code) in enumerate(kept)
        for name, text in code.items()
    }
    for file, text in files.items():
        if _hash_at(file) not in ("", hash_of(text), earlier.get(file)):
            back_up(file, f"{file} was edited, and is now written anew")
        _write_if_new(file, text)
    parts = [
        part.model_copy(update={"code": {name: hash_of(code[name]) for name in sorted(code)}})
        for part, code in kept
    ]
    values = {
        "format": KEPT_FORMAT,
        "parts": [each.model_dump(exclude_defaults=True) for each in parts],
    }
    _write_if_new(folder / KEPT_FILE, f"{json.dumps(values, indent=1)}\n".encode())
    for file in earlier.keys() - files.keys():
        if _hash_at(file) == earlier[file]:
            file.unlink(missing_ok=True)


def data_of(part: KeptPart, folder: Path, manifest: Manifest) -> dict[str, str]:
    """The part's data files, and also those that its stored trials have read."""
    data = dict(part.data)
    stages = [(folder, each) for each in manifest.setups]
    stages += [(folder / TUNING_FOLDER, each) for each in read_searches(folder, manifest).values()]
    for home, setup in () if part.why_not_kept else stages:
        if setup.name in part.trials and (setup.own_code or manifest.game == "own"):
            for trial in TrialFiles(home, setup).successes():
                read = trial.origin.get("files", {}).items()
                data |= {name: each for name, each in read if name not in setup.unrepeatable}
    # A repeat may have followed a link, and so know a file of the project by its far name too.
    near = {each for name, each in data.items() if is_near(name)}
    names = sorted(data.keys() - part.code.keys())
    return {name: data[name] for name in names if is_near(name) or data[name] not in near}


def code_as_run(folder: Path, place: int, part: KeptPart) -> dict[str, bytes | None]:
    """The text of each file of a part's code. None if it has been changed or removed since."""
    texts: dict[str, bytes | None] = dict.fromkeys(part.code)
    for name, hashed in part.code.items():
        with contextlib.suppress(EvoplayError):
            text = read_bytes(_file(code_folder(folder, place), name), "code file", _LARGEST_FILE)
            texts[name] = text if hash_of(text) == hashed else None
    return texts


def code_folder(folder: Path, place: int) -> Path:
    return folder / STUDY_FOLDER / (f"code-{place + 1}" if place else "code")


def hash_of(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def _read_code(home: Path, part: KeptPart) -> dict[str, bytes]:
    return {name: read_bytes(_file(home, name), "code file", _LARGEST_FILE) for name in part.code}


def _file(home: Path, name: str) -> Path:
    return home.joinpath(*(_UP if each == ".." else each for each in name.split("/")))


def _hash_at(file: Path) -> str:
    try:
        return hash_of(file.read_bytes())
    except FileNotFoundError:
        return ""


def _write_if_new(file: Path, text: bytes) -> None:
    if _hash_at(file) != hash_of(text):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text, durable=False)
