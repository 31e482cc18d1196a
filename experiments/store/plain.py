"""Values as a run folder keeps them: JSON data, short hashes, and names that are safe for files."""

import functools
import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from evoplay.settings import Settings
from experiments.own_code.encoding import is_data
from experiments.own_code.metrics import Metrics
from experiments.own_code.paths import portable

_LONGEST_SLUG = 60
_LONGEST_VALUE = 5_000
_MOST_KEYS = 200
_DEVICES_ON_WINDOWS = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def plain(value: Any) -> Any:
    return to_jsonable_python(value, fallback=_described, inf_nan_mode="constants")


def stored_settings(settings: Settings, metrics: Metrics, root: Path) -> dict[str, Any]:
    """A setup's settings as `run.json` holds them."""
    return without_paths(plain(settings.model_dump() | metrics.as_settings()), root)


def without_paths(settings: Mapping[str, Any], root: Path) -> dict[str, Any]:
    """Abridged, and the same wherever the project lies."""
    return {key: abridged(portable(each, root)) for key, each in settings.items()}


def abridged(value: Any) -> Any:
    """JSON data, in which a description with a hash stands for each large list or text."""
    if isinstance(value, dict) and len(value) <= _MOST_KEYS:
        return {key: abridged(each) for key, each in value.items()}
    if isinstance(value, list) and all(isinstance(each, dict) and "name" in each for each in value):
        return list(map(abridged, value))  # Parts, which a report must be able to read.
    is_short = len(json.dumps(value)) <= _LONGEST_VALUE and not is_data(value)
    if is_short or not isinstance(value, list | dict | str):
        return value
    unit = "characters" if isinstance(value, str) else "items"
    return f"{len(value):,} {unit} with the hash {digest(value)}"


def digest(value: Any) -> str:
    """Equal for equal JSON data, in which 1.0 is 1."""
    same = json.loads(json.dumps(value), parse_float=_whole_if_possible)
    return hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()[:12]


def label(value: Any) -> str:
    """A setting's value, short enough for a name or a table."""
    if isinstance(value, functools.partial):
        value = {"name": value.func, **value.keywords}
    if isinstance(value, Mapping):
        options = ", ".join(f"{key}={label(each)}" for key, each in value.items() if key != "name")
        if "name" not in value:
            return f"({options})"
        return f"{label(value['name'])}({options})" if options else label(value["name"])
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(label, value))}]"
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(getattr(value, "__name__", value))


def slug_of(name: str) -> str:
    """The name itself if every file system takes it, or else a safe form of it with a hash."""
    slug = re.sub(r"[^a-z0-9_.]+", "-", name.lower())[:_LONGEST_SLUG].strip("-.")
    if slug == name and not re.fullmatch(_DEVICES_ON_WINDOWS, slug):
        return slug
    return f"{slug.replace('.', '_')}-{digest(name)[:6]}".lstrip("-")


def _whole_if_possible(text: str) -> float:
    return int(float(text)) if float(text).is_integer() else float(text)


def _described(value: Any) -> Any:
    """Without an address in memory, which would differ from run to run."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", str(value))
