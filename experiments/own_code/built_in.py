"""Which evoplay runs a trial: its version, and a hash of its code, which a checkout can edit."""

import functools
import hashlib
import re
from pathlib import Path

import evoplay

_ROOT = Path(evoplay.__file__).parents[1]
_CODE_AND_DATA = {".py", ".json", ".csv", ".gz", ".npy", ".npz", ".player"}
_ONLY_SHOW_RESULTS = {"commands", "drawing"}

# Parsing the files would take a second. Strings are matched so that a # in one is no comment.
_DOCSTRING_STRING_OR_COMMENT = re.compile(
    rb'(?m:(?<![(,]\n)^ *"""(?s:.*?)""")'
    rb"""|("{3}(?s:.*?)"{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|#.*"""
)


def code_version(sources: tuple[str, ...]) -> str:
    """Such as `0.1.0+5d41402a`. `sources` are files and folders, from the packages' folder."""
    return f"{evoplay.__version__}+{_digest(sources)}"


def without_comments(source: bytes) -> bytes:
    """Nor docstrings, blank lines or a platform's line ends, none of which changes a result."""
    code = _DOCSTRING_STRING_OR_COMMENT.sub(rb"\1", source.replace(b"\r\n", b"\n"))
    return b"\n".join(filter(None, map(bytes.rstrip, code.splitlines())))


@functools.cache  # A process goes on running the code that it has loaded, whatever is edited.
def _digest(sources: tuple[str, ...]) -> str:
    digest = hashlib.sha256()
    for source in sources:
        for file in sorted([_ROOT / source, *(_ROOT / source).rglob("*")], key=Path.as_posix):
            parts = file.relative_to(_ROOT).parts
            hidden = any(part.startswith(".") for part in parts)
            if file.suffix in _CODE_AND_DATA and not hidden and not _ONLY_SHOW_RESULTS & {*parts}:
                digest.update(without_comments(file.read_bytes()))
    return digest.hexdigest()[:8]
