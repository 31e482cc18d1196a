"""Reading files as people save them, and writing files so that a crash leaves no half of one."""

import os
import uuid
from pathlib import Path

from evoplay.errors import EvoplayError

_INVISIBLE = {0xFEFF: None, 0x200B: None, 0xA0: " "}  # BOM, zero-width and no-break spaces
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
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise EvoplayError(f"cannot read the {kind} {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise EvoplayError(f"the {kind} {path} is too large: the limit is {max_bytes:,} bytes")
    return data


def read_text(path: str | os.PathLike[str], kind: str, max_bytes: int = 16_000_000) -> str:
    """A user's file, with any BOM, line ending or usual encoding. `kind` names it in errors."""
    data = read_bytes(path, kind, max_bytes)
    import charset_normalizer  # Slow to import, and most commands read no file.

    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise EvoplayError(f"the {kind} {path} is not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").translate(_INVISIBLE)


def write_atomically(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """Replace the file with all of `content`, or leave it as it was.

    Without `durable` it does not wait for the disk, so a power cut may still damage the file.
    """
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
