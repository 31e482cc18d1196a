"""What a user's function refers to."""

import dis
import random
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from evoplay.plugins import is_users_module

# After `from random import choice`, a function holds a method of the global generator itself.
GLOBAL_GENERATORS = {"python": random._inst, "numpy": np.random.mtrand._rand}


def generator_name(value: Any) -> str | None:
    return next((name for name, each in GLOBAL_GENERATORS.items() if each is value), None)


def home_of(value: Any) -> str | None:
    """The name of the module that defines a function or a class, or a module's own name."""
    if isinstance(value, FunctionType):  # Not `__module__`, which `functools.wraps` copies.
        name: str | None = value.__globals__.get("__name__")
        return name
    return value.__name__ if isinstance(value, ModuleType) else str(value.__module__)


def is_users(value: Any) -> bool:
    """Whether it is a function, a class or a module that a user wrote."""
    return isinstance(value, FunctionType | type | ModuleType) and is_users_module(home_of(value))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def operands(code: CodeType, *operations: str) -> list[str]:
    """The names that these operations take, in the code and in the functions inside it."""
    steps = (step for each in nested_code(code) for step in dis.get_instructions(each))
    return list(dict.fromkeys(step.argval for step in steps if step.opname in operations))


def imported_when_called(function: FunctionType) -> dict[str, ModuleType]:
    """The user's modules that the function imports in its body, with the rest of their packages."""
    tops = {name.partition(".")[0] for name in operands(function.__code__, "IMPORT_NAME")}
    names = [name for name in list(sys.modules) if name.partition(".")[0] in tops] if tops else []
    return {name: sys.modules[name] for name in sorted(names) if is_users_module(name)}
