"""What both games need in order to call a user's `numba.njit` function from compiled code."""

import functools
import inspect
import random
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

COMPILE_ERRORS = NumbaError, UnsupportedBytecodeError
MISSING = inspect.Parameter.empty

# numba has generators of its own. Compiled code reaches them through these C functions.
_SEEDERS = {
    "numba_get_py_random_state": numba.njit(lambda seed: random.seed(seed)),
    "numba_get_np_random_state": numba.njit(lambda seed: np.random.seed(seed)),
}


def is_njit(function: Any) -> bool:
    return numba.extending.is_jitted(function) and bool(function.targetoptions.get("nopython"))


def further_arguments(function: Any, arity: int, options: Mapping[str, Any]) -> dict[str, Any]:
    """For each parameter after the first `arity`: its option, or its default, or `MISSING`."""
    return {
        each.name: options.get(each.name, each.default) for each in _parameters(function)[arity:]
    }


@functools.lru_cache(maxsize=256)
def _parameters(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function.py_func).parameters.values())


def with_bounds_checks(function: Any, signatures: Any = None) -> Any:
    """A copy in which a wrong index raises an error. It takes all its arguments by position."""
    plain, code = function.py_func, function.py_func.__code__
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    copy = FunctionType(code, plain.__globals__, plain.__name__, None, plain.__closure__)
    settings = function.targetoptions | {"boundscheck": True, "locals": function.locals}
    return numba.jit(signatures, **settings)(copy)


def fixed_signatures(function: Any) -> Any:
    """The signatures that its decorator was given, or None if it compiles for any types."""
    return None if function._can_compile else function.nopython_signatures


def seeders_for(llvm: str) -> list[Callable[[int], None]]:
    """For each generator that this compiled code draws from, a function that seeds it."""
    return [seed for name, seed in _SEEDERS.items() if name in llvm]
