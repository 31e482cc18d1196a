"""Lets a running kernel call Python, for users' own primitives and players."""

import ctypes
from collections.abc import Callable, Generator
from typing import Any

from llvmlite import ir
from numba import types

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

    function_type = ir.FunctionType(ir.VoidType(), [ir.IntType(64)])

    def __init__(self, pointer: Any) -> None:
        self.name, self.get_reference = pointer.name, pointer.get_reference


@intrinsic
def call_python(_typing: Any, _address: Any, _argument: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.call(_Callee(builder.inttoptr(values[0], ir.PointerType())), values[1:])

    return types.void(types.int64, types.int64), emit
