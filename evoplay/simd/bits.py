"""Bit and byte operations. Where x86 has a faster way than LLVM finds, there are two forms."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import signature as signature_of

from evoplay.jit import lean_inlined
from evoplay.simd.vector import (
    FEATURES,
    LANES,
    Lanes,
    address_of,
    byte_vector,
    call_generic,
    intrinsic,
)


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
        address = address_of(context, builder, table, values)
        entries = builder.load(address, align=1, typ=byte_vector(16))
        wanted = builder.bitcast(values[2], byte_vector(8 * LANES))
        shuffle = _shuffle_avx2 if "+avx2" in FEATURES else _shuffle_anywhere
        found = shuffle(builder, entries, wanted)
        return builder.bitcast(found, values[2].type)

    return signature_of(indexes, table, types.intp, indexes), emit


def _pick(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(places))(places)
    return builder.shuffle_vector(first, second, mask)


def _shuffle_avx2(builder: Any, entries: Any, wanted: Any) -> Any:
    kind = ir.FunctionType(byte_vector(32), [byte_vector(32)] * 2)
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
        kind = ir.FunctionType(values[0].type, [byte_vector(32)] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.psad.bw")
        return builder.call(function, [builder.bitcast(value, byte_vector(32)) for value in values])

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
