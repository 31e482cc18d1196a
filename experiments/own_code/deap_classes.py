"""The classes that a user makes with DEAP, which belong to the user's code as functions do.

`creator.create` puts a class into DEAP's own module, where a worker would not find it.
"""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any

from deap import creator

from experiments.own_code.inspection import nested_code


def recipe_of(value: Any) -> tuple[Any, ...] | None:
    """For a class from `creator.create` or `addEphemeralConstant`, what makes it again."""
    if isinstance(value, creator.MetaCreator):
        return tuple(value.reduce_args)
    if (type(value).__module__, type(value).__name__) == ("deap.gp", "MetaEphemeral"):
        return value.name, value.func, value.ret
    return None


def created_for(functions: Iterable[FunctionType]) -> dict[str, type]:
    """The created classes that these functions name, except those that they create themselves."""
    codes = [code for function in functions for code in nested_code(function.__code__)]
    named = {name for code in codes for name in code.co_names}
    for code in codes:
        if "create" in code.co_names:
            named -= {each for each in code.co_consts if isinstance(each, str)}
    return {name: each for name, each in sorted(_created().items()) if name in named}


@contextlib.contextmanager
def created(classes: Mapping[str, type]) -> Iterator[None]:
    """For one trial, which leaves none of its classes to the next."""
    before = _created()
    vars(creator).update(classes)
    try:
        yield
    finally:
        for name in _created():
            delattr(creator, name)
        vars(creator).update(before)


def _created() -> dict[str, type]:
    members = vars(creator).items()
    return {name: each for name, each in members if isinstance(each, creator.MetaCreator)}
