"""Vectors as values in kernels: `LANES` uint64s or float64s, with Python's operators.

LLVM's own vectoriser guards each loop with overlap checks and a scalar tail, which cost more than
the work when a loop is short. These map straight to LLVM's vector types, so one source runs on
AVX-512, AVX2, NEON or no vector unit at all, with the same results.

A scalar beside a vector is broadcast, and a comparison gives a mask for `where`. Most functions
here take scalars too, so a rule written once serves one position or many. They exist only inside
kernels.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.typing.templates import signature as signature_of
from numba.extending import lower_builtin, models, register_model
from numpy.typing import DTypeLike, NDArray

from evoplay.jit import lean_inlined

FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

LANES = 8 if "+avx512f" in FEATURES else 4
"""One register's worth. No result may depend on it."""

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


def _byte_vector(count: int) -> Any:
    return ir.VectorType(ir.IntType(8), count)


def _address_of(context: Any, builder: Any, kind: Any, values: Any) -> Any:
    """An opaque pointer to `array[index]`, where `values` begins with the array and the index."""
    data = context.make_array(kind)(context, builder, values[0]).data
    # numba's pointer is typed, and llvmlite drops a cast to an opaque one as changing nothing.
    # A select takes the type of its first choice, and LLVM folds it away.
    start = builder.select(cgutils.false_bit, ir.PointerType()(None), data)
    return builder.gep(start, [values[1]], source_etype=context.get_data_type(kind.dtype))


def call_generic(builder: Any, name: str, result: Any, *values: Any, fastmath: Any = ()) -> Any:
    """Call the LLVM intrinsic that is overloaded on the type of its first argument."""
    kind = values[0].type
    is_vector = isinstance(kind, ir.VectorType)
    suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values, fastmath=fastmath)


# Arithmetic, comparisons and masks.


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
        return call_generic(
            builder, "vector.reduce.fmax", ir.DoubleType(), *values, fastmath=["nnan"]
        )

    return signature_of(types.float64, numbers), emit


