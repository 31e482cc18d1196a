"""Links an operator with DEAP's per-individual signature to its form for a whole population."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from evoplay.rng import State, new_state
from evoplay.seeding import draw_seed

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
    function, options = without_partials(registered)
    if id(function) not in _FORMS:
        return None
    operator, form = _FORMS[id(function)]
    options = (operator.__kwdefaults__ or {}) | options
    return functools.partial(form, **options) if options else form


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


def wraps_built_in(registered: Callable[..., Any]) -> bool:
    """Whether it is an operator that has an array form, or says that it wraps one."""
    return array_form(unwrapped(registered)) is not None


_state_of_the_run: ContextVar[State | None] = ContextVar("state_of_the_run", default=None)


@contextmanager
def drawing_from(state: State | None) -> Iterator[None]:
    """Inside, operators draw from this generator, as their array forms would."""
    token = _state_of_the_run.set(state)
    try:
        yield
    finally:
        _state_of_the_run.reset(token)


def state_for_a_call() -> State:
    """The generator for an operator that is called with DEAP's signature, which passes none."""
    state = _state_of_the_run.get()
    return new_state(draw_seed()) if state is None else state
