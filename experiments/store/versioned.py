"""Reading the JSON files of a run folder, each of which carries the number of its format."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from evoplay.errors import EvoplayError
from evoplay.files import read_bytes

Model = TypeVar("Model", bound=BaseModel)

_LARGEST_FILE = 1_000_000_000


class DamagedFileError(EvoplayError):
    """The file is there, but cannot be read."""


def read_versioned(file: Path, model: type[Model], newest: int, way_out: str) -> Model:
    """`way_out` says what to do if it is damaged."""
    data = read_bytes(file, "file", _LARGEST_FILE)  # Not as text, which tidies what people type.
    try:
        values = json.loads(data)
        if (version := values["format"]) <= newest:
            return model.model_validate(values)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DamagedFileError(f"{file} is damaged. {way_out}") from None
    raise EvoplayError(
        f"{file} was written by a newer evoplay: its format is {version}, and this version reads "
        f"up to {newest}. Upgrade evoplay"
    )
