"""The decorators that compile a function to machine code.

Compiled code checks no bounds and raises nothing on a division by zero: validate before calling.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from evoplay.kernel_cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and release the GIL while running."""
    return _compile(function, forceinline=False)


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers, so that their loops can still be vectorised."""
    return _compile(function, forceinline=True)


def _compile(function: Function, *, forceinline: bool) -> Function:
    dispatcher = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, forceinline=forceinline
    )
    attach_cache(dispatcher, function)
    return cast(Function, dispatcher)
