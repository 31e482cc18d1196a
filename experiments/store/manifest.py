"""`run.json`: the resolved study, and the versions that ran it."""

import functools
import hashlib
import json
import platform
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

import evoplay
from evoplay.errors import EvoplayError
from evoplay.files import write_atomically
from evoplay.seeding import derive_seed
from experiments.results import Measure, Scoring
from experiments.store.plain import abridged, digest
from experiments.store.versioned import read_versioned
from experiments.wording import namesake_marks

FOLDER_FORMAT = 2
"""Format 2 adds tuning, looks and the margin. A study without them is stored as format 1."""
MANIFEST_FILE = "run.json"
TABLE_FILE = "table.json"
TUNING_FOLDER = "tuning"
WHY_NOT_IN_PARTS = (
    "with `ranges`, or with `least` and `most` trials, all earlier results decide which trials run"
)

_installed_version = functools.cache(metadata.version)
_LIBRARIES = ("deap", "numpy", "numba", "scipy", "pandas", "joblib")

# By game. A user's function may give its seed to numpy or scikit-learn, which take 32 bits.
_SEED_LIMITS = {"own": 2**32}
_IN_A_FINGERPRINT = ("settings", "seed", "exhaustive", "own_code", "evoplay")

_ROOT = Path(evoplay.__file__).parents[1]
_CODE_AND_DATA = {".py", ".json", ".csv", ".gz", ".npy", ".npz", ".player"}


class Setup(BaseModel):
    """One configuration of a study, with every setting resolved."""

    model_config = ConfigDict(frozen=True)

    name: str
    slug: str = Field(pattern=r"^[a-z0-9_][a-z0-9_.-]*$")
    """The name, made safe for a file."""
    family: str
    """The name of its table in the study, which the points of one grid share."""
    grid: dict[str, str]
    """Its point of the grid, if it has one."""
    group: str
    method: str = Field(default="", exclude=True)
    """As a table names it. A study's methods are found from its setups' names and settings."""
    baseline: str | None = None
    """The setup that it is compared with. A baseline itself has none."""
    trials: int = Field(ge=1)
    scoring: Scoring
    settings: dict[str, Any]
    seed: int
    exhaustive: bool
    own_code: str
    own_parts: dict[str, list[str]] = {}
    """For each setting with a user's code, a hash of each of its entries: empty for a built-in.
    A name alone does not show whose function it is. The first release stored none of these."""
    evoplay: str
    """The version, and after a `+` the hash of its code. The first release stored no hash."""
    stored_as: str = ""
    """The fingerprint under which its trials are stored, if they began with other code."""
    lineage: str = ""
    """Like `stored_as`, for the folder of its checkpoints."""
    first_versions: dict[str, str] = {}
    """The versions that made its trials in release 0.1.0, whose trial files hold none."""
    unrepeatable: list[str] = []
    """The columns, variables and files that were seen to differ between two runs of one trial."""
    named_as_control: bool = False
    is_tuned: bool = False
    chosen: dict[str, int | float] | None = None
    """In `tuning/`: the configuration that this search chose, once it has ended."""

    @property
    def headline(self) -> Measure:
        return self.scoring.measures[0]

    @property
    def is_control(self) -> bool:
        """It is there to show what happens without learning, so it is not warned about for that."""
        method = self.value_at("breeding.name") or self.settings.get("player")
        return self.named_as_control or method == "random-search"

    @property
    def fingerprint(self) -> str:
        """Names the folder of its trials."""
        return self.stored_as or digest([getattr(self, key) for key in _IN_A_FINGERPRINT])

    def value_at(self, path: str, default: Any = None) -> Any:
        """A setting or an option by its dotted key, such as `selection.size`."""
        value: Any = self.settings
        for key in path.split("."):
            value = value.get(key, default) if isinstance(value, dict) else default
        return value

    def identity(self, key: str) -> str:
        """Equal for two setups whose setting is the same, and not only of the same name."""
        return digest([self.settings.get(key), self.own_parts.get(key)])

    def built_in(self, key: str) -> list[Any]:
        """The entries of a setting, be it one part or a list, that hold no code of the user's."""
        value = self.settings.get(key)
        entries = value if isinstance(value, list) else [] if value is None else [value]
        own = {place for place, hashed in enumerate(self.own_parts.get(key, ())) if hashed}
        return [each for place, each in enumerate(entries) if place not in own]

    def changes_since(self, old: "Setup") -> list[str]:
        """What the study now sets differently. Changes of code are found by a replay instead."""
        keys = old.settings | self.settings
        return [
            *(key for key in keys if _differ(old.settings.get(key), self.settings.get(key))),
            *[f"the seed, from {old.seed} to {self.seed}"] * (old.seed != self.seed),
            *["whether it is tuned"] * (old.is_tuned != self.is_tuned),
            *["whether it plays all cases"] * (old.exhaustive != self.exhaustive),
        ]


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = 1
    game: str
    title: str
    question: str
    seed: int
    report_options: dict[str, Any]
    versions: dict[str, str]
    setups: list[Setup] = Field(min_length=1)
    looks: list[int] = []
    """In a sequential study, the planned numbers of trials. Each setup has one of them."""
    margin: float | None = None

    @property
    def is_adaptive(self) -> bool:
        return bool(self.looks) or any(each.is_tuned for each in self.setups)

    @property
    def trials(self) -> int:
        return sum(setup.trials for setup in self.setups)

    def seed_of(self, trial: int, stage: Literal["trial", "tuning"] = "trial") -> int:
        seed = derive_seed(self.seed, stage, trial)
        return seed % _SEED_LIMITS.get(self.game, 2**64)


