"""Users' own functions: finding them by import path, and telling them from ours."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evoplay.errors import EvoplayError

_PACKAGES = ("evoplay", "mastermind", "othello_gp", "experiments")


def is_built_in(function: Callable[..., Any]) -> bool:
    return (getattr(function, "__module__", None) or "").partition(".")[0] in _PACKAGES


def load_function(path: str, folder: Path | None = None) -> Callable[..., Any]:
    """The function that `module:function` names. This runs the module's code."""
    module, _, name = path.partition(":")
    try:
        function: Callable[..., Any] = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise EvoplayError(f"cannot load {path!r}: {error}") from None
    return function
