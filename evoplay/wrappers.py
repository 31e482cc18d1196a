"""Looking inside the partials and wrappers round a function that a toolbox holds."""

import functools
from collections.abc import Callable
from typing import Any


def without_partials(registered: Callable[..., Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    """The function that a toolbox holds, and the options that are bound to it."""
    options: dict[str, Any] = {}
    while isinstance(registered, functools.partial) and not registered.args:
        options = registered.keywords | options
        registered = registered.func
    return registered, options


def unwrapped(registered: Callable[..., Any]) -> Callable[..., Any]:
    """What lies inside all partials and `functools.wraps`, with the options bound on the way."""
    options: dict[str, Any] = {}
    while True:
        if isinstance(registered, functools.partial):
            options = registered.keywords | options
        inner = getattr(registered, "__wrapped__", None)
        if inner is None and not isinstance(registered, functools.partial):
            return functools.partial(registered, **options)
        registered = inner or registered.func  # type: ignore[attr-defined]


def name_of(registered: Callable[..., Any]) -> str:
    """For messages: the name of the function that a toolbox has wrapped in partials."""
    while isinstance(registered, functools.partial):
        registered = registered.func
    return getattr(registered, "__name__", type(registered).__name__)


def signature_of(registered: Any) -> str:
    """An operator's name, plain options and wrappers, as text that is the same in any process."""
    options = []
    while isinstance(registered, functools.partial):
        named = [("", each) for each in registered.args]
        named += [(f"{key}=", each) for key, each in sorted(registered.keywords.items())]
        options += [f"{key}{each!r}" for key, each in named if isinstance(each, int | float | str)]
        registered = registered.func
    # The code's own name, because `functools.wraps` gives a wrapper the name of what it wraps.
    code = getattr(registered, "__code__", None)
    name = code.co_name if code else name_of(registered)
    if code and name == "<lambda>":
        numbers = (repr(each) for each in code.co_consts if isinstance(each, int | float))
        name = f"lambda: {' '.join([*code.co_names, *numbers])}"
    inner = getattr(registered, "__wrapped__", None)
    return f"{name}({', '.join([*options, *([signature_of(inner)] if inner else [])])})"
