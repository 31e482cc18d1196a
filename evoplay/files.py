"""Reading files as people save them, and writing files so that a crash leaves no half of one."""

import math
import os
import time
import uuid
from pathlib import Path

from evoplay.errors import EvoplayError

# Line ends, a BOM, and zero-width and no-break spaces.
_TIDIED = {"\r\n": "\n", "\r": "\n", "\ufeff": "", "\u200b": "", "\xa0": " "}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path that a user gave, in which a leading `~` or `~name` is a home folder."""
    given = Path(path)
    try:
        return given.expanduser()
    except RuntimeError:
        if Path(given.parts[0]).exists():  # A file or folder may have such a name.
            return given
        raise EvoplayError(f"{given}: there is no home folder {given.parts[0]}") from None


def read_bytes(path: str | os.PathLike[str], kind: str, max_bytes: int) -> bytes:
    """A user's file as it is. `kind` names it in errors."""
    try:
        with user_path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # A pipe has none.
            data = b"" if size > max_bytes else file.read(size or max_bytes + 1)
    except OSError as error:
        raise EvoplayError(f"cannot read the {kind} {path}: {error.strerror}") from None
    if max(size, len(data)) > max_bytes:
        raise EvoplayError(f"the {kind} {path} is too large: the limit is {max_bytes:,} bytes")
    return data


def read_text(path: str | os.PathLike[str], kind: str, max_bytes: int = 16_000_000) -> str:
    """A user's file, with any BOM, line ending or usual encoding. `kind` names it in errors."""
    data = read_bytes(path, kind, max_bytes)
    import charset_normalizer  # Slow to import, and most commands read no file.

    # Its own ranking expects prose, and misreads tables in valid UTF-8. So no reading is rejected,
    # and the order of _ENCODINGS decides.
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    decoded = min(readings, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded)):
        raise EvoplayError(f"the {kind} {path} is not a text file; save it as UTF-8")
    for odd, usual in _TIDIED.items():
        text = text.replace(odd, usual)
    return text


def write_atomically(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace the file with all of `content`, or leave it as it was.

    Without `durable` it does not wait for the disk, so a power cut may still damage the file.
    """
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path) -> None:
    """Windows refuses while another program has the file open, often only for a moment."""
    for pause in (0.01, 0.05, 0.2, 0.5, 0):
        try:
            temporary.replace(path)
            return
        except PermissionError as error:
            if not pause:  # Still an OSError, which callers catch.
                reason = f"{error.strerror}; if another program has the file open, close it"
                raise PermissionError(error.errno, reason, str(path)) from None
            time.sleep(pause)
