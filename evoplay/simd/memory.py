"""Between arrays and vectors. Nothing checks bounds: pad arrays to whole vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.typing.templates import signature as signature_of
from numpy.typing import DTypeLike, NDArray

from evoplay.simd.vector import LANES, Lanes, Vector, address_of, byte_vector, converted, intrinsic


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
            address = address_of(context, builder, array, values)
            return builder.load(address, align=1, typ=context.get_value_type(vector))

        return signature_of(vector, array, types.intp), emit

    return load


load = loader(LANES)


@intrinsic
def load_bytes(_typing: Any, array: Any, _index: Any) -> Any:
    """`array[index : index + LANES]`, of a uint8 array, as uint64s."""
    vector = Vector(types.uint64)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        address = address_of(context, builder, array, values)
        narrow = builder.load(address, align=1, typ=byte_vector(LANES))
        return builder.zext(narrow, context.get_value_type(vector))

    return signature_of(vector, array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, _index: Any, value: Any) -> Any:
    """`array[index : index + LANES] = value`. A vector's bits are stored as they are."""
    vector = value if isinstance(value, Vector) else Vector(array.dtype)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        stored = converted(context, builder, values[2], value, vector)
        builder.store(stored, address_of(context, builder, array, values), align=1)

    return signature_of(types.void, array, types.intp, value), emit


@intrinsic
def store_word(_typing: Any, array: Any, _index: Any, _word: Any) -> Any:
    """Store a uint64 at any place in a uint8 array."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], address_of(context, builder, array, values), align=1)

    return signature_of(types.void, array, types.intp, types.uint64), emit


@intrinsic
def not_negative(_typing: Any, _index: Any) -> Any:
    """A promise about an index, which spares every use of it the test for counting from the end."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", values[0], values[0].type(0)))
        return values[0]

    return signature_of(types.intp, types.intp), emit
