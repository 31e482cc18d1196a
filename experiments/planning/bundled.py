"""The studies that ship with evoplay."""

from pathlib import Path

from evoplay.errors import EvoplayError, unknown_name
from evoplay.files import user_path

_FOLDER = Path(__file__).parents[1] / "studies"


def bundled_studies(game: str | None = None) -> dict[str, Path]:
    """Their files, by name. Where both games use a name, it becomes `game/name`."""
    files = sorted(_FOLDER.glob(f"{game or '*'}/*.toml"))
    stems = [file.stem for file in files]
    return {file.stem if stems.count(file.stem) == 1 else _full_name(file): file for file in files}


def find_bundled(name: str, game: str | None = None) -> Path:
    """The game's own study if it has that name, or else the other game's."""
    wanted = name.strip().lower().replace("_", "-")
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
    source = find_bundled(name, game)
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
