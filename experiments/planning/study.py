"""A study as it is written: a TOML file, a bundled name or a dict, with any `--set` applied."""

import contextlib
import math
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from evoplay.assignments import spelled_keys
from evoplay.errors import ConfigError, EvoplayError, quoted, unknown_name
from evoplay.files import read_text, user_path
from evoplay.registry import spelled_as_name
from evoplay.settings import OneOrMore, Settings, as_table, spelled_as_key
from experiments.own_code.paths import portable
from experiments.own_code.script import Script
from experiments.results import MeasureChoice
from experiments.store.kept_study import Kept
from experiments.store.plain import label, slug_of

STUDY_FORMAT = 1
MAX_TRIALS = 1_000_000
MAX_TUNING_TRIALS = 10_000
MAX_SETUPS = 1_000
MAX_FILE_BYTES = 1_000_000

StudySource = str | os.PathLike[str] | Mapping[str, Any]

_BUNDLED = Path(__file__).parents[1] / "studies"

_GROWTH = 1.35  # From one look to the next, at the most.
_CHANGE_NO_TRIAL = (
    "margin",
    "title",
    "question",
    "trials",
    "baseline",
    "controls",
    "group_by",
    "measure",
    "report",
)


def trial_count(value: Any) -> int | Literal["all"]:
    text = str(value).strip().lower()
    if text == "all":
        return "all"
    if not re.fullmatch(r"[0-9]{1,9}(\.0)?", text) or not 1 <= float(text) <= MAX_TRIALS:
        raise EvoplayError(
            f'should be a whole number from 1 to {MAX_TRIALS:,}, or "all", not {quoted(value)}'
        )
    return int(float(text))


