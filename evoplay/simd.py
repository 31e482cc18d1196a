"""Vectors as values in kernels: `LANES` uint64s or float64s, with Python's operators.

LLVM's own vectoriser guards each loop with overlap checks and a scalar tail, which cost more than
the work when a loop is short. These map straight to LLVM's vector types, so one source runs on
AVX-512, AVX2, NEON or no vector unit at all, with the same results.

A scalar beside a vector is broadcast, and a comparison gives a mask for `where`. Most functions
here take scalars too, so a rule written once serves one position or many. They exist only inside
kernels. Nothing checks bounds: pad arrays to whole vectors.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.typing.templates import signature as signature_of
from numba.extending import lower_builtin, models, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 8

Lanes: TypeAlias = Any
"""A vector, or a scalar of the same kind. Only numba can tell which."""


intrinsic: Callable[[Callable[..., Any]], Callable[..., Lanes]] = extending.intrinsic


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int = LANES) -> None:
        self.element, self.count = element, count
        super().__init__(f"Vector({element} x {count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def _like(kind: Any, element: Any) -> Any:
    return Vector(element, kind.count) if isinstance(kind, Vector) else element


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.unliteral(kinds[0]))


def _converted(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    """The value as `target`, broadcast if need be."""
    if isinstance(kind, Vector):
        return value
    if not isinstance(target, Vector):
        return context.cast(builder, value, kind, target)
    empty = context.get_value_type(target)(ir.Undefined)
    scalar = context.cast(builder, value, kind, target.element)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), target.count)(None))


def _call(builder: Any, name: str, result: Any, *values: Any, fastmath: Any = ()) -> Any:
    """Call the LLVM intrinsic that is overloaded on the type of its first argument."""
    kind = values[0].type
    is_vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values, fastmath=fastmath)


def _define(function: Callable[..., Any], on_integers: str, on_floats: str = "") -> None:
    """Give vectors an operator: the names are IRBuilder's methods, or a comparison's symbol."""
    compares = not on_integers[0].isalpha()

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, _keywords: Any) -> Any:
            if not any(isinstance(kind, Vector) for kind in kinds):
                return None
            vector = _common(*kinds)
            result = _like(vector, types.boolean) if compares else vector
            return signature_of(result, *map(types.unliteral, kinds))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _common(*signature.args)
        floats = isinstance(vector.element, types.Float)
        pairs = zip(values, signature.args, strict=True)
        operands = [_converted(context, builder, value, kind, vector) for value, kind in pairs]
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


def _address(context: Any, builder: Any, kind: Any, values: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, _index: Any) -> Any:
    """`array[index : index + LANES]`, of a contiguous array."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, values, context.get_value_type(vector))
        return builder.load(address, align=1)

    return signature_of(vector, array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, _index: Any, value: Any) -> Any:
    """`array[index : index + LANES] = value`. A vector's bits are stored as they are."""
    vector = value if isinstance(value, Vector) else Vector(array.dtype)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        stored = _converted(context, builder, values[2], value, vector)
        builder.store(stored, _address(context, builder, array, values, stored.type), align=1)

    return signature_of(types.void, array, types.intp, value), emit


@intrinsic
def where(_typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    result = _common(yes, no)
    if not isinstance(result, Vector):
        result = _like(mask, result)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        if_yes = _converted(context, builder, values[1], yes, result)
        return builder.select(
            values[0], if_yes, _converted(context, builder, values[2], no, result)
        )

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
        return _call(builder, "vector.reduce.fmax", ir.DoubleType(), *values, fastmath=["nnan"])

    return signature_of(types.float64, numbers), emit


@intrinsic
def look_up_bytes(_typing: Any, table: Any, _start: Any, indexes: Any) -> Any:
    """For each byte of the uint64s: `table[start + byte % 16]`, or 0 if the byte is over 127."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = _address(context, builder, table, values, _bytes(16))
        entries = builder.load(address, align=1)
        wanted = builder.bitcast(values[2], _bytes(8 * LANES))
        has_avx2 = "+avx2" in context.codegen().magic_tuple()[2]
        found = (_shuffle_avx2 if has_avx2 else _shuffle_anywhere)(builder, entries, wanted)
        return builder.bitcast(found, values[2].type)

    return signature_of(indexes, table, types.intp, indexes), emit


def _bytes(count: int) -> Any:
    return ir.VectorType(ir.IntType(8), count)


def _pick(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(places))(places)
    return builder.shuffle_vector(first, second, mask)


def _shuffle_avx2(builder: Any, entries: Any, wanted: Any) -> Any:
    kind = ir.FunctionType(_bytes(32), [_bytes(32)] * 2)
    shuffle = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pshuf.b")
    twice = _pick(builder, entries, entries, [*range(32)])
    halves = (_pick(builder, wanted, wanted, [*range(at, at + 32)]) for at in (0, 32))
    low, high = (builder.call(shuffle, [twice, half]) for half in halves)
    return _pick(builder, low, high, [*range(64)])


def _shuffle_anywhere(builder: Any, entries: Any, wanted: Any) -> Any:
    found, zeros = wanted.type(None), wanted.type(None)
    places = builder.and_(wanted, wanted.type([15] * wanted.type.count))
    for lane in map(ir.IntType(32), range(wanted.type.count)):
        entry = builder.extract_element(entries, builder.extract_element(places, lane))
        found = builder.insert_element(found, entry, lane)
    return builder.select(builder.icmp_signed("<", wanted, zeros), zeros, found)


def _bit_function(name: str, *flags: Any) -> Any:
    def define(_typing: Any, bits: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return _call(builder, name, values[0].type, *values, *flags)

        return signature_of(bits, bits), emit

    return intrinsic(define)


def _reinterpretation(element: Any) -> Any:
    def define(_typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.bitcast(values[0], context.get_value_type(signature.return_type))

        return signature_of(_like(value, element), value), emit

    return intrinsic(define)


bit_count = _bit_function("ctpop")
trailing_zeros = _bit_function("cttz", ir.IntType(1)(0))  # 64 for no bits at all
reversed_bytes = _bit_function("bswap")
as_float = _reinterpretation(types.float64)
as_bits = _reinterpretation(types.uint64)

# `int()` leaves a uint64 unsigned in a kernel, and a sum with a signed number then becomes a float.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
