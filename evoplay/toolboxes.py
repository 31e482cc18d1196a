"""Looking at what a DEAP toolbox holds, which it wraps in partials."""

import functools
from collections.abc import Callable
from typing import Any

from evoplay.plugins import OUR_PACKAGES


def name_of(registered: Callable[..., Any]) -> str:
    function = _unwrapped(registered)
    return getattr(function, "__name__", type(function).__name__)


def is_ours(registered: Callable[..., Any]) -> bool:
    """Whether what it returns can go to compiled code unchecked."""
    # Not by `__module__`, which `functools.wraps` copies to a user's wrapper.
    namespace = getattr(_unwrapped(registered), "__globals__", {})
    return str(namespace.get("__name__")).partition(".")[0] in OUR_PACKAGES


def _unwrapped(registered: Callable[..., Any]) -> Callable[..., Any]:
    while isinstance(registered, functools.partial):
        registered = registered.func
    return registered