class Sequential(Settings):
    """`trials = { least = 10, most = 200 }`."""

    least: int = Field(10, ge=2)
    """The trials that every setup gets first."""
    most: int = Field(le=MAX_TRIALS)
    """The most trials for a setup whose comparison is still open."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.most < self.least:
            raise ConfigError(f"should be at least `least`, which is {self.least:,}", ("most",))
        return self

    @property
    def looks(self) -> list[int]:
        """The planned numbers of trials. They grow by one factor, as the needed trials may."""
        ratio = self.most / self.least
        steps = max(1, math.ceil(math.log(ratio, _GROWTH)))
        return sorted({round(self.least * ratio ** (each / steps)) for each in range(steps + 1)})


def _trials(value: Any) -> int | Literal["all"] | Sequential:
    return Sequential.read(value) if isinstance(value, Mapping) else trial_count(value)


class Study(Settings):
    """Keys and the names of parts may be in any letter case, with `-` or `_`.

    A part, such as a selection, is a name, an import path such as "my_file:my_function", or a table
    of such a `name` and its options. In Python it may be the function itself. A dotted key, such as
    `selection.size`, changes one option of whichever part is in force.

    A study file may have up to 1 MB, 1,000 setups with its grids expanded, and 1,000,000 trials in
    all.
    """

    format: int = Field(STUDY_FORMAT, ge=1)
    """The version of this file's format. A newer one is refused."""
    game: str | None = None
    """One of "mastermind", "othello" and "othello-networks". By default, the command's game."""
    trial: Any = None
    """Your own function, in place of a game, as in "onemax.py:main".

    It takes a seed, and its other parameters are the settings, checked by their annotations. None
    of them may be named `trial`, `trials`, `group`, `grid`, `ranges` or `metrics`. It returns a
    dict or what DEAP's algorithms return, or yields a dict for each generation. A setup may name
    another `trial`.
    """
    measure: Annotated[list[MeasureChoice], OneOrMore] = Field(default_factory=list)
    """The column by which setups are compared. By default, the game's.

    One of a game's own measures needs only its name, as in `measure = "score_vs_edgar"`. In a list,
    the first is the headline. A change of measure runs no trial again. If a setup's first result
    lacks the column, the study stops there.
    """
    title: str = Field("", max_length=200)
    """The report's heading. By default, the file's name."""
    question: str = Field("", max_length=5_000)
    """What the study asks. It stands at the top of the report."""
    trials: Annotated[int | Literal["all"] | Sequential, PlainValidator(_trials)] = 20
    """How often each setup runs.

    "all" plays every secret of a small Mastermind game, and cannot go with `ranges`. With a table
    such as `{ least = 10, most = 200 }`, the study goes on until each comparison has a verdict.
    """
    margin: float | None = Field(None, gt=0)
    """The largest difference that would not matter. It allows the verdict "equivalent"."""
    tuning_trials: int = Field(400, ge=1, le=MAX_TUNING_TRIALS)
    """The trials that tune each setup that has `ranges`. They come before its `trials`."""
    seed: int = Field(0, ge=-(2**63), lt=2**64)
    """A trial's seed comes from this and the trial's number alone, so all setups share them."""
    baseline: Annotated[list[Any], OneOrMore] = Field(default_factory=list)
    """The setup that the others are compared with. By default, the first of each group.

    It is a setup's name, a list with one for each group, or settings that pick it, as in
    `{ breeding = "standard" }`.
    """
    controls: Annotated[list[Any], OneOrMore] = Field(default_factory=list)
    """The setups that are not meant to learn, named as for `baseline`. They get no warning for it.

    The built-in `random-search` is always a control.
    """
    group_by: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Setups that agree on these settings form a group, and are compared within it."""
    defaults: dict[str, Any] = Field(default_factory=dict)
    """Settings for every setup.

    `[defaults.ranges]` tunes a setting in every setup, unless the setup, a grid or `--set` fixes
    it.
    """
    grid: dict[str, Any] = Field(default_factory=dict)
    """A list of values for some settings. Each setup runs with every combination.

    A setting that a setup fixes is not varied for it. The new setups are named after their values,
    as in `tournament, selection.size=2, mutation_rate=0.3`.
    """
    setups: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """A table of settings for each setup, as in `[setups.NAME]`.

    A name has up to 100 characters. Without this key there is one setup, named "default". Besides
    settings, a setup may have these keys.

    Args:
        trials: Its own number of trials.
        group: The name of the group within which it is compared.
        grid: A grid for this setup alone.
        ranges: Up to 50 settings to tune, each with a range of numbers or a list of up to 100
            choices. The range of an option, such as "selection.size", counts only for the parts
            that have it. It may also stand inside a part's table. A range that would change the
            measure, such as `pegs`, is refused.
        metrics: Your functions of a generation's record, as in `["ideas:height"]`. Each returns a
            number, and gives a column of its name in both tables. It may draw random numbers, but
            must leave the record as it is.
    """
    report: dict[str, Any] = Field(default_factory=dict)
    """Options of the report. They change no trial."""


@dataclass(frozen=True)
class Document:
    """A study's keys and values, not yet checked, and where they came from."""

    values: Mapping[str, Any]
    root: Path
    """The folder from which a run folder names its code and data: see `own_code/paths.py`."""
    folder: Path | None = None
    """Where the files that it names are sought. None is the current folder."""
    name: str = ""
    file: Path | None = None
    kept: Kept | None = None
    """If it came from a run folder: what that keeps, and the two below."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    import_path: Sequence[Path] = ()
    code_in_force: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
    """Read more settings inside this, once the planning has ended."""


def read_document(source: StudySource, game: str | None = None) -> Document:
    """From a dict, a file, or the name of a bundled study, preferably one of `game`."""
    if isinstance(source, Mapping):
        return Document(source, Script().folder)
    if not isinstance(source, str | os.PathLike):
        raise EvoplayError(
            f"a study is a file, a run folder, a bundled name or a dict, not {quoted(source)}"
        )
    file = user_path(source)
    if not file.suffix and not file.is_file():
        file = _find_bundled(os.fspath(source), game)
    values = _parse(read_text(file, "study file", MAX_FILE_BYTES), file)
    if not values:
        raise EvoplayError(f"the study file {file} is empty")
    if file.is_relative_to(_BUNDLED):
        return Document(values, Script().folder, None, file.stem, file)
    return Document(values, folder := file.parent.resolve(), folder, file.stem, file)


def _parse(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise EvoplayError(f"{file} is nested too deeply to be a study") from None
    except ValueError as error:
        raise EvoplayError(f"{file} is not valid TOML: {error}{_advice(error, text)}") from None


_COMMON_MISTAKES = {
    r"^\s*```": "remove the lines of backticks",
    "[\u2018\u2019\u201c\u201d]": 'use straight quotes (")',
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*-?\d+,\d": "write a number with a decimal point, and without commas",
    r"=\s*-?\.\d": "write a 0 before the decimal point",
    r"=\s*[\d.]+\s*%": "write a number without %",
    r"=\s*(?!true|false)\[?[A-Za-z]": 'put text in quotes ("...")',
    r"""=\s*"[^"]*\\""": "write a path with / between folders",
    r"^\s*\[[^\]\"']*\w\s+\w": 'put a name with spaces in quotes, as in [setups."my name"]',
    r"^\s*\w+\.\w+\s*=": 'beside a list of parts, put an option in quotes, as in "selection.size"',
    r"^\s*\w+\s*:": "write key = value",
    r"^\s*(;|//)": "start a comment with #",
}


def _advice(error: ValueError, text: str) -> str:
    """The line that the parser stopped at, with advice if it has a common mistake."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().split("\n")[-1]
    found = (f"; {text}" for key, text in _COMMON_MISTAKES.items() if re.search(key, line[:500]))
    return f": {quoted(line.strip())}{next(found, '')}"


