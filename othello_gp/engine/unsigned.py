"""Refuses a user's primitive in which a difference of unsigned numbers wraps round below zero.

That is right in bit tricks such as `bits & (bits - ONE)`, and wrong if the result is compared or
becomes a float. Compiled code is checked before it runs, and an array terminal while it runs. Both
also have the size of their result checked, which finds a wrap in a function that they call.
"""

import operator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numpy.typing import NDArray

from evoplay.errors import OperatorError

WRAPPED_INTEGER = 2.0**64 - 2.0**20
"""A uint64 result this large is a small negative number, and is read as that."""
WRAPPED_FLOAT = 2.0**53
"""A terminal's float this large is refused."""

_DIFFERENCES = (operator.sub, operator.isub, operator.neg)
_SUMS = (operator.add, operator.iadd, operator.mul, operator.imul)
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge, operator.floordiv, min, max, abs)


def wrap_error(where: str) -> OperatorError:
    return OperatorError(
        f"{where}: a difference of unsigned numbers wraps round below zero, so that 0 - 1 is a "
        "large number; make both signed first, as in np.int64(a) - np.int64(b)"
    )


def check_compiled(name: str, compiled: Any) -> None:
    """Follow each unsigned difference through numba's typed code for one signature."""
    blocks, typed = compiled.type_annotation.blocks, compiled.type_annotation.typemap
    steps = [step for block in blocks.values() for step in block.find_insts(ir.Assign)]
    steps = [each for each in steps if not _clears_own_bits(each, steps, typed)]
    wrapped: set[str] = set()
    while more := {each.target.name for each in steps if _may_wrap(each, wrapped, typed)} - wrapped:
        wrapped |= more
    for step in steps:
        is_quantity = isinstance(typed[step.target.name], types.Float)
        if _inputs(step) & wrapped and (is_quantity or _operation(step, typed) in _ORDERS):
            raise wrap_error(f"{name}, line {step.loc.line}")


def _clears_own_bits(step: Any, steps: list[Any], typed: Any) -> bool:
    """As `bits - (bits & mask)` does, which is never below zero."""
    if _operation(step, typed) not in (operator.sub, operator.isub):
        return False
    return any(
        each.target.name == step.value.rhs.name
        and _operation(each, typed) is operator.and_
        and step.value.lhs.name in _inputs(each)
        for each in steps
    )


def _may_wrap(step: Any, wrapped: set[str], typed: Any) -> bool:
    kind, operation = typed[step.target.name], _operation(step, typed)
    if not isinstance(kind, types.Integer) or kind.signed:
        return False
    return operation in _DIFFERENCES or (
        operation in (None, *_SUMS) and bool(_inputs(step) & wrapped)
    )


def _inputs(step: Any) -> set[str]:
    return {each.name for each in step.list_vars() if each is not step.target}


def _operation(step: Any, typed: Any) -> Any:
    """None if the step only copies a value."""
    op = step.value.op if isinstance(step.value, ir.Expr) else "phi"
    if op == "call":
        return getattr(typed[step.value.func.name], "typing_key", op)
    if op in ("binop", "inplace_binop", "unary"):
        return step.value.fn
    return None if op in ("phi", "cast") else op


class ArrayCheck:
    """Checks the subtractions of an array terminal while it runs.

    `np.bitwise_count` gives `uint8`, in which 0 - 1 is 255, and the result does not show that. The
    check is slow, so it ends after a call in which the terminal subtracts no such counts.
    """

    def __init__(self, name: str) -> None:
        self._name, self._is_needed, self._subtracts_bitboards = name, True, False

        class Checked(np.ndarray):
            def __array_ufunc__(_, ufunc: Any, method: str, *given: Any, **options: Any) -> Any:
                return self._apply(ufunc, method, given, options)

        self._kind = Checked

    def arguments(self, arrays: list[Any]) -> list[Any]:
        is_needed, self._is_needed = self._is_needed, False
        return [each.view(self._kind) for each in arrays] if is_needed else arrays

    def result(self, values: NDArray[Any]) -> NDArray[Any]:
        """Bit tricks wrap round on purpose, so after those only the result can tell."""
        if not self._subtracts_bitboards:
            return values
        values = np.asarray(values)
        if values.dtype == np.uint64:
            return np.where(values >= WRAPPED_INTEGER, values.astype(np.int64), values)
        if WRAPPED_FLOAT <= (most := np.abs(values).max()) < np.inf and values.dtype.kind == "f":
            raise wrap_error(f"{self._name} returned {most:.3g}")
        return values

    def _apply(self, ufunc: Any, method: str, given: Any, options: dict[str, Any]) -> Any:
        inputs = self._plain(given)
        if ufunc in (np.subtract, np.negative) and method == "__call__" and "dtype" not in options:
            first, second = inputs if ufunc is np.subtract else (0, *inputs)
            kind = np.subtract(first, second).dtype
            self._subtracts_bitboards |= kind == np.uint64
            if kind.kind == "u" and kind != np.uint64:
                self._is_needed = True
                if np.any(first < second):
                    raise wrap_error(self._name)
        result = getattr(ufunc, method)(*inputs, **{k: self._plain(v) for k, v in options.items()})
        return result.view(self._kind) if isinstance(result, np.ndarray) else result

    def _plain(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._plain, value))
        return np.asarray(value) if isinstance(value, self._kind) else value
