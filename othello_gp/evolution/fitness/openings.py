"""The setting `openings`: positions that the training games start from."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from evoplay.files import user_path
from evoplay.settings import folder_of
from othello_gp.engine.games import Starts
from othello_gp.formats.files import read_openings


class OpeningBook:
    def __init__(self, starts: Starts, file: str | None) -> None:
        self.starts, self.file = starts, file

    def as_written(self) -> dict[str, Any]:
        """With a digest, so that a study or a checkpoint notices other openings."""
        digest = hashlib.sha256(self.starts.rows.astype("<u8").tobytes()).hexdigest()[:8]
        return {"file": self.file or f"{len(self.starts.rows)} positions", "digest": digest}


def _read(given: Any, info: ValidationInfo) -> OpeningBook:
    if isinstance(given, OpeningBook):
        return given
    given = given.get("file") if isinstance(given, Mapping) else given
    if not isinstance(given, str | os.PathLike):
        return OpeningBook(Starts.of(read_openings(given)), None)
    path = (folder_of(info) or Path()) / user_path(given)
    return OpeningBook(Starts.of(read_openings(path)), os.fspath(given))


Openings = Annotated[OpeningBook, PlainValidator(_read), PlainSerializer(OpeningBook.as_written)]