def setting_marks(setups: Sequence[Setup], key: str) -> list[str]:
    """For each setup, a suffix that tells this setting's function from others of the same name."""
    values = [(digest(setup.settings.get(key)), setup.identity(key)) for setup in setups]
    marks = namesake_marks(values)
    return [marks[each] for each in values]


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST_FILE
    if not file.is_file():
        if (folder / TABLE_FILE).is_file():
            raise EvoplayError(f"{folder} holds a table from load_table, and no study")
        reason = f"it has no {MANIFEST_FILE}" if folder.is_dir() else "there is no such folder"
        raise EvoplayError(f"{folder} is not a run folder: {reason}")
    way_out = (
        "Run the study again with --rerun (in Python, rerun=True), which writes it anew and keeps "
        "the finished trials"
    )
    return read_versioned(file, Manifest, FOLDER_FORMAT, way_out)


def read_searches(folder: Path, manifest: Manifest) -> dict[str, Setup]:
    """For each tuned setup of the folder's manifest, its search in `tuning/`."""
    tuned = {each.name for each in manifest.setups if each.is_tuned}
    if not (tuned and (folder / TUNING_FOLDER / MANIFEST_FILE).exists()):
        return {}
    return {
        each.name: each
        for each in read_manifest(folder / TUNING_FOLDER).setups
        if each.name in tuned
    }


def write_manifest(folder: Path, manifest: Manifest) -> None:
    text = json.dumps(manifest.model_dump(), indent=1, ensure_ascii=False)
    # A command line can hold lone surrogates. This writes them as JSON escapes.
    write_atomically(folder / MANIFEST_FILE, f"{text}\n".encode(errors="backslashreplace"))


def library_versions() -> dict[str, str]:
    ours = {"evoplay": evoplay.__version__, "python": platform.python_version()}
    return ours | {name: _installed_version(name) for name in _LIBRARIES}


def _differ(first: Any, second: Any) -> bool:
    return digest(abridged(first)) != digest(abridged(second))  # Release 0.1.0 stored all in full.


def code_version(sources: tuple[str, ...]) -> str:
    """Such as `0.2.0+5d41402a`. `sources` are files and folders, from the packages' folder."""
    return f"{evoplay.__version__}+{code_digest(sources)}"


@functools.cache  # A process goes on running the code that it has loaded, whatever is edited.
def code_digest(sources: tuple[str, ...]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        for file in sorted([_ROOT / source, *(_ROOT / source).rglob("*")], key=Path.as_posix):
            hidden = any(part.startswith(".") for part in file.relative_to(_ROOT).parts)
            if file.suffix in _CODE_AND_DATA and not hidden:
                digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]
