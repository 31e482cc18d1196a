"""Arithmetic, comparisons and masks."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.typing.templates import signature as signature_of
from numba.extending import lower_builtin

from evoplay.simd.vector import (
    Vector,
    call_generic,
    common,
    converted,
    intrinsic,
    like,
)


def _define(function: Callable[..., Any], on_integers: str, on_floats: str = "") -> None:
    """Give vectors an operator: the names are IRBuilder's methods, or a comparison's symbol."""
    compares = not on_integers[0].isalpha()

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, _keywords: Any) -> Any:
            if not any(isinstance(kind, Vector) for kind in kinds):
                return None
            vector = common(*kinds)
            result = like(vector, types.boolean) if compares else vector
            return signature_of(result, *map(types.unliteral, kinds))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = common(*signature.args)
        floats = isinstance(vector.element, types.Float)
        pairs = zip(values, signature.args, strict=True)
        operands = [converted(context, builder, value, kind, vector) for value, kind in pairs]
        if compares:
            compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
            return compare(on_integers, *operands)
        return getattr(builder, on_floats if floats else on_integers)(*operands)

    infer_global(function)(Typing)
    shapes = [(Vector, Vector), (Vector, types.Number), (types.Number, Vector), (Vector,)]
    for shape in shapes:
        lower_builtin(function, *shape)(lower)


for _name, *_instructions in [
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "udiv", "fdiv"),
    ("and", "and_"),
    ("or", "or_"),
    ("xor", "xor"),
    ("lshift", "shl"),
    ("rshift", "lshr"),
]:
    _define(getattr(operator, f"__{_name}__"), *_instructions)
    _define(getattr(operator, f"__i{_name}__"), *_instructions)
_define(operator.invert, "not_")
_define(operator.eq, "==")
_define(operator.ne, "!=")
_define(operator.lt, "<")
_define(operator.gt, ">")


@intrinsic
def where(_typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    result = common(yes, no)
    if not isinstance(result, Vector):
        result = like(mask, result)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        if_yes = converted(context, builder, values[1], yes, result)
        return builder.select(values[0], if_yes, converted(context, builder, values[2], no, result))

    return signature_of(result, mask, yes, no), emit


@intrinsic
def mask_bits(_typing: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in bit 0: nonzero if any lane is set."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        packed = builder.bitcast(values[0], ir.IntType(getattr(mask, "count", 1)))
        return builder.zext(packed, ir.IntType(64))

    return signature_of(types.uint64, mask), emit


@intrinsic
def largest(_typing: Any, numbers: Any) -> Any:
    """The largest of a vector of floats, none of which is NaN."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return call_generic(
            builder, "vector.reduce.fmax", ir.DoubleType(), *values, fastmath=["nnan"]
        )

    return signature_of(types.float64, numbers), emit


def _reinterpretation(element: Any) -> Any:
    def define(_typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.bitcast(values[0], context.get_value_type(signature.return_type))

        return signature_of(like(value, element), value), emit

    return intrinsic(define)


as_float = _reinterpretation(types.float64)

as_bits = _reinterpretation(types.uint64)

# `int()` leaves a uint64 unsigned in a kernel, and a sum with a signed number then becomes a float.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
