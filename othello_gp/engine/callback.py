"""Lets a running kernel call Python or C by address, for users' own primitives and players."""

import ctypes
from collections.abc import Callable, Generator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from evoplay.simd import intrinsic

_SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class Callback:
    """A Python function of one integer, at an address that kernels can call.

    An exception cannot pass through compiled code. So it is kept, later calls do nothing, and the
    kernel runs to its end on whatever values it has; then `check` raises it.
    """

    def __init__(self, function: Callable[[int], None]) -> None:
        self._errors: list[BaseException] = []
        server = _serve(function, self._errors)
        next(server)
        self._pointer = _SIGNATURE(server.send)
        self.address = ctypes.cast(self._pointer, ctypes.c_void_p).value or 0

    def check(self) -> None:
        if self._errors:
            raise self._errors[0]


def _serve(
    function: Callable[[int], None], errors: list[BaseException]
) -> Generator[None, int, None]:
    # A generator resumes inside its `try`. A function would meet a pending Ctrl-C on entry, before
    # its `try`, and ctypes would swallow it.
    try:
        while True:
            function((yield))
    except GeneratorExit:
        raise
    except BaseException as error:
        errors.append(error)
    while True:
        yield


class _Callee:
    """An opaque pointer with the signature that llvmlite needs in order to call it."""

    def __init__(self, builder: Any, address: Any, result: Any, arguments: Any) -> None:
        pointer = builder.inttoptr(address, ir.PointerType())
        self.name, self.get_reference = pointer.name, pointer.get_reference
        self.function_type = ir.FunctionType(result, [each.type for each in arguments])


@intrinsic
def call_python(_typing: Any, _address: Any, _argument: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.call(_Callee(builder, values[0], ir.VoidType(), values[1:]), values[1:])

    return types.void(types.int64, types.int64), emit


def _caller(result: Any) -> Callable[..., Any]:
    def define(_typing: Any, _address: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            given = cgutils.unpack_tuple(builder, values[1], len(arguments))
            callee = _Callee(builder, values[0], context.get_value_type(result), given)
            return builder.call(callee, given)

        return result(types.int64, arguments), emit

    return intrinsic(define)


call = _caller(types.int64)
"""`call(address, arguments)` runs a C function that returns a word, a pointer or nothing."""

call_for_float = _caller(types.float64)


def pointer_caller(arguments: Any) -> Callable[..., None]:
    """Makes `call(address, arguments)` for a C function that takes a pointer to such a tuple."""

    def define(_typing: Any, _address: Any, _arguments: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
            given = [cgutils.alloca_once_value(builder, values[1])]
            builder.call(_Callee(builder, values[0], ir.VoidType(), given), given)

        return types.void(types.int64, arguments), emit

    return intrinsic(define)


@intrinsic
def ints_at(_typing: Any, _address: Any) -> Any:
    """The memory at an address, to be indexed as an array of int64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(types.int64)(types.int64), emit
