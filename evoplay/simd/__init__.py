"""Vectors as values in kernels: `LANES` uint64s or float64s, with Python's operators.

LLVM's own vectoriser guards each loop with overlap checks and a scalar tail, which cost more than
the work when a loop is short. These map straight to LLVM's vector types, so one source runs on
AVX-512, AVX2, NEON or no vector unit at all, with the same results.

A scalar beside a vector is broadcast, and a comparison gives a mask for `where`. Most functions
here take scalars too, so a rule written once serves one position or many. They exist only inside
kernels.
"""

from evoplay.simd.bits import (
    bit_count,
    count_within,
    look_up_bytes,
    nth_bit,
    reversed_bytes,
    trailing_zeros,
)
from evoplay.simd.memory import aligned, load, load_bytes, loader, not_negative, store, store_word
from evoplay.simd.operators import as_bits, as_float, largest, mask_bits, signed, where
from evoplay.simd.vector import LANES, Lanes, Vector, intrinsic

__all__ = [
    "LANES",
    "Lanes",
    "Vector",
    "aligned",
    "as_bits",
    "as_float",
    "bit_count",
    "count_within",
    "intrinsic",
    "largest",
    "load",
    "load_bytes",
    "loader",
    "look_up_bytes",
    "mask_bits",
    "not_negative",
    "nth_bit",
    "reversed_bytes",
    "signed",
    "store",
    "store_word",
    "trailing_zeros",
    "where",
]
