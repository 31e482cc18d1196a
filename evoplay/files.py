"""Reading files as people save them, and writing files so that a crash leaves no half of one."""

import codecs
import os
import uuid
from pathlib import Path

from evoplay.errors import EvoplayError

_INVISIBLE = {0xFEFF: None, 0x200B: None, 0xA0: " "}  # BOM, zero-width and no-break spaces


def read_text(path: str | os.PathLike[str], kind: str, max_bytes: int = 16_000_000) -> str:
    """A user's file, with any BOM, line ending or usual encoding. `kind` names it in errors."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise EvoplayError(f"cannot read the {kind} {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise EvoplayError(f"the {kind} {path} is too large: the limit is {max_bytes:,} bytes")
    text = _decode(data)
    if text is None or "\0" in text:
        raise EvoplayError(f"the {kind} {path} is not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").translate(_INVISIBLE)


def _decode(data: bytes) -> str | None:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if wide else ["utf-8", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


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
