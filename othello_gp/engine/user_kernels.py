"""Compiles a user's `numba.njit` primitive into a C function that the interpreter can call."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.errors import NumbaError

from evoplay import user_jit
from evoplay.errors import OperatorError
from evoplay.registry import Part
from evoplay.traits import PrimitiveTraits
from othello_gp.engine.unsigned import WRAPPED_FLOAT, WRAPPED_INTEGER, check_compiled

_NUMBERS = (types.Integer, types.Float, types.Boolean)
_DEFINITION = re.compile(r'^define [^@]*@"?([^\s"(]+)(.*?)^}', re.MULTILINE | re.DOTALL)
_CALLEE = re.compile(r'\bcall [^@\n]*?(?:@"?([^\s"(]+)"?|%[^\s(]+)\(')
_HARMLESS = re.compile(r"llvm\.|NRT_|numba_(ldexp|frexp|gamma|lgamma|erfc?|exp2|log2)f?$")


class RowFunction(NamedTuple):
    code: Any
    """A `numba.cfunc` of `(out, a, b, c, count)`. It returns how many values it worked out."""
    call: Callable[..., Any]
    """The same for one position, from Python."""
    is_pure: bool
    """It calls nothing that could give equal arguments different results."""
    is_random: bool
    """It draws from numba's generators."""


def row_function(part: Part, arity: int) -> RowFunction | None:
    """None unless it is a `numba.njit` function of single values. `arity` is 0 for a terminal."""
    function: Any = part.function
    if PrimitiveTraits.of(part).arrays or not user_jit.is_njit(function):
        return None
    options = user_jit.further_arguments(function, arity or 2, part.options).values()
    if not all(isinstance(each, int | float | str) for each in options):
        return None  # It cannot be frozen into the code, so it is called as any Python function.
    return _row_function(part.name, function, arity, *options)


@functools.lru_cache(maxsize=256, typed=True)
def _row_function(name: str, function: Any, arity: int, *options: Any) -> RowFunction:
    kind, count = (types.float64, arity) if arity else (types.uint64, 2)
    try:
        if function.targetoptions.get("boundscheck") is None:  # Else the user has chosen.
            function = user_jit.with_bounds_checks(function, user_jit.fixed_signatures(function))
        given = (*[kind] * count, *map(numba.typeof, options))
        result = _result_type(function, given, count)
        if not isinstance(result.type if isinstance(result, types.Optional) else result, _NUMBERS):
            raise OperatorError(f"{name} returns {result}, not a number")
        for compiled in function.overloads.values():
            if compiled.type_annotation:
                check_compiled(name, compiled)
        pointer = types.CPointer(kind)
        signature = types.int64(types.CPointer(types.float64), *[pointer] * 3, types.int64)
        code = numba.cfunc(signature)(_row_loop(function, count, options, result, not arity))
    except user_jit.COMPILE_ERRORS as error:
        wanted = "float64 numbers" if arity else "two uint64 bitboards (write 1 as np.uint64(1))"
        raise OperatorError(f"numba cannot compile {name} for {wanted}: {error}") from None
    called = _outside_calls(code.inspect_llvm(), code.native_name.removeprefix("cfunc."))
    is_random = bool(user_jit.seeders_for(" ".join(called)))
    return RowFunction(code, lambda *values: function(*values, *options), not called, is_random)


def _result_type(function: Any, given: tuple[Any, ...], count: int) -> Any:
    found = function.typingctx.resolve_function_type(numba.typeof(function), given, {})
    # To fit a signature, numba would cut a bitboard to 32 squares, or 0.5 to 0.
    whole = (types.uint64, types.int64) if given[0] == types.uint64 else (types.float64,)
    if found is None or any(each not in whole for each in found.args[:count]):
        raise NumbaError(f"its signature takes {', '.join(map(str, function.signatures))}")
    return found.return_type


def _row_loop(
    function: Any, count: int, options: tuple[Any, ...], result: Any, is_terminal: bool
) -> Callable[..., int]:
    unsigned = result == types.uint64
    limit = WRAPPED_FLOAT if is_terminal and isinstance(result, types.Float) else math.inf

    def loop(out: Any, a: Any, b: Any, c: Any, size: int) -> int:
        for i in range(size):
            arguments = (a[i], b[i], c[i])[:count] + options
            try:
                value = function(*arguments)
                out[i] = value
                if unsigned and out[i] >= WRAPPED_INTEGER:
                    out[i] = np.int64(value)
                if limit <= abs(out[i]) < math.inf:
                    return i
            except Exception:
                return i
        return size

    return loop


def _outside_calls(llvm: str, entry: str) -> set[str]:
    """What the code may call besides itself and mathematics. "" is a call through a pointer."""
    bodies = dict(_DEFINITION.findall(llvm))
    reached, pending = set(), [entry]
    while pending:
        name = pending.pop()
        if not (name in reached or _HARMLESS.match(name) or hasattr(math, name)):
            reached.add(name)
            pending += _CALLEE.findall(bodies.get(name, ""))
    return reached - bodies.keys()
