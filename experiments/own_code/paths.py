"""Paths as a run folder names them. Folders get published, so none shows the home folder.

The `root` is the folder of the study's file, or else of the script that runs the study.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from evoplay.files import user_path
from evoplay.settings import spelled_as_key

MOST_STEPS_UP = 2
"""A path that needs more `..` than this is no part of the project, and stays absolute."""

FROM_HERE = "./"
"""Starts the name of a file that was opened from the current folder, whichever that is."""


def name_of(path: str | PurePath, root: Path) -> str:
    """An absolute path as one from `root`, if it is near. Otherwise with `~` for the home."""
    home, path_ = Path.home(), Path(path)
    for steps, above in enumerate([root, *root.parents][: MOST_STEPS_UP + 1]):
        shows_home = path_.is_relative_to(home) and not above.is_relative_to(home)
        if path_.is_relative_to(above) and above != above.parent and not shows_home:
            return Path(*[".."] * steps, path_.relative_to(above)).as_posix()
    return without_home(str(path))


def path_of(name: str, root: Path) -> Path:
    """The file that `name_of` or `FROM_HERE` names."""
    start = Path.cwd() if name.startswith(FROM_HERE) else root
    return Path(os.path.normpath(start / user_path(name)))


def as_needed(name: str) -> str:
    """Where to put a data file to repeat a study: from the current folder, and without `..`."""
    return (
        name.removeprefix(FROM_HERE)
        if name.startswith(FROM_HERE)
        else re.sub(r"^(\.\./)+", "", name)
    )


def is_near(name: str) -> bool:
    return not (name.startswith("~") or Path(name).anchor)


def without_home(text: str) -> str:
    if (home := Path.home()) == home.parent:
        return text
    spellings = {str(home), home.as_posix(), str(home.resolve()), repr(str(home))[1:-1]}
    either = "|".join(map(re.escape, sorted(spellings)))
    return re.sub(rf"(?<![\w.~])(?:{either})(?![\w-])", "~", text) if home.name in text else text


def portable(value: Any, root: Path) -> Any:
    """A setting, with each path in it as `name_of` gives it."""
    if isinstance(value, str | PurePath):
        text = str(value)
        return name_of(text, root) if os.path.isabs(text) else without_home(text)  # noqa: PTH117
    if isinstance(value, Mapping):
        return {key: portable(each, root) for key, each in value.items()}
    return [portable(each, root) for each in value] if type(value) in (list, tuple) else value


def with_portable_players(values: Mapping[str, Any], folder: Path | None) -> dict[str, Any]:
    """A game's settings, to be read from `folder`. A player's path becomes its name in tables."""

    def chosen(value: Any) -> Any:
        if isinstance(value, Mapping):  # Its other keys may be options of a user's function.
            choosing = [key for key in value if spelled_as_key(key) in ("name", "player", "file")]
            return {**value, **{key: chosen(value[key]) for key in choosing}}
        if type(value) in (list, tuple):
            return type(value)(map(chosen, value))
        return portable(value, folder or Path.cwd())

    return {key: chosen(value) for key, value in values.items()}


class Layout:
    """Where a study's folders of code go in the copy that a run folder keeps."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._elsewhere: dict[Path, str] = {}

    def place(self, folder: Path) -> str:
        if is_near(name := name_of(folder, self.root)):
            return name
        return self._elsewhere.setdefault(folder, f"elsewhere-{len(self._elsewhere) + 1}")

    def path(self, name: str) -> Path:
        """The way back from a place, or from a name inside one."""
        first, _, rest = name.partition("/")
        far = (folder / rest for folder, place in self._elsewhere.items() if place == first)
        return next(far, None) or path_of(name, self.root)