def bundled_studies(game: str | None = None) -> dict[str, Path]:
    """Their files, by name. Where both games use a name, it becomes `game/name`."""
    files = sorted(_BUNDLED.glob(f"{game or '*'}/*.toml"))
    stems = [file.stem for file in files]
    return {file.stem if stems.count(file.stem) == 1 else _full_name(file): file for file in files}


def is_bundled(name: str) -> bool:
    wanted = spelled_as_name(name)
    return any(wanted in (each.stem, _full_name(each)) for each in bundled_studies().values())


def _find_bundled(name: str, game: str | None = None) -> Path:
    """The game's own study if it has that name, or else the other game's."""
    wanted = spelled_as_name(name)
    everything = bundled_studies()
    known = {_full_name(file): file for file in everything.values()} | everything
    known |= bundled_studies(game)
    if wanted in known:
        return known[wanted]
    if both := [each for each in everything if each.endswith(f"/{wanted}")]:
        raise EvoplayError(f"both games have a study {wanted!r}; write {' or '.join(both)}")
    raise unknown_name("study", name, bundled_studies(game))


def copy_bundled(name: str, destination: Path | None = None, game: str | None = None) -> Path:
    """Copy a study to a new file, or into a folder, by default the current one."""
    source = _find_bundled(name, game)
    target = user_path(destination or "")
    if target.suffix.lower() != ".toml":
        target /= source.name
    if target.exists():
        raise EvoplayError(f"{target} already exists; give another name with --out")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(source.read_bytes())
    return target


def _full_name(file: Path) -> str:
    return f"{file.parent.name}/{file.stem}"


def apply_overrides(
    values: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The study with its own keys changed, and the other overrides, which go to every setup."""
    study, for_all = spelled_keys(values, ()), {}
    for path, value in overrides.items():
        head, _, rest = path.partition(".")
        key = spelled_as_key(head)
        if key not in Study.model_fields:
            for_all[path] = value
        elif not rest:
            study[key] = value
        elif key == "measure" and isinstance(study.get(key), str):
            study[key] = _with_key({"column": study[key]}, rest, value)
        elif key == "setups":
            study[key] = _with_setup_changed(_table(study, key), rest, value)
        else:
            study[key] = _with_key(_table(study, key), rest, value)
    return study, spelled_keys(for_all, ("--set",))


def _changes_trials(key: str) -> bool:
    return spelled_as_key(key.partition(".")[0]) not in _CHANGE_NO_TRIAL


def _with_setup_changed(setups: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    names = [name for name in setups if path.startswith(f"{name}.")]
    if not names:
        if isinstance(value, Mapping):
            return {**setups, path: value}
        problem = unknown_name("setup", path.partition(".")[0], setups)
        raise ConfigError(f"{problem} (to add one, write setups.NAME={{KEY=VALUE}})", ("--set",))
    name = max(names, key=len)
    return {**setups, name: _with_key(_table(setups, name), path[len(name) + 1 :], value)}


def _with_key(table: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    key = spelled_as_key(path)
    changed = {spelled_as_key(each): old for each, old in table.items()}
    inner, dot, rest = key.partition(".")
    outer, _, end = key.rpartition(".")
    if end in ("low", "high", "log", "step") and "low" in as_table(changed.get(outer)):
        return changed | {outer: _with_key(changed[outer], end, value)}
    if isinstance(changed.get("ranges"), Mapping):  # What is set is no longer tuned.
        changed["ranges"] = {
            k: each for k, each in changed["ranges"].items() if spelled_as_key(k) != key
        }
    if dot and inner in ("grid", "ranges"):
        return changed | {inner: _with_key(_table(changed, inner), rest, value)}
    return changed | {key: value}


def _table(outer: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = outer.get(key, {})
    if not isinstance(table, Mapping):
        raise ConfigError(f"is {quoted(table)}, which has no keys to set", (key,))
    return table


def changes_of_trials(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The overrides that give other trials. They get another folder, so runs do not collide."""
    written = {"seed": 0, "trials": 20} | apply_overrides(values, {})[0]
    changes = {
        key: value
        for key, value in overrides.items()
        if _changes_trials(key) and (key not in written or written[key] != value)
    }
    if "trials" in overrides and (overrides["trials"] == "all") != (written["trials"] == "all"):
        changes["trials"] = "all" if overrides["trials"] == "all" else "sampled"
    return changes


def folder_name(name: str, changes: Mapping[str, Any]) -> str:
    parts = [
        f"{key}-{label(portable(value, Path.cwd()))}" for key, value in sorted(changes.items())
    ]
    return slug_of("-".join([name, *parts]).lower().replace(" ", "-"))
