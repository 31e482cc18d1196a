"""A study as it is written: in a TOML file, or as a dict with the same keys."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from evoplay.errors import EvoplayError, quoted
from evoplay.files import read_text, user_path
from evoplay.settings import OneOrMore, Settings
from experiments.planning.bundled import find_bundled
from experiments.planning.measures import MeasureChoice

STUDY_FORMAT = 1
MAX_TRIALS = 1_000_000
MAX_SETUPS = 1_000
MAX_FILE_BYTES = 1_000_000

StudySource = str | os.PathLike[str] | Mapping[str, Any]


def trial_count(value: Any) -> int | Literal["all"]:
    text = str(value).strip().lower()
    if text == "all":
        return "all"
    if not re.fullmatch(r"[0-9]{1,9}(\.0)?", text) or not 1 <= float(text) <= MAX_TRIALS:
        raise EvoplayError(
            f'should be a whole number from 1 to {MAX_TRIALS:,}, or "all", not {quoted(value)}'
        )
    return int(float(text))


class Study(Settings):
    format: int = Field(STUDY_FORMAT, ge=1)
    game: str | None = None
    trial: Any = None
    measure: Annotated[list[MeasureChoice], OneOrMore] = Field(default_factory=list)
    title: str = Field("", max_length=200)
    question: str = Field("", max_length=5_000)
    trials: Annotated[int | Literal["all"], PlainValidator(trial_count)] = 20
    seed: int = Field(0, ge=-(2**63), lt=2**64)
    baseline: Annotated[list[Any], OneOrMore] = Field(default_factory=list)
    group_by: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    defaults: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)
    setups: dict[str, dict[str, Any]] = Field(default_factory=dict)
    report: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """A study's keys and values, not yet checked, and where they came from."""

    values: Mapping[str, Any]
    file: Path | None = None


def read_document(source: StudySource, game: str | None = None) -> Document:
    """From a dict, a file, or the name of a bundled study, preferably one of `game`."""
    if isinstance(source, Mapping):
        return Document(source)
    if not isinstance(source, str | os.PathLike):
        raise EvoplayError(f"a study is a file, a bundled name or a dict, not {quoted(source)}")
    file = user_path(source)
    if not file.suffix and not file.is_file():
        file = find_bundled(os.fspath(source), game)
    values = _parse(read_text(file, "study file", MAX_FILE_BYTES), file)
    if not values:
        raise EvoplayError(f"the study file {file} is empty")
    return Document(values, file)


def _parse(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise EvoplayError(f"{file} is nested too deeply to be a study") from None
    except ValueError as error:
        raise EvoplayError(f"{file} is not valid TOML: {error}{_advice(error, text)}") from None


_SLIPS = {
    r"^\s*```": "remove the lines of backticks",
    "[\u2018\u2019\u201c\u201d]": 'use straight quotes (")',
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*-?\d+,\d": "write a number with a decimal point, and without commas",
    r"=\s*-?\.\d": "write a 0 before the decimal point",
    r"=\s*[\d.]+\s*%": "write a number without %",
    r"=\s*(?!true|false)\[?[A-Za-z]": 'put text in quotes ("...")',
    r"""=\s*"[^"]*\\""": "write a path with / between folders",
    r"^\s*\[[^\]\"']*\w\s+\w": 'put a name with spaces in quotes, as in [setups."my name"]',
    r"^\s*\w+\s*:": "write key = value",
    r"^\s*(;|//)": "start a comment with #",
}


def _advice(error: ValueError, text: str) -> str:
    """The line that the parser stopped at, and the usual slip that it shows, if any."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().split("\n")[-1]
    slips = (f"; {advice}" for slip, advice in _SLIPS.items() if re.search(slip, line[:500]))
    return f": {quoted(line.strip())}{next(slips, '')}"
