"""Links an operator with DEAP's per-individual signature to its form for a whole population."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# By identity, not in an attribute: `functools.wraps` would copy that to a user's wrapper, and the
# wrapper would never run.
_FORMS: dict[int, tuple[Callable[..., Any], Callable[..., Any]]] = {}


def with_array_form(form: Callable[..., Any]) -> Callable[[Function], Function]:
    """A decorator. `form` takes its arguments, then the operator's options by the same names."""

    def link(operator: Function) -> Function:
        _FORMS[id(operator)] = operator, form
        return operator

    return link


def array_form(registered: Callable[..., Any]) -> Callable[..., Any] | None:
    """The array form of what a toolbox holds, with its options bound; None for a plain function."""
    options: dict[str, Any] = {}
    while isinstance(registered, functools.partial) and not registered.args:
        options = registered.keywords | options
        registered = registered.func
    if id(registered) not in _FORMS:
        return None
    operator, form = _FORMS[id(registered)]
    options = (operator.__kwdefaults__ or {}) | options
    return functools.partial(form, **options) if options else form
