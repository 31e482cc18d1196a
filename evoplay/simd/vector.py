"""The vector type, and what the other modules need to emit code for it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, register_model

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


def like(kind: Any, element: Any) -> Any:
    return Vector(element, kind.count) if isinstance(kind, Vector) else element


def common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.unliteral(kinds[0]))


def converted(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    """The value as `target`, broadcast if need be."""
    if isinstance(kind, Vector):
        return value
    if not isinstance(target, Vector):
        return context.cast(builder, value, kind, target)
    empty = context.get_value_type(target)(ir.Undefined)
    scalar = context.cast(builder, value, kind, target.element)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), target.count)(None))


def byte_vector(count: int) -> Any:
    return ir.VectorType(ir.IntType(8), count)


def address_of(context: Any, builder: Any, kind: Any, values: Any) -> Any:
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