def _reinterpretation(element: Any) -> Any:
    def define(_typing: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.bitcast(values[0], context.get_value_type(signature.return_type))

        return signature_of(_like(value, element), value), emit

    return intrinsic(define)


as_float = _reinterpretation(types.float64)

as_bits = _reinterpretation(types.uint64)

# `int()` leaves a uint64 unsigned in a kernel, and a sum with a signed number then becomes a float.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


# Between arrays and vectors. Nothing checks bounds, so pad arrays to whole vectors.


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def loader(count: int) -> Callable[..., Lanes]:
    """Makes a function that gives `array[index : index + count]`, of a contiguous array."""

    @intrinsic
    def load(_typing: Any, array: Any, _index: Any) -> Any:
        vector = Vector(array.dtype, count)

        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            address = _address_of(context, builder, array, values)
            return builder.load(address, align=1, typ=context.get_value_type(vector))

        return signature_of(vector, array, types.intp), emit

    return load


load = loader(LANES)


@intrinsic
def load_bytes(_typing: Any, array: Any, _index: Any) -> Any:
    """`array[index : index + LANES]`, of a uint8 array, as uint64s."""
    vector = Vector(types.uint64)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = _address_of(context, builder, array, values)
        narrow = builder.load(address, align=1, typ=_byte_vector(LANES))
        return builder.zext(narrow, context.get_value_type(vector))

    return signature_of(vector, array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, _index: Any, value: Any) -> Any:
    """`array[index : index + LANES] = value`. A vector's bits are stored as they are."""
    vector = value if isinstance(value, Vector) else Vector(array.dtype)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        stored = _converted(context, builder, values[2], value, vector)
        builder.store(stored, _address_of(context, builder, array, values), align=1)

    return signature_of(types.void, array, types.intp, value), emit


@intrinsic
def not_negative(_typing: Any, _index: Any) -> Any:
    """Tell LLVM that an index is not negative, so that it drops numba's test for that."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", values[0], values[0].type(0)))
        return values[0]

    return signature_of(types.intp, types.intp), emit


# Bits and bytes. Where x86 has a faster way than LLVM finds, a function has two forms.


def _bit_function(name: str, *flags: Any) -> Any:
    def define(_typing: Any, bits: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return call_generic(builder, name, values[0].type, *values, *flags)

        return signature_of(bits, bits), emit

    return intrinsic(define)


bit_count = _bit_function("ctpop")

trailing_zeros = _bit_function("cttz", ir.IntType(1)(0))  # 64 for no bits at all

reversed_bytes = _bit_function("bswap")


@intrinsic
def _deposit(_typing: Any, _bits: Any, _mask: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
        return builder.call(function, values)

    return signature_of(types.uint64, types.uint64, types.uint64), emit


def _nth_bit_bmi2(bits: np.uint64, skipped: np.uint64) -> Lanes:
    return _deposit(np.uint64(1) << skipped, bits)


def _nth_bit_anywhere(bits: np.uint64, skipped: np.uint64) -> Lanes:
    for _ in range(skipped):
        bits &= bits - np.uint64(1)
    return bits & ~(bits - np.uint64(1))


nth_bit = lean_inlined(_nth_bit_bmi2 if "+bmi2" in FEATURES else _nth_bit_anywhere)
"""The set bit that has `skipped` others below it."""


@intrinsic
def look_up_bytes(_typing: Any, table: Any, _start: Any, indexes: Any) -> Any:
    """For each byte of the uint64s: `table[start + byte % 16]`, or 0 if the byte is over 127."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = _address_of(context, builder, table, values)
        entries = builder.load(address, align=1, typ=_byte_vector(16))
        wanted = builder.bitcast(values[2], _byte_vector(8 * LANES))
        shuffle = _shuffle_avx2 if "+avx2" in FEATURES else _shuffle_anywhere
        found = shuffle(builder, entries, wanted)
        return builder.bitcast(found, values[2].type)

    return signature_of(indexes, table, types.intp, indexes), emit


def _pick(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(places))(places)
    return builder.shuffle_vector(first, second, mask)


def _shuffle_avx2(builder: Any, entries: Any, wanted: Any) -> Any:
    kind = ir.FunctionType(_byte_vector(32), [_byte_vector(32)] * 2)
    shuffle = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pshuf.b")
    twice = _pick(builder, entries, entries, [*range(32)])
    size = wanted.type.count
    halves = (_pick(builder, wanted, wanted, [*range(at, at + 32)]) for at in range(0, size, 32))
    found = [builder.call(shuffle, [twice, half]) for half in halves]
    return _pick(builder, found[0], found[-1], [*range(size)])


def _shuffle_anywhere(builder: Any, entries: Any, wanted: Any) -> Any:
    found, zeros = wanted.type(None), wanted.type(None)
    places = builder.and_(wanted, wanted.type([15] * wanted.type.count))
    for lane in map(ir.IntType(32), range(wanted.type.count)):
        entry = builder.extract_element(entries, builder.extract_element(places, lane))
        found = builder.insert_element(found, entry, lane)
    return builder.select(builder.icmp_signed("<", wanted, zeros), zeros, found)


@intrinsic
def _sum_byte_differences(_typing: Any, first: Any, second: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [_byte_vector(32)] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.psad.bw")
        return builder.call(
            function, [builder.bitcast(value, _byte_vector(32)) for value in values]
        )

    return signature_of(first, first, second), emit


_NIBBLES = np.uint64(0x0F0F0F0F0F0F0F0F)

_FOUR_AND_COUNT = np.array([4 + s * n.bit_count() for s in (1, -1) for n in range(16)], np.uint8)


def _count_within_avx2(bits: Lanes, mask: Lanes) -> Lanes:
    # Two instructions fewer than LLVM's: (4 + low) - (4 - high) is summed as it is subtracted.
    low = look_up_bytes(_FOUR_AND_COUNT, 0, bits & (mask & _NIBBLES))
    high = look_up_bytes(_FOUR_AND_COUNT, 16, bits >> 4 & (mask >> 4 & _NIBBLES))
    return _sum_byte_differences(low, high)


def _count_within_anywhere(bits: Lanes, mask: Lanes) -> Lanes:
    return bit_count(bits & mask)


_ONLY_AVX2 = "+avx2" in FEATURES and LANES == 4

count_within = lean_inlined(_count_within_avx2 if _ONLY_AVX2 else _count_within_anywhere)
"""`bit_count(bits & mask)` of a vector."""


@intrinsic
def _store_word(_typing: Any, array: Any, _index: Any, _word: Any) -> Any:
    """Store a uint64 at any place in a uint8 array."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address_of(context, builder, array, values), align=1)

    return signature_of(types.void, array, types.intp, types.uint64), emit


@intrinsic
def _compressed_indexes(_typing: Any, _bits: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        indexes = _byte_vector(64)([*range(64)])
        mask = builder.bitcast(values[0], ir.VectorType(ir.IntType(1), 64))
        return call_generic(
            builder, "x86.avx512.mask.compress", indexes.type, indexes, indexes, mask
        )

    return signature_of(Vector(types.uint8, 64), types.uint64), emit


# For each value of a byte: the indexes of its set bits, one to a byte.
_BIT_INDEXES = np.array(
    [int.from_bytes([n for n in range(8) if byte >> n & 1], "little") for byte in range(256)],
    np.uint64,
)
EACH_BYTE = np.uint64(0x0101010101010101)


def _list_bits_vbmi2(out: NDArray[np.uint8], start: int, bits: np.uint64) -> None:
    store(out, start, _compressed_indexes(bits))


def _list_bits_anywhere(out: NDArray[np.uint8], start: int, bits: np.uint64) -> None:
    for place in range(0, 64, 8):
        byte = bits >> place & np.uint64(0xFF)
        _store_word(out, start, _BIT_INDEXES[byte] + EACH_BYTE * np.uint64(place))
        start += signed(bit_count(byte))


list_bits = lean_inlined(_list_bits_vbmi2 if "+avx512vbmi2" in FEATURES else _list_bits_anywhere)
"""Write the indexes of the set bits, lowest first. Up to 64 bytes from `start` are overwritten."""
