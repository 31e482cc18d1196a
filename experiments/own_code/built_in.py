"""Which evoplay runs a trial: its version, and a hash of its code, which a checkout can edit."""

import functools
import hashlib
from pathlib import Path

import evoplay

_ROOT = Path(evoplay.__file__).parents[1]
_CODE_AND_DATA = {".py", ".json", ".csv", ".gz", ".npy", ".npz", ".player"}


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
